"""Coordinates in which the estimator's posterior is nearly a unit Gaussian at every Omega_m.

Distances fix H(z), so less matter can be traded for dark energy that mimics it. The posterior
is therefore a thin, curved ridge that runs from its peak down to Omega_m = 0. It is cut into
slices of fixed Omega_m, and each slice is centred and whitened by Laplace's approximation.

The ridge can fork. With BAO alone, a lower w at redshifts below the data also lowers Omega_m,
and that arm runs straight on where the other bends. So there is a straight ridge as well.

Free curvature opens another arm at each Omega_m, on which an open universe has a far lower w. Two
more ridges follow it, sliced along Omega_k and along w today. Below, t is the entry that is sliced.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.storage import Array

_REACH = 6  # slices end where the posterior has fallen as a Gaussian does by this many sigma
_FIRST_GAP = 0.01  # of the range of t, unless half its error at the peak is less
_GROWTH = 1.1  # of each gap between slices over the last, so that any ridge needs few
# Shares of its prior variance that the data leave to a direction: below the first it is
# thin enough for its curvature to matter, and above the second it follows the prior.
_STIFF, _INFORMED = 0.05, 0.97


@dataclass(frozen=True)
class Slice:
    """The Gaussian that fits the posterior at the t of `peak`."""

    peak: Array
    kernel: Array
    scale: Array  # the symmetric root of its covariance, in the prior's own axes
    log_volume: float
    log_mass: float


class Posterior:
    """The posterior of an estimator's points under a penalty, with t as their entry `sliced`."""

    def __init__(self, estimator: Estimator, penalty: Array, peak: Array, sliced: int) -> None:
        self.estimator, self._penalty, self._peak, self.sliced = estimator, penalty, peak, sliced
        root, kernel = estimator.layout.prior_root(penalty), estimator.kernel(peak)
        self.prior_precision: Array = root.T @ root
        # The columns of `prior_axes` keep t, and whiten the prior of all the other entries.
        others = np.delete(np.eye(len(peak)), sliced, axis=1)
        conditional = others.T @ self.prior_precision @ others
        self.prior_axes: Array = others @ np.linalg.inv(linalg.cholesky(conditional))
        covariance = np.linalg.inv(kernel.T @ kernel + self.prior_precision)
        # The step along the ridge's tangent that raises t by one sigma.
        self._tangent = covariance[self.sliced] / covariance[self.sliced, self.sliced] ** 0.5

    def log_density(self, points: Array) -> Array:
        prior = np.sum(points @ self.prior_precision * points, axis=-1)
        return np.asarray(-(self.estimator.chi2(points) + prior) / 2)

    def curved_slices(self) -> list[Slice]:
        """Slices by rising t, each fitted from its neighbour on the way from the peak."""
        centre = self._slice(self._peak)
        low, high = self.estimator.layout.bounds[self.sliced]
        gap = min(self._tangent[self.sliced] / 2, (high - low) * _FIRST_GAP)
        below, above = self._follow(centre, -gap, low), self._follow(centre, gap, high)
        return [*reversed(below), centre, *above]

    def _follow(self, centre: Slice, gap: float, edge: float) -> list[Slice]:
        """The slices on one side of `centre`, as far as the `edge` of t or the ridge's end."""
        slices: list[Slice] = []
        last, lowest = centre, centre.log_mass - _REACH**2 / 2
        while last.peak[self.sliced] != edge and last.log_mass > lowest:
            start = last.peak.copy()
            start[self.sliced] = (min if gap > 0 else max)(start[self.sliced] + gap, edge)
            try:
                last = self._slice(self.estimator.fit_holding(self.sliced, self._penalty, start))
            except (Excluded, InputError):  # no peak here; the last slice serves for all beyond it
                break
            slices.append(last)
            gap *= _GROWTH
        return slices

    def straight_slices(self) -> list[Slice]:
        """Slices of the Gaussian at the peak."""
        centre = self._slice(self._peak)
        return [
            replace(centre, peak=self._peak + sigmas * self._tangent, log_mass=-(sigmas**2) / 2)
            for sigmas in range(-_REACH, _REACH + 1, 2)
        ]

    def _slice(self, peak: Array) -> Slice:
        kernel = self.estimator.kernel(peak)
        response = kernel @ self.prior_axes
        fisher, directions = np.linalg.eigh(response.T @ response)
        widths = (1 + fisher.clip(0)) ** -0.5
        log_volume = float(np.log(widths).sum())
        log_mass = float(self.log_density(peak)) + log_volume
        scale = directions * widths @ directions.T
        return Slice(peak, kernel, scale, log_volume, log_mass)


