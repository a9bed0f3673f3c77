"""Linear growth since last scattering in a flat universe, as the few numbers that the CMB feels."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from scipy.linalg.lapack import dgesv

from cobaya_djs.cosmology.acoustics import U_PIVOT
from cobaya_djs.cosmology.background import Background
from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.storage import Array

_NODES = 28


class GrowthHistory(NamedTuple):
    """ln g today, and the means of ln g cos(k pi t) over conformal time t from 0 to 1."""

    today: float
    moments: Array


class Growth:
    """Solves for g = D / a, the suppression of growth by dark energy, by collocation.

    With primes for d/dln a, and g = 1, g' = 0 at last scattering:
    g'' + (5/2 - 3 w Omega_de / 2) g' + 3 (1 - w) Omega_de g / 2 = 0.
    Radiation is left out, so that g depends on the dark energy alone.
    """

    def __init__(self, family: Family, moments: int) -> None:
        x, self._dx = legendre.leggauss(_NODES)
        half = (1 - U_PIVOT) / 2
        u = 1 + (x[:, None] - 1) * half
        # The unknowns are the Chebyshev coefficients of d^2 g / du^2.
        series = [chebyshev.chebint(np.eye(_NODES), m, lbnd=-1, scl=half) for m in (2, 1, 0)]
        value, first, second = (chebyshev.chebval(x, each).T for each in series)
        slope = u / 2 * first
        self._values = np.vstack([value, chebyshev.chebval(1, series[0])])  # g - 1; today last
        fixed = u**2 / 4 * second + slope / 2 + 2.5 * slope
        # The equation as multiples of 1, Omega_de and (1 + w) Omega_de. Its source comes last.
        ones = np.ones((_NODES, 1))
        self._fixed = np.hstack([fixed, 0 * ones])
        self._with_fraction = np.hstack([3 * value + 1.5 * slope, -3 * ones])
        self._with_pressure = np.hstack([-1.5 * (slope + value), 1.5 * ones])
        a = u[:, 0] ** 2
        self._curves, self._log_volume = family.at(a), 3 * np.log(a)
        inverse = np.linalg.inv(legendre.legvander(x, _NODES - 1))
        self._running_integral = legendre.legval(x, legendre.legint(inverse, lbnd=-1)).T
        self._frequencies = np.pi * np.arange(moments)[:, None]

    def history(self, background: Background) -> GrowthHistory:
        coefficients = background.contents.dark_energy
        dark = np.exp(self._curves.log_density(coefficients) + self._log_volume)
        dark *= background.omega_de / background.omega_m  # now rho_de / rho_m
        total = 1 + dark
        pressure = self._curves.one_plus_w(coefficients)[:, None] * self._with_pressure
        system = self._fixed + (dark / total)[:, None] * (self._with_fraction + pressure)
        solution = dgesv(system[:, :-1], system[:, -1])[2]
        log_g = np.log1p(self._values.dot(solution))
        pace = total**-0.5  # dt / dx
        pace /= self._dx.dot(pace)
        waves = np.cos(self._frequencies * self._running_integral.dot(pace))
        return GrowthHistory(float(log_g[-1]), waves.dot(log_g[:-1] * pace * self._dx))
