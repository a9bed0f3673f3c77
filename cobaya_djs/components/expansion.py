"""The likelihood of BAO and H(z), with chi^2 or D_JS as its statistic."""

from typing import Any

import numpy as np

from cobaya_djs.components.comparison import Comparison, Mock
from cobaya_djs.components.distances import DistanceLikelihood
from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.divergence.statistics import GaussianStatistic, ModesStatistic
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

_STATISTICS = {"chi2": GaussianStatistic, "djs": ModesStatistic}


class Expansion(DistanceLikelihood):
    """BAO and H(z) measurements, compared with the theory by chi^2 or by D_JS.

    Cite the data that you use too.
    """

    def set_up(self) -> None:
        if str(self.statistic) not in _STATISTICS:
            raise InputError(f"`statistic` is {self.statistic!r}. Choose chi2 or djs.")
        _, data = self._load()
        if data is None:
            raise InputError("There are no data. Name `bao` or `hubble`, as in `bao: desi_dr2`.")
        self._data, self.sets = data, [data]
        self._statistic = _STATISTICS[self.statistic](data.values, data.covariance)
        self._uses_rdrag = bool(data.powers[2].any())

    def get_requirements(self) -> dict[str, Any]:
        at = {"z": self._data.z}
        rdrag = {"rdrag": None} if self._uses_rdrag else {}
        return {"angular_diameter_distance": at, "Hubble": at, **rdrag}

    def _prediction(self) -> Array:
        z, provider = self._data.z, self.provider
        return self._data.predict(
            (1 + z) * provider.get_angular_diameter_distance(z),
            C_KM_S / provider.get_Hubble(z),
            provider.get_param("rdrag") if self._uses_rdrag else 1.0,
        )

    def logp(self, **_: Any) -> float:
        chi2 = self._statistic.evaluate(self._statistic.linear(self._prediction()))[0]
        return -chi2 / 2 if chi2 < np.inf else -np.inf

    def residuals(self) -> Array:
        """A vector whose squares sum to -2 ln L at the theory's current point."""
        return self._statistic.residuals(self._statistic.linear(self._prediction()))

    def mock(self, rng: np.random.Generator) -> Mock:
        """This likelihood for other data: the theory's current prediction plus noise."""
        noise = self._data.covariance.colour(rng.standard_normal(len(self._data.z)))
        statistic = self._statistic.with_data(self._prediction() + noise)
        return Comparison(statistic, lambda: statistic.linear(self._prediction()))
