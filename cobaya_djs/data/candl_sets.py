"""Data sets in candl's format (Balkenhol et al., arXiv:2401.13433), as SPT publishes them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from cobaya_djs.data.bands import CMB_SPECTRA, Series, assemble
from cobaya_djs.data.calibration import Nuisance
from cobaya_djs.data.description import DataSet, File
from cobaya_djs.data.files import checked_path, optional_library
from cobaya_djs.data.spectra import Reading
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

_FIRST = 2  # the multipole at which candl's spectra and windows start
# For a calibration with no prior of its own: 20% is far more than any experiment leaves open.
_FLAT = {"min": 0.8, "max": 1.2}
_STEP = 0.002  # of its first proposals, which the sampler soon replaces


def is_candl(path: Path) -> bool:
    """Whether a YAML file is one of candl's descriptions, or an index of them."""
    key = rb"default" if path.name.endswith("index.yaml") else rb"spectra_info"
    return bool(re.search(rb"(?m)^[\"']?%s[\"']?\s*:" % key, checked_path(path).read_bytes()))


def skies_named(name: str) -> tuple[str, ...]:
    """The experiments in a set's name, which is all that candl says of its sky."""
    words = re.findall("[a-z]+", name.lower())
    return tuple(sky for sky in ("Planck", "ACT", "SPT") if sky.lower() in words) or (name,)


def _load(path: Path) -> Any:
    """candl's likelihood, if it is a Gaussian of calibrated and aberrated TT, TE and EE."""
    candl = optional_library("candl")
    try:
        like = candl.Like(str(path.absolute()), feedback=False)
    except Exception as error:  # candl raises whatever a faulty set leads to
        raise InputError(
            f"candl cannot read {path} as TT, TE or EE ({error!r}). Check that it is no lensing "
            "set, and that its files are all there."
        ) from None
    kinds, common = candl.transformations.abstract_base, candl.transformations.common
    for step in like.data_model:
        if not isinstance(step, kinds.Calibration | common.AberrationCorrection):
            what = "foregrounds" if isinstance(step, kinds.Foreground) else "more than calibrations"
            raise InputError(
                f"{path} has {what} to model ({type(step).__name__}). Give the CMB-only (lite) "
                "version of these data, or use candl's own likelihood."
            )
    options = like.data_set_dict
    faults = {
        "has spectra other than TT, TE and EE": {*map(str.lower, like.spec_types)} - {*CMB_SPECTRA},
        "is not Gaussian": options["likelihood_form"] != "gaussian",
        "has a covariance that depends on the model": like.beam_correlation is not None,
        "is blinded, and our plots would show it": options.get("blinding", False) is not False,
    }
    for fault in filter(faults.get, faults):
        raise InputError(f"{path} {fault}. Use candl's own likelihood.")
    return like


def _aberration(coefficient: float, ell: Array) -> Any:
    """The matrix that takes D_l to that of C_l - coefficient * l dC_l/dl, by differences."""
    slope = sparse.diags_array([-0.5, 0.5], offsets=[-1, 1], shape=(len(ell),) * 2, format="lil")
    slope[0, :2] = slope[-1, -2:] = [-1, 1]
    to_d = ell * (ell + 1.0)
    change = sparse.diags_array(ell * to_d) @ slope.tocsr() @ sparse.diags_array(1 / to_d)
    return sparse.eye_array(len(ell)) - coefficient * change


