"""Makes the small fits. Run as a module, it remakes the shipped ones in a few minutes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.stats import qmc

from cobaya_djs.cosmology.acoustics import recombination_state
from cobaya_djs.cosmology.background import Background
from cobaya_djs.cosmology.boltzmann import CambSolution, camb_parameters
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.growth import Growth
from cobaya_djs.emulator.fits import (
    CLUSTERING,
    CLUSTERING_Z_MAX,
    RECOMBINATION,
    Fit,
    clustering_state,
)
from cobaya_djs.emulator.training.design import DESIGN, background_of
from cobaya_djs.emulator.training.polynomial import fit_polynomial
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array, PathLike

_TODAY, _SLOPE = CPL.defaults
# A margin about the priors of runs without the CMB, such as DES's, drawn in the logarithm. Dark
# energy with w near 0 and little matter stands for any that still counts at last scattering.
_WIDE_BOX = {
    "ombh2": (0.0008, 0.11),
    "omch2": (0.0002, 1.1),
    "nnu": (0.9, 7.5),
    "mnu": (0.001, 3),
    "matter_share": (0.03, 0.5),
    "minus_w": (0.02, 0.7),
}
_CLUSTERING_BOX = {
    **{name: DESIGN.box[name] for name in ("ombh2", "omch2", "ns", "H0")},
    **{_TODAY: (-2, -0.2), _SLOPE: (-3, 1), "omk": (-0.1, 0.05), "nnu": (2, 4.5)},
    "root_mnu": (0, 0.9),
}
_WIDE_TERMS, _CLUSTERING_TERMS = 300, 60


def _sobol(box: Mapping[str, Sequence[float]], count: int, log: bool) -> Iterator[dict[str, Any]]:
    ends = np.array(list(box.values()))
    low, high = (np.log(ends) if log else ends).T
    for row in low + (high - low) * qmc.Sobol(len(low), seed=0).random(count):
        yield dict(zip(box, np.exp(row) if log else row, strict=True))


def fit_recombination(
    backgrounds: Sequence[Background],
    outputs: Sequence[Sequence[float]],
    variables: Sequence[str],
    most_terms: int,
    importance: Array | None = None,
) -> Fit:
    states = [recombination_state(background) for background in backgrounds]
    rows = np.array([[state[name] for name in variables] for state in states])
    identity = np.eye(len(variables))
    polynomial = fit_polynomial(rows, identity, np.array(outputs), most_terms, importance)
    spans = np.column_stack([rows.min(axis=0), rows.max(axis=0)]).tolist()
    return Fit(polynomial, variables, dict(zip(variables, spans, strict=True)))


def make_recombination(path: PathLike, points: int = 2048) -> None:
    backgrounds, outputs = [], []
    for point in _sobol(_WIDE_BOX, points, log=True):
        matter = point["ombh2"] + point["omch2"] + point["mnu"] / 93
        point["H0"] = 100 * (matter / point.pop("matter_share")) ** 0.5
        point[_TODAY] = -point.pop("minus_w")
        with suppress(Excluded):
            derived = CambSolution(point, perturbations=False).derived
            outputs.append([derived["zstar"], derived["zdrag"], 1000 * np.log(derived["kd"])])
            backgrounds.append(background_of(point))
    variables = ["one", "ln_ombh2", "ln_rate", "rate_slope", "nnu", "ln_ombh2_of_bbn"]
    fit_recombination(backgrounds, outputs, variables, _WIDE_TERMS).save(path, camb=version("camb"))


def make_clustering(path: PathLike, points: int = 256) -> None:
    import camb

    z = np.geomspace(1 + CLUSTERING_Z_MAX, 1, 10) - 1
    growth, states, outputs, importance = Growth(CPL, 0), [], [], []
    for index, point in enumerate(_sobol(_CLUSTERING_BOX, points, log=False)):
        point.update(mnu=point.pop("root_mnu") ** 2, num_massive_neutrinos=1 + 2 * (index % 2))
        if CPL.w(0, point) > _CLUSTERING_BOX[_TODAY][1]:
            continue
        settings = {"dark_energy_model": "ppf", "redshifts": z, "WantCls": False}
        results = camb.get_results(camb_parameters(point | settings))
        sigma8, background = results.get_sigma8(), background_of(point)
        amplitude, rate = growth.history(background).at(z)
        states.append(clustering_state(background, z, rate).T)
        ratios = sigma8 / sigma8[-1] / amplitude, results.get_fsigma8() / sigma8 / rate
        outputs.append(np.log(ratios).T)
        importance += [1 / (0.2 + point["mnu"])] * len(z)  # most runs have light neutrinos
    rows = np.vstack(states)
    polynomial = fit_polynomial(
        rows, np.eye(rows.shape[1]), np.vstack(outputs), _CLUSTERING_TERMS, np.array(importance)
    )
    Fit(polynomial, []).save(path, camb=version("camb"))


if __name__ == "__main__":
    make_recombination(RECOMBINATION)
    make_clustering(CLUSTERING)
