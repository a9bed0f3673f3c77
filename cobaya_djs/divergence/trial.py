"""A user's statistic, tried at start-up on fixed models near the data."""

import inspect
import math

import numpy as np

from cobaya_djs.cosmology.finder import is_shipped, rounded, trying
from cobaya_djs.divergence.statistics import Statistic
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.storage import Array

_SIGMAS = (0.1, 1, 3, 10)  # how far the models lie from the data
_RESIDUALS = "a row of numbers whose squares sum to -2 ln L"


def _check_methods(name: str, statistic: Statistic) -> None:
    """Refuse methods that a run would never call."""
    own = {
        method
        for cls in type(statistic).__mro__
        for method, value in vars(cls).items()
        if inspect.isfunction(value) and not is_shipped(cls) and not method.startswith("_")
    }
    acts = own & {"residuals", "evaluate"}
    idle = own & {"chi2", "shares", "djs"} if acts else own - {"linear", "with_data", "curvature"}
    if idle:
        raise InputError(
            f"No run calls `{min(idle)}` of the statistic {name}. Define `residuals(self, "
            f"staged)`, which returns {_RESIDUALS}. Start a helper's name with an underscore."
        )


def _chi2(name: str, statistic: Statistic, model: Array) -> float:
    try:
        residuals = statistic.residuals(statistic.linear(model.copy()))
        if not isinstance(residuals, np.ndarray) or residuals.ndim != 1:
            raise InputError(
                f"`residuals` of the statistic {name} returns {residuals!r:.40}. Return an array: "
                f"{_RESIDUALS}."
            )
        chi2 = statistic.chi2(model)
    except Excluded:
        return math.inf
    if not np.isclose(chi2, residuals.dot(residuals), equal_nan=True):
        raise InputError(
            f"`evaluate` and `residuals` of the statistic {name} disagree. Define both, or define "
            "only `residuals` in a subclass of GaussianStatistic."
        )
    return chi2


def behaviour(name: str, statistic: Statistic, data: Array, sigma: Array) -> str:
    """Its values as text, for a fingerprint. Raises `InputError` if it is faulty."""
    _check_methods(name, statistic)
    wave = sigma * np.cos(np.arange(len(data)))
    models = [abs(data) + sigma, *(data + size * wave for size in _SIGMAS)]
    mend = "Mend it. A bare Statistic must set `self.data`, and all else it uses, in `__init__`."
    with trying(f"The statistic {name}", mend):
        values = [_chi2(name, statistic, model) for model in models]
    if np.isnan(values).all():
        raise InputError(f"The statistic {name} gives NaN near the data. Mend its `residuals`.")
    return rounded(values)
