"""The ordinary chi^2."""

from cobaya_djs.divergence.statistics import GaussianStatistic

STATISTIC = GaussianStatistic
