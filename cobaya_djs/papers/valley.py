"""One column of a D_JS surface, and the valley that crosses it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.data.bands import BandPowers
from cobaya_djs.data.simulated_sky import mock_bands
from cobaya_djs.divergence.statistics import PublishedStatistic
from cobaya_djs.emulator.reference import shipped_surrogate
from cobaya_djs.emulator.surrogate import Need
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array

_MOCKS = 300
_MOCK_COLUMNS = 8  # the band is interpolated between this many


def lowest(x: Array, y: Array) -> tuple[float, float]:
    """The least value of a smooth curve and its place; NaN if that is at an end."""
    finite = np.flatnonzero(np.isfinite(y))
    best = int(np.argmin(y[finite])) if len(finite) else 0
    if not 0 < best < len(finite) - 1:
        return np.nan, np.nan
    near = finite[max(best - 3, 0) : best + 4]
    spline = CubicSpline(x[near], y[near])
    fine = np.linspace(x[finite[best - 1]], x[finite[best + 1]], 2001)
    values = spline(fine)
    return float(fine[values.argmin()]), float(values.min())


def camb_point(values: dict[str, float]) -> dict[str, Any]:
    """A scan's parameters in CAMB's names."""
    point = dict(values)
    if "logA" in point:
        point["As"] = 1e-10 * np.exp(point.pop("logA"))
    if "thetastar" in point:
        del point["H0"]
    return point


@dataclass(frozen=True)
class Surfaces:
    """D_JS as published over `x` and `y`, once for each set of fixed parameters."""

    bands: BandPowers
    fixed: list[dict[str, float]]
    names: tuple[str, str]
    x: Array
    y: Array
    emulate: bool
    seed: int

    def _spectra(self, point: dict[str, Any]) -> tuple[Array, bool]:
        """D_l, NaN where CAMB has none, and whether CAMB was called."""
        surrogate: Any = shipped_surrogate()
        calls: list[Exception | None] = []
        point["lmax"] = max(self.bands.lmax, surrogate.description.multipoles.lmax)
        with suppress(Excluded):
            if CPL.w(0, point) < 0 and self.emulate:
                return surrogate.solve(point, Need.SPECTRA, calls.append).spectra.cmb(), bool(calls)
            if CPL.w(0, point) < 0:
                calls.append(None)
                return surrogate.exact(point).spectra.cmb(), True
        return np.full((3, point["lmax"] + 1), np.nan), bool(calls)

    def _band(self, statistic: PublishedStatistic, models: Array, place: int) -> Array:
        """The 16th and 84th percentiles of the valley's error, on mocks of the model there."""
        rng, errors = np.random.default_rng(self.seed), []
        for _ in range(_MOCKS):
            mock = statistic.with_data(mock_bands(self.bands, models[place], rng))
            below, at, above = (mock.evaluate(model)[0] for model in models[place - 1 : place + 2])
            errors.append((below - above) / (below - 2 * at + above) / 2)
        return np.asarray(np.percentile(errors, [16, 84]) * (self.y[1] - self.y[0]))

    def column(self, index: int) -> dict[str, Any]:
        """D_JS along y at one x, and the valley for the data and for its low and high errors."""
        surface, column = divmod(index, len(self.x))
        fixed = {**self.fixed[surface], self.names[0]: float(self.x[column])}
        found = [self._spectra(camb_point({**fixed, self.names[1]: y})) for y in self.y.tolist()]
        binning, bands = self.bands.binning(found[0][0].shape[1]), self.bands
        models = np.array([binning @ spectra.ravel() for spectra, _ in found])
        statistic = PublishedStatistic(bands.values, 0.5, bands.spectrum)  # -2 ln L = D_JS
        djs = np.array([statistic.evaluate(model)[0] for model in models])
        valleys = [lowest(self.y, djs)]
        for data in (bands.values - bands.errors[0], bands.values + bands.errors[1]):
            shifted = statistic.with_data(data)
            valleys.append(
                lowest(self.y, np.array([shifted.evaluate(model)[0] for model in models]))
            )
        band = np.full(2, np.nan)
        if np.isfinite(valleys[0][0]) and column % max(len(self.x) // _MOCK_COLUMNS, 1) == 0:
            band = self._band(statistic, models, int(djs.argmin()))
        djs[np.isinf(djs)] = np.nan
        return {"djs": djs, "valleys": valleys, "band": band, "calls": sum(c for _, c in found)}