def read_candl(path: Path) -> Reading:
    """The bands that the description selects, with its aberration folded into their windows."""
    like, series = _load(path), []
    ell, shifts = np.asarray(like.ells), []
    for step in reversed(like.data_model):
        if hasattr(step, "aberration_coefficient"):
            shifts.append(_aberration(step.aberration_coefficient, ell))
    for index, label in enumerate(like.spec_order):
        rows = slice(like.bins_start_ix[index], like.bins_stop_ix[index])
        windows = np.asarray(like.window_functions[index]).T
        centres = windows @ ell
        for shift in shifts:
            windows = windows @ shift
        values, windows = (
            np.asarray(like.data_bandpowers[rows]),
            np.pad(windows, [(0, 0), (_FIRST, 0)]),
        )
        series.append(Series(label[:2].lower(), label[2:].strip(), centres, values, windows))
    root = np.asarray(like.covariance_chol_dec)  # with the set's Hartlap factor, if it has one
    return Reading(assemble(series, root @ root.T, str(path)))


def _powers(path: Path, like: Any) -> dict[str, dict[str, float]]:
    """For each calibration, its power in each of the set's spectra, found by trying it."""
    names = like.required_nuisance_parameters

    def log_gains(values: Array) -> Array:
        spectra = np.ones(len(like.long_ells))
        for step in like.data_model:
            if step.param_names:
                spectra = step.transform(spectra, dict(zip(names, values, strict=True)))
        return np.log2(np.reshape(spectra, (len(like.spec_order), -1)))

    powers = np.array([log_gains(2.0**unit)[:, 0].round(9) for unit in np.eye(len(names))])
    trial = np.linspace(1.1, 1.3, len(names))
    if names and not np.allclose(log_gains(trial).T, np.log2(trial) @ powers):
        raise InputError(
            f"The calibration in {path} is no product of powers. Use candl's own likelihood."
        )
    return {
        name: dict(zip(like.spec_order, row.tolist(), strict=True))
        for name, row in zip(names, powers, strict=True)
        if row.any()  # `data_selection` may have left it nothing to act on
    }


def _joint_prior(names: list[str], centre: Array, covariance: Array, logarithmic: bool) -> str:
    """ln of a Gaussian prior, but for its constant, as a function in Cobaya's input."""
    terms = [f"np.log({name})" for name in names] if logarithmic else names
    offsets = np.zeros(len(names)) if logarithmic else centre
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    rows = (
        " + ".join(
            f"{w:.9g} * ({x} - {x0:.9g})" for w, x, x0 in zip(row, terms, offsets, strict=True) if w
        )
        for row in np.tril(whitener)
    )
    return f"lambda {', '.join(names)}: -({' + '.join(f'({row})**2' for row in rows)}) / 2"


def _priors(like: Any, used: list[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Each calibration's own prior, and those that join several. Those on cosmology are left."""
    own: dict[str, Any] = dict.fromkeys(used, _FLAT)
    joint = {}
    for prior in like.priors:
        kept = [index for index, name in enumerate(prior.par_names) if name in used]
        names = [prior.par_names[index] for index in kept]
        centre = np.asarray(prior.central_value)[kept]
        covariance = np.asarray(prior.prior_covariance)[np.ix_(kept, kept)]
        if len(names) == 1 and not prior.multiplicative_par and own[names[0]] is _FLAT:
            own[names[0]] = {
                "dist": "norm",
                "loc": centre.item(),
                "scale": covariance.item() ** 0.5,
            }
        elif names:
            joint["_".join(names)] = _joint_prior(
                names, centre, covariance, prior.multiplicative_par
            )
    return own, joint


def describe_candl(path: Path) -> DataSet:
    """What a description of ours would say of the set."""
    like = _load(path)
    powers = _powers(path, like)
    own, joint = _priors(like, list(powers))
    nuisances = {}
    for name, prior in own.items():
        ref = {"dist": "norm", "loc": prior.get("loc", 1), "scale": _STEP}
        entry = {"powers": powers[name], "prior": dict(prior), "ref": ref, "proposal": _STEP}
        nuisances[name] = Nuisance.described(name, entry)
    return DataSet(
        path.absolute(),
        path.stem,
        kind="cmb",
        reader="candl",
        title=like.name,
        files={"path": File(path.name)},
        measures=skies_named(like.name),
        nuisances=nuisances,
        priors=joint,
    )
