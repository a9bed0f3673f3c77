"""The emulator's domain, and the seeded points at which CAMB teaches and tests it."""

from typing import Any

import numpy as np

from cobaya_djs.cosmology.boltzmann import camb_failures, camb_parameters, run_camb
from cobaya_djs.storage import Array

BOX = {
    "ombh2": (0.0195, 0.0255),
    "omch2": (0.09, 0.15),
    "tau": (0.01, 0.13),
    "logA": (2.8, 3.3),
    "ns": (0.88, 1.05),
    "mnu": (0.0, 0.4),
    "w": (-3.0, 1.0),
    "wa": (-3.0, 2.0),
    "H0": (40.0, 100.0),
}
CORE_THETA = (1.029, 1.053)  # 100 theta_*
WIDE_THETA = (0.85, 1.25)
TABLE_A = np.geomspace(1e-5, 1, 400)
TRAINING_SEED = 0


def _wiggle(rng: np.random.Generator) -> Array:
    """A smooth departure from w0-wa on `TABLE_A`, fading out beyond z = 5."""
    order = np.arange(7)
    amplitudes = rng.normal(0, 0.35 / np.maximum(order, 1))
    modes = np.cos(np.pi * np.outer(order, 1 - TABLE_A) / 0.9)
    return np.asarray(amplitudes @ modes * -np.expm1(-((TABLE_A / 0.17) ** 4)))


def draw(index: int, seed: int = TRAINING_SEED) -> dict[str, Any]:
    """Point number `index` of a design, in CAMB's names.

    Two in three points survey the whole prior: most of them at an acoustic scale in the core,
    where CMB data lie, and the others at a random H0. Every third point goes to the outskirts,
    where such a survey is thin: other acoustic scales, and w0 + wa close to 0, which leaves
    dark energy at last scattering. Some points have a tabulated w(a).
    """
    import camb

    outskirts = index % 3 == 2
    number = index // 3 if outskirts else index - index // 3
    rng = np.random.default_rng([seed, number, 1] if outskirts else [seed, number])
    chances = (0.6 if outskirts else 0.2, 0.35, 0.4)
    early, tabulated, minimal_mass = rng.random(3) < chances
    angles = CORE_THETA if number % 3 != 2 else None
    if outskirts and (not early or number % 2):
        angles = (0.97, WIDE_THETA[1] + 0.01)
    elif outskirts:
        angles = CORE_THETA
    while True:
        point: dict[str, Any] = {name: rng.uniform(*span) for name, span in BOX.items()}
        point["As"] = 1e-10 * np.exp(point.pop("logA"))
        if minimal_mass:
            point["mnu"] = 0.06
        if early:
            point["w"] = rng.uniform(-0.35, 0) - point["wa"]
        if point["w"] + point["wa"] >= 0 or point["w"] > BOX["w"][1]:
            continue
        if outskirts and early and 7 * point["w"] + 6 * point["wa"] < -1.5:
            continue  # under 1% of dark energy at last scattering
        if tabulated and not early:
            w = point.pop("w") + point.pop("wa") * (1 - TABLE_A) + _wiggle(rng)
            # CAMB's halo model extends the tangent at a = 1, and fails if that passes 0.
            if w[-1] - (w[-1] - w[-2]) / (1 - TABLE_A[-2]) > -0.05:
                continue
            point.update(use_tabulated_w=True, wde_a_array=TABLE_A, wde_w_array=w)
        if angles is None:
            return point
        angle = {"H0": None, "thetastar": rng.uniform(*angles) / 100}
        try:
            point["H0"] = camb_parameters({**point, **angle, "theta_H0_range": BOX["H0"]}).H0
        except camb.CAMBError:
            continue
        return point


def lesson(index: int, seed: int = TRAINING_SEED) -> dict[str, Any]:
    """A design point and CAMB's answer to it; the point alone where CAMB fails."""
    point = draw(index, seed)
    try:
        return {**point, **run_camb(point)}
    except camb_failures():
        return point
