"""The flat background. Every distance in the package is a matrix times `stretch`.

With u = sqrt(a) and densities in units of the critical density for H = 100 km/s/Mpc, the
stretch is s = (a^3 rho)^(-1/2), constant while matter dominates. Then the comoving distance
is 2 (c/100) int s du and the Hubble distance is (c/100) u^3 s: both are linear in s.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
from scipy import constants

from cobaya_djs.cosmology.boltzmann import SETTINGS
from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

C_KM_S: float = constants.c / 1e3
HUBBLE_DISTANCE = C_KM_S / 100  # Mpc
T_CMB = 2.7255  # K
MINIMAL_MNU = 0.06  # eV

_CRITICAL = 3 * (0.1 / constants.parsec) ** 2 / (8 * np.pi * constants.G)
PHOTONS: float = 4 * constants.sigma * T_CMB**4 / constants.c**3 / _CRITICAL
# As in CAMB, three equally heated neutrinos share N_eff, and one of them has the mass.
_NEUTRINO_T = (4 / 11) ** (1 / 3) * (SETTINGS["nnu"] / 3) ** 0.25  # in units of T_CMB
_NEUTRINO = 7 / 8 * _NEUTRINO_T**4 * PHOTONS
_MOMENTA, _OCCUPATION = np.polynomial.laguerre.laggauss(24)
_OCCUPATION *= _MOMENTA**2 / (1 + np.exp(-_MOMENTA))
_OCCUPATION /= _OCCUPATION @ _MOMENTA


def massive_neutrino(a: Array, mnu: float) -> Array:
    """a^3 rho of the massive neutrino, from its Fermi-Dirac momenta."""
    mass = a * mnu * constants.eV / (constants.k * T_CMB * _NEUTRINO_T)
    return np.asarray(_NEUTRINO / a * (np.hypot(mass[:, None], _MOMENTA) @ _OCCUPATION))


class Grid:
    """Gauss-Legendre panels in u = sqrt(a), between rising redshift `edges` that start at 0."""

    def __init__(self, edges: ArrayLike, orders: int | Sequence[int]) -> None:
        self._edges = (1 + np.asarray(edges, dtype=float)) ** -0.5
        self._orders = np.broadcast_to(orders, len(self._edges) - 1)
        self._half = np.diff(self._edges) / 2
        self._starts = np.append(0, np.cumsum(self._orders))
        rules = [legendre.leggauss(order) for order in self._orders]
        panel = np.repeat(np.arange(len(rules)), self._orders)
        x, weights = np.concatenate(rules, axis=1)
        self.u: Array = self._edges[panel] + (x + 1) * self._half[panel]
        self.a: Array = self.u**2
        self.z: Array = 1 / self.a - 1
        self.weights: Array = -weights * self._half[panel]  # of an integral over u
        self._series = [np.linalg.inv(legendre.legvander(x, len(x) - 1)) for x, _ in rules]

    def operator(self, z: ArrayLike, derivative: int = 0) -> Array:
        """Rows that take values at the nodes to the value (0) or d/du (1) at `z`.

        With `derivative=-1` they give the integral over u from `z` to today.
        """
        redshifts = np.atleast_1d(np.asarray(z, dtype=float))
        if not np.all((redshifts >= 0) & (1 + redshifts < np.inf)):
            raise InputError("Redshifts must be finite and not negative.")
        u = (1 + redshifts) ** -0.5
        if np.any(u < self._edges[-1]):
            raise InputError(f"Redshifts must be below {self._edges[-1] ** -2 - 1:g}.")
        panels = np.searchsorted(-self._edges[1:], -u)
        rows = np.zeros((len(u), len(self.u)))
        for panel in np.unique(panels):
            inside = panels == panel
            start, stop = self._starts[panel : panel + 2]
            series, half = self._series[panel], self._half[panel]
            if derivative < 0:
                series = legendre.legint(series, lbnd=-1, scl=-half)
                rows[inside, :start] = self.weights[:start]
            else:
                series = legendre.legder(series, derivative, scl=1 / half)
            x = (u[inside] - self._edges[panel]) / half - 1
            rows[inside, start:stop] = legendre.legvander(x, len(series) - 1) @ series
        return rows

    def comoving_distance(self, z: ArrayLike) -> Array:
        """The matrix that takes the stretch to D_M(z) in Mpc."""
        return 2 * HUBBLE_DISTANCE * self.operator(z, -1)

    def hubble_distance(self, z: ArrayLike) -> Array:
        """The matrix that takes the stretch to c / H(z) in Mpc."""
        rows = self.operator(z)
        return np.asarray(HUBBLE_DISTANCE * rows * (1 + np.reshape(z, (-1, 1))) ** -1.5)


class Background:
    """Densities on a grid, for one family of w(a)."""

    def __init__(self, grid: Grid, family: Family) -> None:
        self.grid = grid
        self.log_density = family.log_density(grid.a)
        self._volume = np.log(grid.a**3)
        self.relics = lru_cache(maxsize=1)(self._relics)

    def _relics(self, mnu: float) -> tuple[Array, float, float]:
        """a^3 rho of photons and neutrinos: on the grid, today, and today's massive part."""
        a = np.append(self.grid.a, 1)
        massive = massive_neutrino(a, mnu)
        total = (PHOTONS + 2 * _NEUTRINO) / a + massive
        return total[:-1], float(total[-1]), float(massive[-1]) if mnu else 0.0

    def dark_energy(self, coefficients: Array) -> Array:
        """a^3 rho_de(a) / rho_de(1) on the grid."""
        return np.asarray(np.exp(coefficients.dot(self.log_density.T) + self._volume))

    def expand(
        self, H0: float, omega_cb: float, coefficients: Array, mnu: float = MINIMAL_MNU
    ) -> tuple[Array, Array]:
        """The stretch and Omega_de(a) on the grid, for `omega_cb` = ombh2 + omch2."""
        relics, today, _ = self.relics(mnu)
        dark = ((H0 / 100) ** 2 - omega_cb - today) * self.dark_energy(coefficients)
        density = relics + omega_cb + dark
        return density**-0.5, dark / density
