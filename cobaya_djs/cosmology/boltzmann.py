"""CAMB under the reference settings: what the emulator learns and falls back on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cobaya_djs.storage import Array

LMAX = 2600
SPECTRA = ("tt", "te", "ee", "pp")
SETTINGS: dict[str, Any] = {
    "dark_energy_model": "ppf",
    "lens_potential_accuracy": 1,
    "lmax": LMAX,
    "num_massive_neutrinos": 1,
    "nnu": 3.044,
}
# Planck 2018's best fit: Table 1 of Stephens, Vannah & Gleiser 2020.
BEST_FIT = {
    "H0": 67.32,
    "ombh2": 0.022383,
    "omch2": 0.12011,
    "tau": 0.0543,
    "As": 1e-10 * float(np.exp(3.0448)),
    "ns": 0.96605,
    "mnu": 0.06,
    "w": -1.0,
    "wa": 0.0,
}
DERIVED = ("thetastar", "zstar", "rstar", "zdrag", "rdrag")


def camb_parameters(point: Mapping[str, Any]) -> Any:
    """`CAMBparams` for a point in CAMB's names, whose entries win over the settings."""
    import camb

    # Cobaya passes `redshifts` when a run asks for sigma8, which also raises k_max.
    return camb.set_params(**{**SETTINGS, "redshifts": [0.0], **point})


def camb_failures() -> tuple[type[Exception], ...]:
    """What CAMB raises at a point that it cannot compute. Neither derives from the other."""
    import camb

    return camb.CAMBError, camb.baseconfig.CAMBFortranError


def camb_results(point: Mapping[str, Any], spectra: bool = True) -> Any:
    """`CAMBdata`, computed in the same two steps as Cobaya takes."""
    import camb

    camb.config.print_fortran_warnings = False
    parameters = camb_parameters(point)
    if not spectra:
        return camb.get_background(parameters)
    results = camb.get_transfer_functions(parameters, only_time_sources=True)
    results.power_spectra_from_transfer()
    return results


def camb_spectra(results: Any, lmax: int = LMAX) -> Array:
    """Rows from l = 0: lensed D_l of TT, TE, EE in muK^2, then [L(L+1)]^2 C_L / 2 pi."""
    tt, ee, _, te = results.get_total_cls(lmax, CMB_unit="muK").T
    return np.array([tt, te, ee, results.get_lens_potential_cls(lmax)[:, 0]])


def run_camb(point: Mapping[str, Any]) -> dict[str, Array]:
    """The spectra, sigma8, H0 and the derived parameters of recombination."""
    results = camb_results(point)
    derived = results.get_derived_params()
    return {
        **{name: np.array(derived[name]) for name in DERIVED},
        "H0": np.array(results.Params.H0),
        "sigma8": np.array(results.get_sigma8_0()),
        "spectra": camb_spectra(results, point.get("lmax", LMAX)),
    }
