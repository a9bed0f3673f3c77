"""The fiducial spectra and the templates on which D_JS is calibrated."""

from functools import cache

import numpy as np

from cobaya_djs.cosmology.boltzmann import BEST_FIT, LMAX, run_camb
from cobaya_djs.emulator.surrogate import shipped_surrogate
from cobaya_djs.storage import Array

_STEPS = {"ombh2": 0.005, "omch2": 0.01, "thetastar": 3e-4, "ns": 0.004, "As": 0.02}  # relative


def _spectra(point: dict[str, float], lmax: int) -> Array:
    if lmax > LMAX:
        return run_camb({**point, "lmax": lmax})["spectra"][:3]
    return shipped_surrogate().spectra(point)


@cache
def fiducial_spectra(lmax: int = LMAX) -> Array:
    """D_l of TT, TE and EE at Planck's best fit, from the emulator as far as it reaches."""
    return _spectra(BEST_FIT, lmax)


@cache
def standard_templates(lmax: int = LMAX) -> Array:
    """The response of the spectra to ombh2, omch2, theta_*, ns and the strength of lensing."""
    universe = shipped_surrogate().universe(BEST_FIT)
    assert universe is not None
    centre = {**BEST_FIT, "thetastar": universe.thetastar / 100}
    del centre["H0"]
    templates = []
    for name, step in _STEPS.items():
        factors = (1 + step, 1 - step)
        up, down = (_spectra({**centre, name: centre[name] * f}, lmax) for f in factors)
        if name == "As":  # what is left of a change in As, its amplitude apart, is lensing
            up, down = up / factors[0], down / factors[1]
        templates.append(up - down)
    return np.array(templates)
