"""Mistakes in a run file that Cobaya would let pass, or refuse without naming the mend."""

from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB

from cobaya_djs.errors import InputError


def parameter_range(model: Any, name: str, default: float) -> tuple[float, float]:
    """The prior range of an input parameter; unbounded if it is a function of others."""
    sampled = list(model.parameterization.sampled_params())
    if name in sampled:
        low, high = model.prior.bounds()[sampled.index(name)]
        return float(low), float(high)
    if name not in model.parameterization.input_params():
        return default, default
    value = model.parameterization.constant_params().get(name)
    return (-np.inf, np.inf) if value is None else (float(value), float(value))


def check_run(model: Any) -> None:
    inputs = model.parameterization.input_params()
    if "w0" in inputs and "w0" not in set().union(
        *model.parameterization.input_dependencies.values(),
        *(other.params for other in model.components if getattr(other, "params", None)),
    ):
        raise InputError("CAMB and the emulator call w0 `w`. Rename the parameter `w0` to `w`.")
    for theory in model.theory.values():
        if not isinstance(theory, CAMB):
            continue
        if str(theory.extra_args.get("dark_energy_model", "fluid")).lower() != "fluid":
            continue
        w = parameter_range(model, "w", theory.extra_args.get("w", -1))
        wa = parameter_range(model, "wa", theory.extra_args.get("wa", 0))
        if any(wa) and w[0] + min(wa[0], 0) < -1:
            raise InputError(
                "CAMB's fluid model silently rejects every point where w(a) < -1, and the prior "
                "has such points. Set `dark_energy_model: ppf` in camb's `extra_args`."
            )
