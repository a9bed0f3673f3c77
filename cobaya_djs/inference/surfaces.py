"""D_JS as published over a grid of two parameters, one column at a time."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from cobaya_djs.cosmology.boltzmann import CambSolution
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.data.bands import BandPowers
from cobaya_djs.data.simulated_sky import mock_bands
from cobaya_djs.divergence.statistics import PublishedStatistic
from cobaya_djs.emulator.reference import shipped_surrogate
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array

_MOCKS = 300  # which know a 16th or 84th percentile to 0.09 sigma
_MOCK_COLUMNS = 8  # the band is interpolated between this many
_NEIGHBOURS = 3  # on each side of a minimum, for the spline through it
_FINE_STEPS = 1000  # into which that spline divides a step of the grid


def lowest(x: Array, y: Array) -> tuple[float, float]:
    """The place and the value of a smooth curve's minimum. At an end they are missing: NaN."""
    finite = np.flatnonzero(np.isfinite(y))
    best = int(np.argmin(y[finite])) if len(finite) else 0
    if not 0 < best < len(finite) - 1:
        return np.nan, np.nan
    near = finite[max(best - _NEIGHBOURS, 0) : best + _NEIGHBOURS + 1]
    fine = np.linspace(x[finite[best - 1]], x[finite[best + 1]], 2 * _FINE_STEPS + 1)
    values = CubicSpline(x[near], y[near])(fine)
    return float(fine[values.argmin()]), float(values.min())


def _along(statistic: PublishedStatistic, models: Array) -> Array:
    values = np.full(len(models), np.inf)
    for index, model in enumerate(models):
        with suppress(Excluded):
            values[index] = statistic.evaluate(model)[0]
    return values


@dataclass(frozen=True)
class Surfaces:
    """A grid over `x` and `y`, once for each set of `fixed` parameters."""

    bands: BandPowers
    fixed: tuple[Mapping[str, float], ...]
    names: tuple[str, str]
    x: Array
    y: Array
    emulate: bool
    seed: int

    def point(self, surface: int, x: float, y: float) -> dict[str, Any]:
        """The parameters there, in CAMB's names."""
        point = {**self.fixed[surface], self.names[0]: float(x), self.names[1]: float(y)}
        if "logA" in point:
            point["As"] = 1e-10 * np.exp(point.pop("logA"))
        if "thetastar" in point:
            del point["H0"]
        return point

    def _models(self, surface: int, x: float) -> tuple[Array, int]:
        """The bands at each y, NaN where there is no universe, and how many came from CAMB."""
        surrogate = shipped_surrogate()
        solve = surrogate.solve if self.emulate else surrogate.exact
        lmax = max(self.bands.lmax, surrogate.description.multipoles.lmax)
        binning, from_camb = self.bands.binning(lmax + 1), 0
        models = np.full((len(self.y), len(self.bands.values)), np.nan)
        for row, y in enumerate(self.y):
            point = self.point(surface, x, y) | {"lmax": lmax}
            if CPL.w(0, point) >= 0:  # no era of matter
                continue
            try:
                spectra = solve(point).spectra
            except Excluded:
                continue
            assert spectra is not None
            models[row] = binning @ spectra.cmb().ravel()
            from_camb += isinstance(spectra, CambSolution)
        return models, from_camb

    def _error_band(self, statistic: PublishedStatistic, models: Array, row: int) -> Array:
        """The 16th and 84th percentiles of the valley's error, on mocks of the model in `row`."""
        rng, errors = np.random.default_rng(self.seed), []
        for _ in range(_MOCKS):
            mock = statistic.with_data(mock_bands(self.bands, models[row], rng))
            below, at, above = _along(mock, models[row - 1 : row + 2])
            errors.append((below - above) / (below - 2 * at + above) / 2)  # a parabola's vertex
        return np.asarray(np.percentile(errors, [16, 84]) * (self.y[1] - self.y[0]))

    def column(self, index: int) -> dict[str, Any]:
        """D_JS along y at one x, and the valley for the data and for its low and high errors."""
        surface, column = divmod(index, len(self.x))
        bands, (models, from_camb) = self.bands, self._models(surface, self.x[column])
        statistic = PublishedStatistic(bands.values, 0.5, bands.spectrum)  # -2 ln L = D_JS
        djs = _along(statistic, models)
        valleys = [lowest(self.y, djs)]
        for data in (bands.values - bands.errors[0], bands.values + bands.errors[1]):
            valleys.append(lowest(self.y, _along(statistic.with_data(data), models)))
        band, has_valley = np.full(2, np.nan), np.isfinite(valleys[0][0])
        if has_valley and column % max(len(self.x) // _MOCK_COLUMNS, 1) == 0:
            band = self._error_band(statistic, models, int(djs.argmin()))
        djs[np.isinf(djs)] = np.nan
        return {"djs": djs, "valleys": valleys, "band": band, "calls": from_camb}
