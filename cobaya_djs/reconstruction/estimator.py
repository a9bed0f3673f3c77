"""The regularised estimator of Saini 2003, iterated, with Omega_m, H0 and r_drag marginalised."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg, optimize

from cobaya_djs.cosmology.background import Background, Friedmann
from cobaya_djs.cosmology.grid import Grid
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.cosmology.tables import Spline
from cobaya_djs.data.distances import H0, RDRAG
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.storage import Array

WEAK_OMEGAM = (0.3, 0.2)
OMEGAM = -3  # its place in a point
_OMEGAM_RANGE = np.array([0.01, 0.99])
_LOG_SCALE = 0.3  # the width of the priors on ln H0 and ln r_drag, where data see them


class Estimator:
    """w(z) that is linear in ln(1 + z) between nodes `z`, and constant beyond the last.

    A `point` holds 1 + w at the nodes, then Omega_m, ln H0 and ln r_drag, each in units of its
    Gaussian prior; `nuisance`, `background`, `predict` and `chi2` also take rows of points.
    A `penalty` is a matrix R that adds |R (1 + w)|^2 to chi^2.
    """

    def __init__(self, probes: Probes, z: Array, omegam: Sequence[float] = WEAK_OMEGAM) -> None:
        mean, sigma = omegam
        if not (_OMEGAM_RANGE[0] < mean < _OMEGAM_RANGE[1] and 0 <= sigma <= 1):
            raise InputError("The prior on Omega_m needs a mean in (0.01, 0.99), sigma in [0, 1].")
        self.probes, self.z, self.omegam_prior = probes, z, (float(mean), float(sigma))
        self.grid = Grid(np.append(z, 1.001 * max(z[-1], probes.z_max)), 4)
        family = Spline(1 / (1 + z[::-1]), degree=1)
        self._friedmann = Friedmann(self.grid, family)
        self._density_basis = family.density_basis(self.grid.a)[:, ::-1]
        scale = _LOG_SCALE * (probes.expansion is not None)
        self._means = np.array([mean, np.log(H0), np.log(RDRAG)])
        self._widths = np.array([sigma, scale, scale])
        self.omegam_bounds: Array = (  # in a point's units
            (_OMEGAM_RANGE - mean) / sigma if sigma else np.array([-np.inf, np.inf])
        )

    def nuisance(self, point: Array) -> tuple[Any, Any, Any]:
        """Omega_m, H0 and r_drag."""
        omegam, log_h0, log_rdrag = (self._means + self._widths * point[..., -3:]).T
        return omegam, np.exp(log_h0), np.exp(log_rdrag)

    def background(self, point: Array) -> Background:
        omegam, h0, _ = (value[..., None] for value in self.nuisance(point))
        contents = Contents.with_matter(omegam * (h0 / 100) ** 2, point[..., -4::-1].copy())
        return self._friedmann.solve(contents, h0)

    def predict(self, point: Array) -> Array:
        try:
            background = self.background(point)
        except Excluded:
            return np.full(len(self.probes.data), np.nan)
        return self.probes.predict(
            self.probes.lengths(background, self.nuisance(point)[2][..., None])
        )

    def chi2(self, point: Array) -> Array:
        """That of the data alone; infinite where Omega_m is out of its range."""
        with np.errstate(all="ignore"):
            chi2 = self.probes.floor + np.sum((self.probes.data - self.predict(point)) ** 2, -1)
        inside = abs(self.nuisance(point)[0] - 0.5) <= 0.5 - _OMEGAM_RANGE[0] + 1e-12
        return np.where(inside & np.isfinite(chi2), chi2, np.inf)

    def kernel(self, point: Array) -> Array:
        """d(prediction) / d(point). Its columns for w are the paper's matrix K."""
        omegam, h0, rdrag = self.nuisance(point)
        background = self.background(point)
        dark = self._friedmann.dark_shape(background.contents.dark_energy)
        by_density = -0.5 * background.rate**3 * (h0 / 100) ** 2
        rates = np.column_stack(
            [
                background.rate_response(self._density_basis),
                by_density * (1 - dark),
                2 * by_density * (omegam + (1 - omegam) * dark),
                0 * dark,
            ]
        )
        changes = self.probes.changes(background, rates)
        changes[-1, -1] = 1
        changes[:, -3:] *= self._widths
        return self.probes.respond(self.probes.lengths(background, rdrag), changes)

    def linearise(self, point: Array) -> tuple[Array, Array]:
        """K and d of the linear model d = K x + unit noise that holds near `point`."""
        kernel = self.kernel(point)
        return kernel, self.probes.data - self.predict(point) + kernel @ point

    def gain(self, kernel: Array, penalty: Array) -> Array:
        """The matrix that takes d to the estimate: Eq. 14, or Eq. 8 if the penalty is zero."""
        return np.linalg.pinv(np.vstack([kernel, prior_root(penalty)]))[:, : len(kernel)]

    def fit(self, penalty: Array, start: Array) -> Array:
        """Gauss-Newton steps to the posterior's peak, with the penalty on the whole of w."""
        return self._minimise(penalty, np.eye(len(start)), start)

    def fit_at_omegam(self, penalty: Array, start: Array) -> Array:
        """The peak among the points that share the Omega_m of `start`."""
        return self._minimise(penalty, np.delete(np.eye(len(start)), OMEGAM, axis=1), start)

    def fit_constant(self, free: bool = True) -> Array:
        """The best point with one value of w, which is -1 unless `free`."""
        span = linalg.block_diag(np.ones((len(self.z), int(free))), np.eye(3))
        return self._minimise(np.zeros((0, len(self.z))), span, np.zeros(len(span)))

    def _minimise(self, penalty: Array, span: Array, start: Array) -> Array:
        """The best point that `start` reaches along the columns of `span`, of zeros and ones."""
        root, held = prior_root(penalty), start * ~span.any(axis=1)
        bounds = np.outer([-1, 1], np.full(span.shape[1], np.inf))
        bounds[:, span[OMEGAM] != 0] = self.omegam_bounds[:, None]

        def residuals(x: Array) -> Array:
            point = held + span @ x
            return np.append(self.predict(point) - self.probes.data, root @ point)

        with np.errstate(all="ignore"):  # a trial step may overflow; the solver then shortens it
            result = optimize.least_squares(
                residuals,
                start @ span / span.sum(axis=0),
                lambda x: np.vstack([self.kernel(held + span @ x), root]) @ span,
                bounds,
                max_nfev=300,
            )
        if not result.success:
            raise InputError("The fit of w(z) did not settle. Give --omegam, or larger --weights.")
        return np.asarray(held + span @ result.x)


def prior_root(penalty: Array) -> Array:
    """The penalty, extended to a whole point."""
    return np.asarray(linalg.block_diag(penalty, np.eye(3)))
