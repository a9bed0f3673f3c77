"""Fits z_star and z_drag. Run as a module, it remakes the shipped wide fit in a few minutes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.stats import qmc

from cobaya_djs.cosmology.acoustics import recombination_state
from cobaya_djs.cosmology.background import Background
from cobaya_djs.cosmology.boltzmann import CambSolution
from cobaya_djs.emulator.recombination import WIDE, FittedRecombination
from cobaya_djs.emulator.training.design import background_of
from cobaya_djs.emulator.training.polynomial import fit_polynomial
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array, PathLike, save_arrays

# A margin about the priors of runs without the CMB, such as DES's. Densities are drawn in the log.
_WIDE_BOX = {"ombh2": (0.0045, 0.11), "omch2": (0.0008, 1.1), "nnu": (0.9, 7.5), "mnu": (0.001, 3)}
_WIDE_TERMS = 250


def fit_recombination(
    backgrounds: Sequence[Background],
    samples: Sequence[Mapping[str, Any]],
    variables: Sequence[str],
    most_terms: int,
    importance: Array | None = None,
) -> FittedRecombination:
    states = [recombination_state(background) for background in backgrounds]
    rows = np.array([[state[name] for name in variables] for state in states])
    redshifts = np.array([[each["zstar"], each["zdrag"]] for each in samples])
    polynomial = fit_polynomial(rows, np.eye(len(variables)), redshifts, most_terms, importance)
    spans = np.column_stack([rows.min(axis=0), rows.max(axis=0)]).tolist()
    return FittedRecombination(polynomial, variables, dict(zip(variables, spans, strict=True)))


def fit_wide_recombination(path: PathLike, points: int = 2048) -> None:
    low, high = np.log(list(_WIDE_BOX.values())).T
    samples = []
    for unit in qmc.Sobol(len(low) + 1, seed=0).random(points):
        point: dict[str, Any] = dict(
            zip(_WIDE_BOX, np.exp(low + (high - low) * unit[:-1]), strict=True)
        )
        # A third of the universe is matter, and w runs up to where it still matters early on.
        matter = point["ombh2"] + point["omch2"] + point["mnu"] / 93
        point.update(H0=100 * (3 * matter) ** 0.5, w=-0.6 * unit[-1] - 0.05)
        with suppress(Excluded):
            samples.append(point | CambSolution(point, perturbations=False).derived)
    variables = ["one", "ln_ombh2", "ln_rate", "rate_slope", "nnu"]
    fitted = fit_recombination([*map(background_of, samples)], samples, variables, _WIDE_TERMS)
    about = {"variables": variables, "limits": fitted.limits, "camb": version("camb")}
    save_arrays(path, "recombination", fitted.polynomial.arrays(""), **about)


if __name__ == "__main__":
    fit_wide_recombination(WIDE)
