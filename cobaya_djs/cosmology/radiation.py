"""Photons and neutrinos. Densities are in units of the critical one for H = 100 km/s/Mpc."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import constants

from cobaya_djs.storage import Array

T_CMB = 2.7255  # K (Fixsen 2009, arXiv:0911.1955)
STANDARD_NEFF = 3.044  # Bennett et al. 2021, arXiv:2012.02726

_H100 = 100 * constants.kilo / (constants.mega * constants.parsec)  # in 1/s
CRITICAL_DENSITY: float = 3 * _H100**2 / (8 * np.pi * constants.G)  # kg / m^3
PHOTONS: float = 4 * constants.sigma * T_CMB**4 / constants.c**3 / CRITICAL_DENSITY
# Neutrinos that missed the heating by electron-positron annihilation: one unit of N_eff.
_COOLER = (4 / 11) ** (1 / 3)
_ONE_SPECIES = 7 / 8 * _COOLER**4 * PHOTONS
# Gauss-Laguerre nodes in p / T, with Fermi-Dirac weights that give a massless species 1.
_MOMENTA, _OCCUPATION = np.polynomial.laguerre.laggauss(24)
_OCCUPATION *= _MOMENTA**2 / (1 + np.exp(-_MOMENTA))
_OCCUPATION /= _OCCUPATION @ _MOMENTA


class Neutrinos(NamedTuple):
    """As in CAMB: `massive` species share the mass `mnu` in eV, and the rest of `nnu` has none."""

    mnu: float = 0.06
    nnu: float = STANDARD_NEFF
    massive: int = 1

    @property
    def _massive_neff(self) -> float:
        """Each massive species counts as a standard one, if `nnu` has that much to give."""
        return min(self.massive * STANDARD_NEFF / 3, self.nnu) if self.mnu else 0.0

    @property
    def early_density(self) -> float:
        """a^4 rho of the photons and all species, while those are still relativistic."""
        return PHOTONS + self.nnu * _ONE_SPECIES

    def massless_density(self, a: Array) -> Array:
        """a^3 rho of the photons and the massless species."""
        return (PHOTONS + (self.nnu - self._massive_neff) * _ONE_SPECIES) / a

    def massive_density(self, a: Array) -> Array:
        """a^3 rho of the massive species: the sum of sqrt(p^2 + m^2) over their momenta."""
        if not self.mnu:
            return np.zeros_like(a)
        temperature = T_CMB * _COOLER * (self._massive_neff / self.massive) ** 0.25
        mass = a * self.mnu / self.massive * constants.eV / (constants.k * temperature)
        energy = np.hypot(mass[:, None], _MOMENTA) @ _OCCUPATION
        return np.asarray(self._massive_neff * _ONE_SPECIES / a * energy)


@lru_cache(maxsize=1)
def neutrino_matter(neutrinos: Neutrinos) -> float:
    """The massive species' part of Omega_m h^2."""
    return float(neutrinos.massive_density(np.ones(1))[0])