class Ridge:
    """A one-to-one map between coordinates and the estimator's points, both as rows.

    The first coordinate is t, as in a point. The others run across the ridge, from the
    best to the worst measured. The data inform the first few of all, whose rough `centre` and
    `widths` are given. The rest keep nearly their unit normal prior.
    """

    def __init__(self, posterior: Posterior, slices: list[Slice]) -> None:
        self._posterior, self._slices, self._sliced = posterior, slices, posterior.sliced
        self._peaks = np.array([part.peak for part in slices])
        t = self._peaks[:, self._sliced]
        log_masses = np.array([part.log_mass for part in slices])
        # The root of the marginal posterior, which gives the tail a say.
        shares = special.softmax(log_masses / 2 + np.log(np.gradient(t)))
        covariance = np.average([part.scale @ part.scale for part in slices], 0, shares)
        variances, directions = np.linalg.eigh(covariance)
        self._axes = np.array([posterior.prior_axes @ part.scale @ directions for part in slices])
        self._inverses = np.linalg.inv(np.delete(self._axes, self._sliced, axis=1))
        self._stiff = int(np.sum(variances < _STIFF))
        across = int(np.sum(variances < _INFORMED))
        middle = shares @ t
        spread = (shares @ (t - middle) ** 2) ** 0.5
        self.centre: Array = np.append(middle, np.zeros(across))
        self.widths: Array = np.append(spread, np.ones(across))

    def place(self, coordinates: Array) -> Array:
        """The points that have these coordinates."""
        t, stiff, soft = np.hsplit(coordinates, [1, 1 + self._stiff])
        points, groups = self._crest(t[:, 0])
        for index, rows in groups.items():
            points[rows] += soft[rows] @ self._axes[index][:, self._stiff :].T
        stiff = stiff + self._shear(points, groups)
        for index, rows in groups.items():
            points[rows] += stiff[rows] @ self._axes[index][:, : self._stiff].T
        return points

    def locate(self, points: Array) -> Array:
        """The coordinates of these points."""
        crest, groups = self._crest(points[:, self._sliced])
        across = np.delete(points - crest, self._sliced, axis=1)
        for index, rows in groups.items():
            across[rows] = across[rows] @ self._inverses[index].T
            crest[rows] += across[rows, self._stiff :] @ self._axes[index][:, self._stiff :].T
        across[:, : self._stiff] -= self._shear(crest, groups)
        return np.column_stack([points[:, self._sliced], across])

    def log_jacobian(self, coordinates: Array) -> Array:
        """ln |d(point) / d(coordinates)|, up to a constant."""
        nearest = np.rint(self._position(coordinates[:, 0])).astype(int)
        return np.take([part.log_volume for part in self._slices], nearest)

    def _position(self, t: Array) -> Array:
        """The fractional index among the slices."""
        return np.interp(t, self._peaks[:, self._sliced], np.arange(len(self._peaks)))

    def _crest(self, t: Array) -> tuple[Array, dict[int, Array]]:
        """Points on the line through the slices' peaks, and the rows nearest to each slice."""
        position = self._position(t)
        hats = (1 - abs(position[:, None] - np.arange(len(self._peaks)))).clip(0)
        points = hats @ self._peaks
        points[:, self._sliced] = t
        nearest = np.rint(position).astype(int)
        return points, {index: np.flatnonzero(nearest == index) for index in np.unique(nearest)}

    def _shear(self, points: Array, groups: dict[int, Array]) -> Array:
        """One Gauss-Newton step in the stiff directions, from points that lie along the soft.

        Stiff coordinates count from there, which follows a slice's curvature and keeps volumes.
        """
        estimator, steps = self._posterior.estimator, np.empty((len(points), self._stiff))
        residuals = estimator.probes.data - estimator.predict(points)
        prior_slopes = points @ self._posterior.prior_precision
        for index, rows in groups.items():
            slopes = residuals[rows] @ self._slices[index].kernel - prior_slopes[rows]
            steps[rows] = slopes @ self._axes[index][:, : self._stiff]
        return steps
