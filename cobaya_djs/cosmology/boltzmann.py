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
DERIVED = ("thetastar", "zstar", "rstar", "zdrag", "rdrag")


def camb_parameters(point: Mapping[str, Any]) -> Any:
    """`CAMBparams` for a point in CAMB's names, whose entries win over the settings."""
    import camb

    # Cobaya passes `redshifts` when a run asks for sigma8, which also raises k_max.
    return camb.set_params(**{**SETTINGS, "redshifts": [0.0], **point})


def run_camb(point: Mapping[str, Any], spectra: bool = True) -> dict[str, Array]:
    """Derived parameters and, if asked for, sigma8 and the spectra.

    `spectra` in the result has shape (4, LMAX + 1): lensed D_l of TT, TE and EE in muK^2,
    and [L(L+1)]^2 C_L / 2 pi of the lensing potential.
    """
    import camb

    parameters = camb_parameters(point)
    if spectra:
        results = camb.get_transfer_functions(parameters, only_time_sources=True)
        results.power_spectra_from_transfer()
    else:
        results = camb.get_background(parameters)
    derived = results.get_derived_params()
    output = {name: np.array(derived[name]) for name in DERIVED}
    output["H0"] = np.array(parameters.H0)
    if spectra:
        tt, ee, _, te = results.get_total_cls(LMAX, CMB_unit="muK").T
        output["spectra"] = np.array([tt, te, ee, results.get_lens_potential_cls(LMAX)[:, 0]])
        output["sigma8"] = np.array(results.get_sigma8_0())
    return output
