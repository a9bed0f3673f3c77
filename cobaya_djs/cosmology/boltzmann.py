"""The call to CAMB, and the names that it goes by."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_djs.cosmology.acoustics import Acoustics
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.parameters import ANGLES, NEUTRINOS
from cobaya_djs.cosmology.radiation import T_CMB
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array

SPECTRA = ("tt", "te", "ee", "pp")
H0_RANGE = (10.0, 100.0)  # CAMB's default `theta_H0_range`
# Every parameter that Cobaya's camb takes, with its default if that is a plain number.
PARAMETERS: dict[str, Any] = {
    **dict.fromkeys(["ombh2", "omch2", "tau", "As", "ns", *ANGLES]),
    **{**CPL.defaults, "cs2": 1, "wde_a_array": None, "wde_w_array": None},
    **{"omk": 0, "mnu": NEUTRINOS["mnu"], "nnu": NEUTRINOS["nnu"], "meffsterile": 0},
    **{"Alens": 1, "TCMB": T_CMB, "nrun": 0, "nrunrun": 0, "r": 0, "ntrun": 0},
    **{"pivot_scalar": 0.05, "pivot_tensor": 0.05},
    **dict.fromkeys(["nt", "YHe", "zrei", "deltazrei", "max_zrei", "sigma8"]),
    **dict.fromkeys(["omnuh2", "omnuh2_active", "HMCode_A_baryon", "HMCode_eta_baryon"]),
    **dict.fromkeys(["HMCode_logT_AGN", "HMCode_wiggle_max_fnu"]),
}
# What CAMB takes if a run leaves them out. `zrei` stands in for `tau`.
DEFAULTS = {"As": 2e-9, "ns": 0.96, "zrei": 10.0}
# Cobaya's other names for them.
RENAMES = {
    "omegabh2": "ombh2",
    "omegach2": "omch2",
    "omegak": "omk",
    "yhe": "YHe",
    "yheused": "YHe",
}


def camb_parameters(point: Mapping[str, Any]) -> Any:
    """`CAMBparams` from parameters and settings in CAMB's names."""
    import camb

    try:
        # Cobaya passes `redshifts` when a run asks for sigma8, which also raises k_max.
        return camb.set_params(**{"redshifts": [0.0], **point})
    except (camb.CAMBError, camb.baseconfig.CAMBFortranError) as error:
        raise Excluded(f"CAMB rejects this point: {error}") from None


class CambSolution:
    """CAMB's answer at a point, computed in the same two steps as Cobaya takes.

    `spectra` has rows from l = 0: lensed D_l of TT, TE, EE in muK^2, then [L(L+1)]^2 C_L / 2 pi.
    """

    def __init__(self, point: Mapping[str, Any], perturbations: bool = True) -> None:
        import camb

        camb.config.print_fortran_warnings = False
        parameters = camb_parameters(point)
        try:
            if perturbations:
                self._results = camb.get_transfer_functions(parameters, only_time_sources=True)
                self._results.power_spectra_from_transfer()
            else:
                self._results = camb.get_background(parameters)
        except (camb.CAMBError, camb.baseconfig.CAMBFortranError) as error:
            raise Excluded(f"CAMB fails at this point: {error}") from None
        results, reported = self._results, self._results.get_derived_params()
        self.derived = {name: reported[name] for name in (*Acoustics._fields, "kd")}
        self.derived.update(H0=parameters.H0, omegam=parameters.omegam, omega_de=results.omega_de)
        self.spectra = np.empty((len(SPECTRA), 0))
        if perturbations:
            tt, ee, _, te = results.get_total_cls(point["lmax"], CMB_unit="muK").T
            potential = results.get_lens_potential_cls(point["lmax"])[:, 0]
            self.spectra, self.derived["sigma8"] = (
                np.array([tt, te, ee, potential]),
                results.get_sigma8_0(),
            )
        if not np.isfinite(self.spectra.sum() + sum(self.derived.values())):
            raise Excluded("CAMB's answer at this point is not finite")

    def cmb(self) -> Array:
        return self.spectra[:3].copy()

    def potential(self) -> Array:
        return np.array(self.spectra[3])

    def comoving_radial_distance(self, z: ArrayLike) -> Array:
        return np.asarray(self._results.comoving_radial_distance(np.ravel(z)))

    def transverse_distance(self, z: ArrayLike) -> Array:
        return np.asarray(self._results.angular_diameter_distance(np.ravel(z)) * np.add(z, 1))

    def hubble(self, z: ArrayLike) -> Array:
        return np.asarray(self._results.hubble_parameter(np.ravel(z)))
