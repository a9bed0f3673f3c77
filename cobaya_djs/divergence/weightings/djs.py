"""`modes`, under the name that it has for BAO and H(z)."""

from cobaya_djs.divergence.statistics import ModesStatistic

STATISTIC = SCALED = ModesStatistic
