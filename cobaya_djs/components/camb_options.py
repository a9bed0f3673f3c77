"""Which of CAMB's parameters and settings the emulator was trained for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cobaya_djs.cosmology.background import T_CMB
from cobaya_djs.cosmology.boltzmann import SETTINGS
from cobaya_djs.errors import InputError

ANGLES = ("H0", "thetastar", "cosmomc_theta")
INPUTS = ("ombh2", "omch2", "tau", "As", "ns", "w", "wa", "mnu", "wde_w_array", *ANGLES)
# Each with the value at which it was held in training, if that is a number.
UNTRAINED = {
    **{"nnu": SETTINGS["nnu"], "omk": 0, "Alens": 1, "TCMB": T_CMB, "cs2": 1, "meffsterile": 0},
    **{"nrun": 0, "nrunrun": 0, "r": 0, "nt": None, "YHe": None, "zrei": None, "sigma8": None},
}
_OPTIONS = ("theta_H0_range", "use_tabulated_w", "wde_a_array")
_MEND = "Remove it, or replace `cobaya_djs.Emulator:` by `camb:`."


def split_extra_args(extra_args: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """What `extra_args` adds to every point. A setting that was not trained is refused."""
    trained: dict[str, Any] = {**UNTRAINED, **settings}
    fixed = {name: extra_args[name] for name in (*INPUTS, *_OPTIONS) if name in extra_args}
    for name, value in extra_args.items():
        plain = value.lower().removeprefix("darkenergy") if isinstance(value, str) else value
        if name not in fixed and not np.array_equal(plain, trained.get(name, np.nan)):
            only = "" if trained.get(name) is None else f", only for {trained[name]}"
            raise InputError(f"The emulator was not trained for `{name}: {value}`{only}. {_MEND}")
    if bool(fixed.get("use_tabulated_w")) != ("wde_a_array" in fixed):
        raise InputError("A table of w(a) needs both `use_tabulated_w: true` and `wde_a_array`.")
    span = fixed.get("theta_H0_range", (0, 1))
    if np.shape(span) != (2,) or not span[0] < span[1]:
        raise InputError("`theta_H0_range` needs two rising values, like [40, 100].")
    return fixed


def check_inputs(given: Sequence[str], constants: Mapping[str, Any], perturbations: bool) -> None:
    """Refuse parameters that were not trained, and sets that do not fix one cosmology."""
    for name in given:
        if name in UNTRAINED and constants.get(name, np.nan) != UNTRAINED[name]:
            raise InputError(f"The emulator was not trained for the parameter `{name}`. {_MEND}")
        if given.count(name) > 1:
            raise InputError(f"`{name}` is given twice. Keep it in `params` alone.")
    if sum(name in given for name in ANGLES) != 1:
        raise InputError("Give exactly one of `H0`, `thetastar` and `cosmomc_theta`.")
    tabulated = "wde_a_array" in given
    needed = ["ombh2", "omch2", *["tau", "As", "ns"] * perturbations, *["wde_w_array"] * tabulated]
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"The emulator needs {', '.join(missing)}. Add to `params`.")
    if tabulated and ("w" in given or "wa" in given):
        raise InputError(
            "A table of w(a) takes the place of `w` and `wa`. Remove them, or list "
            "`cobaya_djs.FreeFormW` before the emulator."
        )
    if "wde_w_array" in given and not tabulated:
        raise InputError("`wde_w_array` needs `use_tabulated_w` and `wde_a_array` in `extra_args`.")
