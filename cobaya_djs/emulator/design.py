"""The emulator's domain, and the seeded points at which CAMB teaches and tests it."""

from typing import Any

import numpy as np

from cobaya_djs.cosmology.boltzmann import camb_parameters, run_camb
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

    Two in three lie in the core, the slab of acoustic scales that CMB data allow; the
    others take H0 at random. Some are drawn close to w0 + wa = 0, where dark energy is
    present at last scattering, and some have a tabulated w(a).
    """
    import camb

    rng = np.random.default_rng([seed, index])
    core = index % 3 != 2
    early, tabulated, minimal_mass = rng.random(3) < (0.2, 0.35, 0.4)
    while True:
        point: dict[str, Any] = {name: rng.uniform(*span) for name, span in BOX.items()}
        point["As"] = 1e-10 * np.exp(point.pop("logA"))
        if minimal_mass:
            point["mnu"] = 0.06
        if early:
            point["w"] = rng.uniform(-0.35, 0) - point["wa"]
        if point["w"] + point["wa"] >= 0 or point["w"] > BOX["w"][1]:
            continue
        if tabulated and not early:
            w = point.pop("w") + point.pop("wa") * (1 - TABLE_A) + _wiggle(rng)
            # CAMB's halo model extends the tangent at a = 1, and fails if that passes 0.
            if w[-1] - (w[-1] - w[-2]) / (1 - TABLE_A[-2]) > -0.05:
                continue
            point.update(use_tabulated_w=True, wde_a_array=TABLE_A, wde_w_array=w)
        if not core:
            return point
        angle = {"H0": None, "thetastar": rng.uniform(*CORE_THETA) / 100}
        try:
            point["H0"] = camb_parameters({**point, **angle, "theta_H0_range": BOX["H0"]}).H0
        except camb.CAMBError:
            continue
        return point


def lesson(index: int, seed: int = TRAINING_SEED) -> dict[str, Any]:
    """A design point and CAMB's answer to it; the point alone where CAMB fails."""
    import camb

    point = draw(index, seed)
    try:
        return {**point, **run_camb(point)}
    except (camb.CAMBError, camb.baseconfig.CAMBFortranError):
        return point
