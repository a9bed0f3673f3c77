"""Linear growth since last scattering, reduced to the few numbers that the CMB feels."""

import numpy as np
from numpy.polynomial import chebyshev, legendre
from scipy.linalg.lapack import dgesv

from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.storage import Array

Z_START = 1089.0
MOMENTS = 7
_NODES = 28


class Growth:
    """Solves for g = D / a, the suppression of growth by dark energy, by collocation.

    With primes for d/dln a, and g = 1, g' = 0 at last scattering:
    g'' + (5/2 - 3 w Omega_de / 2) g' + 3 (1 - w) Omega_de g / 2 = 0.
    Radiation is left out, so that g depends on the dark energy alone.
    """

    def __init__(self, family: Family) -> None:
        x, weights = legendre.leggauss(_NODES)
        half = (1 - (1 + Z_START) ** -0.5) / 2
        u = 1 + (x[:, None] - 1) * half
        # The unknowns are the Chebyshev coefficients of d^2 g / du^2.
        series = [chebyshev.chebint(np.eye(_NODES), m, lbnd=-1, scl=half) for m in (2, 1, 0)]
        value, first, second = (chebyshev.chebval(x, each).T for each in series)
        slope = u / 2 * first
        self._values = np.vstack([value, chebyshev.chebval(1, series[0])])
        fixed = u**2 / 4 * second + slope / 2 + 2.5 * slope
        # Rows of the equation, as multiples of 1, Omega_de and w Omega_de; then its source.
        ones = np.ones((_NODES, 1))
        self._fixed = np.hstack([fixed, 0 * ones])
        self._with_fraction = np.hstack([3 * value + 1.5 * slope, -3 * ones])
        self._with_pressure = np.hstack([-1.5 * (slope + value), 1.5 * ones])
        a = u[:, 0] ** 2
        self._history = np.vstack([family.log_density(a), family.basis(a)])
        self._volume = 3 * np.log(a)
        inverse = np.linalg.inv(legendre.legvander(x, _NODES - 1))
        self._elapsed = legendre.legval(x, legendre.legint(inverse, lbnd=-1)).T
        self._weights = weights
        self._orders = np.pi * np.arange(MOMENTS)[:, None]

    def features(self, ratio: float, coefficients: Array) -> Array:
        """ln g today, then the cosine moments of ln g over conformal time.

        `ratio` is rho_de / rho_m today.
        """
        history = self._history.dot(coefficients)
        dark = ratio * np.exp(history[:_NODES] + self._volume)
        total = 1 + dark
        pressure = history[_NODES:, None] * self._with_pressure  # 1 + w
        system = self._fixed + (dark / total)[:, None] * (self._with_fraction + pressure)
        log_g = np.log1p(self._values.dot(dgesv(system[:, :-1], system[:, -1])[2]))
        pace = total**-0.5
        pace /= self._weights.dot(pace)
        moments = np.cos(self._orders * self._elapsed.dot(pace))
        log_g[1 : MOMENTS + 1], log_g[0] = moments.dot(log_g[:-1] * pace * self._weights), log_g[-1]
        return np.asarray(log_g[: MOMENTS + 1])
