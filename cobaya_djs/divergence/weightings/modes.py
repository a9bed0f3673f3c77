"""D_JS between counts of modes, which loses no precision."""

from cobaya_djs.divergence.statistics import ModesStatistic

STATISTIC = SCALED = ModesStatistic
