"""Mistakes in a run file that Cobaya would let pass, or refuse without naming the mend."""

from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB

from cobaya_djs.components.overlaps import check_cmb_overlaps
from cobaya_djs.components.peers import peers
from cobaya_djs.errors import InputError

_DRAWS = 300  # from the prior, to see what a function of the parameters does


def parameter_range(model: Any, name: str, default: float) -> tuple[float, float]:
    """The range of a theory's input, under any of its names and wherever the run sets it.

    It is unbounded if the input is a function of others, or comes from another component.
    """
    theories = list(model.theory.values())
    renames = [pair for theory in theories for pair in getattr(theory, "renames", {}).items()]
    names = [name, *(alias for alias, original in renames if original == name)]
    sampled = list(model.parameterization.sampled_params())
    for each in names:
        if each in sampled:
            low, high = model.prior.bounds()[sampled.index(each)]
            return float(low), float(high)
        if each in model.parameterization.constant_params():
            default = model.parameterization.constant_params()[each]
        elif each in model.parameterization.input_params():
            return -np.inf, np.inf
        for theory in theories:
            if each in theory.input_params_extra:
                return -np.inf, np.inf
            default = (getattr(theory, "extra_args", None) or {}).get(each, default)
    return float(default), float(default)


def _may_cross(model: Any, camb: Any) -> bool:
    """Whether the prior holds a w(a) that CAMB's fluid model rejects."""
    if not camb.extra_args.get("use_tabulated_w"):
        w, wa = parameter_range(model, "w", -1), parameter_range(model, "wa", 0)
        return any(wa) and w[0] + min(wa[0], 0) < -1
    draws = model.prior.sample(_DRAWS, ignore_external=True, random_state=np.random.default_rng(0))
    for draw in draws if model.prior.d() else [[]]:
        given = camb.extra_args | model.parameterization.to_input(draw)
        # A table from another theory, such as FreeFormW, cannot be seen before the run.
        if "wde_w_array" not in given or min(given["wde_w_array"]) < -1 < max(given["wde_w_array"]):
            return True
    return False


def _check_fluid(model: Any) -> None:
    for theory in model.theory.values():
        if not isinstance(theory, CAMB):
            continue
        kind = theory.camb.CAMBparams.make_class_named(
            theory.extra_args.get("dark_energy_model") or "fluid"
        )
        if isinstance(kind, theory.camb.dark_energy.DarkEnergyFluid) and _may_cross(model, theory):
            raise InputError(
                "CAMB's fluid model silently rejects every point where w(a) dips below -1, and the "
                "prior has such points. Set `dark_energy_model: ppf` in camb's `extra_args`."
            )


def _check_w0(model: Any) -> None:
    takers = [
        name for name, needs in model.parameterization.input_dependencies.items() if "w0" in needs
    ]
    declared = any("w0" in (getattr(other, "params", None) or ()) for other in model.components)
    if "w0" in model.parameterization.input_params() and not declared and set(takers) <= {"wa"}:
        raise InputError("CAMB and the emulator call w0 `w`. Rename the parameter `w0` to `w`.")


def check_run(model: Any) -> None:
    check_cmb_overlaps(peers(model))
    _check_w0(model)
    _check_fluid(model)
