"""What each entry of the estimator's point stands for, and the priors of all but w."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

OMEGAM_RANGE = (0.01, 0.99)  # the prior is cut here, so a flat universe has matter and dark energy
_MAX_OMEGAM_SIGMA = 1.0  # by which the prior is nearly uniform in that range
_MAX_OMK = 0.5  # mean and sigma; LCDM with Omega_m = 0.3 has no big bang below about -1


class Gaussian(NamedTuple):
    """A prior. A `sigma` of 0 fixes its parameter."""

    mean: float
    sigma: float


class Nuisances(NamedTuple):
    """Something for each parameter beside w: its value, its prior, or a derivative by it."""

    omegam: Any
    log_H0: Any  # of km/s/Mpc
    log_rdrag: Any  # of Mpc
    omk: Any


def _gaussian(option: Any, name: str) -> Gaussian:
    try:
        return Gaussian(*np.array(option, dtype=float).reshape(2).tolist())
    except (TypeError, ValueError):
        raise InputError(
            f"`{name}` is {option!r}. Give the (mean, sigma) of its prior; a sigma of 0 fixes it."
        ) from None


def checked_omegam(option: Any) -> Gaussian:
    prior, (low, high) = _gaussian(option, "omegam"), OMEGAM_RANGE
    if not (low < prior.mean < high and 0 <= prior.sigma <= _MAX_OMEGAM_SIGMA):
        raise InputError(
            f"The prior on Omega_m is {prior.mean:g} +- {prior.sigma:g}. Give --omegam a mean "
            f"between {low} and {high}, and a sigma from 0 to {_MAX_OMEGAM_SIGMA:g}."
        )
    return prior


def checked_omk(option: Any) -> Gaussian:
    prior = _gaussian(option, "omk")
    if not (abs(prior.mean) <= _MAX_OMK and 0 <= prior.sigma <= _MAX_OMK):
        raise InputError(
            f"The prior on Omega_k is {prior.mean:g} +- {prior.sigma:g}. Give --omk a mean from "
            f"-{_MAX_OMK} to {_MAX_OMK}, and a sigma from 0 to {_MAX_OMK}."
        )
    return prior


@dataclass(frozen=True)
class Layout:
    """A point holds 1 + w at the nodes, and then (value - mean) / sigma for each of `names`.

    The point of zeros is thus LCDM at the means of the `priors`.
    """

    nodes: int
    priors: Nuisances  # a Gaussian for each

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The nuisances that have an entry, as in stored points: Omega_k only if it is free."""
        return tuple(name for name in Nuisances._fields if name != "omk" or self.priors.omk.sigma)

    @property
    def size(self) -> int:
        return self.nodes + len(self.names)

    @property
    def w(self) -> slice:
        return slice(0, self.nodes)

    @cached_property
    def nuisances(self) -> slice:
        return slice(self.nodes, self.size)

    @property
    def w_today(self) -> int:
        return 0

    def index(self, name: str) -> int:
        return self.nodes + self.names.index(name)

    @cached_property
    def bounds(self) -> Array:
        """The lower and upper limit of each entry, as rows. Only a free Omega_m has any."""
        bounds = np.tile([-np.inf, np.inf], (self.size, 1))
        mean, sigma = self.priors.omegam
        if sigma:
            bounds[self.index("omegam")] = (np.array(OMEGAM_RANGE) - mean) / sigma
        return bounds

    def values(self, point: Array) -> Nuisances:
        """The nuisances of a point, or a column of each for rows of points."""
        entries = point[self.nuisances] if point.ndim == 1 else point.T[self.nuisances, :, None]
        pairs = zip(self.priors, entries, strict=False)  # the last, Omega_k, may have no entry
        varied = [mean + sigma * entry for (mean, sigma), entry in pairs]
        return Nuisances(*varied, *(mean for mean, _ in self.priors[len(varied) :]))

    def sigma(self, name: str, covariance: Array) -> float:
        """The error of a nuisance, from the covariance of points."""
        width = getattr(self.priors, name).sigma
        return float(width and width * covariance.diagonal()[self.index(name)] ** 0.5)

    def by_entry(self, derivatives: Nuisances) -> Array:
        """Columns of derivatives by the nuisances' entries, from those by their values."""
        return np.column_stack(
            [getattr(self.priors, name).sigma * getattr(derivatives, name) for name in self.names]
        )

    def prior_root(self, penalty: Array) -> Array:
        """R with -2 ln p = |R point|^2, from the `penalty` that does the same for 1 + w."""
        return np.asarray(linalg.block_diag(penalty, np.eye(len(self.names))))
