"""What an emulator is to cover, and the seeded points at which CAMB trains and tests it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cobaya_djs.cosmology.acoustics import WHOLE_HISTORY
from cobaya_djs.cosmology.background import Background, Friedmann
from cobaya_djs.cosmology.boltzmann import CambSolution, camb_parameters
from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.cosmology.tables import CambTable
from cobaya_djs.emulator.description import Description
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array

ABOUT = yaml.safe_load(Path(__file__).with_name("design.yaml").read_text(encoding="utf-8"))
DESIGN = Description.read(ABOUT)
TABLE_A = np.geomspace(1e-5, 1, 400)
TRAINING_SEED = 0

_TODAY, _SLOPE = CPL.defaults
# The chances of early dark energy (twice: in the bulk and in the outskirts), of a table of w(a),
# and of the least neutrino mass, which most runs have.
_EARLY, _EARLY_IN_OUTSKIRTS, _TABULATED, _LEAST_MASS = 0.2, 0.6, 0.35, 0.4
_EARLY_W = (-0.35, 0)  # w(a = 0), for dark energy that is left at last scattering
_OUTSKIRTS_THETA = 0.97  # the least 100 theta_*; lower ones come from the points at a random H0


@cache
def friedmann(tabulated: bool) -> Friedmann:
    family: Family = CambTable(TABLE_A) if tabulated else CPL
    return Friedmann(WHOLE_HISTORY, family)


def background_of(sample: Mapping[str, Any]) -> Background:
    solver = friedmann("wde_w_array" in sample)
    point = {name: float(value) if np.ndim(value) == 0 else value for name, value in sample.items()}
    return solver.solve(Contents.from_camb(point, solver.family), point["H0"])


def _wiggle(rng: np.random.Generator) -> Array:
    """A smooth departure from w0-wa on `TABLE_A`: seven cosines in a, fading out beyond z = 5."""
    order = np.arange(7)
    amplitudes = rng.normal(0, 0.35 / np.maximum(order, 1))
    waves = np.cos(np.pi * np.outer(order, 1 - TABLE_A) / 0.9)
    return np.asarray(amplitudes @ waves * -np.expm1(-((TABLE_A / 0.17) ** 4)))


def _theta_range(outskirts: bool, early: bool, number: int) -> tuple[float, float] | None:
    """The range of 100 theta_* to draw from, or None to keep a random H0."""
    core, wide = DESIGN.zones[:2]
    if outskirts and (not early or number % 2):
        return _OUTSKIRTS_THETA, wide.most_theta + 0.01
    return (core.least_theta, core.most_theta) if outskirts or number % 3 != 2 else None


def draw(index: int, seed: int = TRAINING_SEED) -> dict[str, Any]:
    """Point number `index` of a design, in CAMB's names.

    Two in three points survey the whole prior: most of them at an acoustic scale in the core,
    where CMB data lie, and the others at a random H0. Every third point goes to the outskirts,
    where such a survey is thin: other acoustic scales, and w(a = 0) close to 0, which leaves
    dark energy at last scattering. Some points have a tabulated w(a).
    """
    outskirts = index % 3 == 2
    number = index // 3 if outskirts else index - index // 3
    rng = np.random.default_rng([seed, number, 1] if outskirts else [seed, number])
    chances = (_EARLY_IN_OUTSKIRTS if outskirts else _EARLY, _TABULATED, _LEAST_MASS)
    early, tabulated, least_mass = rng.random(3) < chances
    angles = _theta_range(outskirts, early, number)
    while True:
        point: dict[str, Any] = {name: rng.uniform(a, b) for name, (a, b) in DESIGN.box.items()}
        point["As"] = 1e-10 * np.exp(point.pop("logA"))
        if least_mass:
            point["mnu"] = 0.06
        if early:
            point[_TODAY] = rng.uniform(*_EARLY_W) - point[_SLOPE]
        if CPL.w(0, point) >= 0 or point[_TODAY] > DESIGN.box[_TODAY][1]:
            continue
        # In the 7 e-folds back to last scattering, rho_de / rho_m changes by exp(3 int w dln a).
        if outskirts and early and 7 * point[_TODAY] + 6 * point[_SLOPE] < -1.5:
            continue  # it falls to under 1%
        if tabulated and not early:
            w = CPL.w(TABLE_A, point) + _wiggle(rng)
            # CAMB's halo model extends the tangent at a = 1, and fails if that passes 0.
            if w[-1] - (w[-1] - w[-2]) / (1 - TABLE_A[-2]) > -0.05:
                continue
            del point[_TODAY], point[_SLOPE]
            point.update(use_tabulated_w=True, wde_a_array=TABLE_A, wde_w_array=w)
        if angles is None:
            return point
        angle = {
            "H0": None,
            "thetastar": rng.uniform(*angles) / 100,
            "theta_H0_range": DESIGN.box["H0"],
        }
        try:
            return point | {"H0": camb_parameters(DESIGN.settings | point | angle).H0}
        except Excluded:
            continue


def training_sample(index: int, seed: int = TRAINING_SEED) -> dict[str, Any]:
    """A design point and CAMB's answer to it; the point alone where CAMB fails."""
    point = draw(index, seed)
    try:
        exact = CambSolution(DESIGN.settings | point)
    except Excluded:
        return point
    kept = ("thetastar", "zstar", "rstar", "zdrag", "rdrag", "H0", "sigma8")
    return point | {name: exact.derived[name] for name in kept} | {"spectra": exact.spectra}
