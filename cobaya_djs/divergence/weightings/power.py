"""D_JS between the paper's modal fractions: calibrated, or as published if given a scale."""

from cobaya_djs.divergence.statistics import PowerStatistic, PublishedStatistic

STATISTIC = PowerStatistic
SCALED = PublishedStatistic
