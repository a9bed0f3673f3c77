"""What Cobaya's `run` and `post` know of a job, and do not pass on to its components."""

import inspect
import math
from typing import Any

_WALL = 10.0  # in ln posterior, below the best point so far


def caller_variables(module: str) -> dict[str, Any]:
    """The local variables of the innermost running function of a Cobaya module, if any."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return dict(frame.f_locals) if frame else {}


def lower_walls_for_minimize(model: Any) -> None:
    """Under `--minimize` alone, give excluded points a poor value in place of -1e308.

    With the CMB alone the best w0-wa point lies against the cut at H0 = 100. Cobaya's
    minimiser fits quadratics across such a cut, and fails on numbers that large.
    """
    if caller_variables("cobaya.run").get("which_sampler") != "minimize" or "logpost" in vars(
        model
    ):
        return
    exact, best = model.logpost, -math.inf

    def logpost(point: Any, **options: Any) -> float:
        nonlocal best
        value: float = exact(point, **options)
        if value < -1e300:
            return value if best == -math.inf else best - _WALL
        best = max(best, value)
        return value

    model.logpost = logpost
