"""Which of CAMB's parameters and settings the emulator was trained for."""

import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np

from cobaya_djs.cosmology.background import T_CMB
from cobaya_djs.cosmology.boltzmann import SETTINGS
from cobaya_djs.errors import InputError

ANGLES = ("H0", "thetastar", "cosmomc_theta")
SCALARS = ("ombh2", "omch2", "tau", "As", "ns", "w", "wa", "mnu", *ANGLES)
INPUTS = (*SCALARS, "wde_w_array")
# The rest of what Cobaya's camb takes as a parameter, with its value in training if it had one.
UNTRAINED = {
    **{"nnu": SETTINGS["nnu"], "omk": 0, "Alens": 1, "TCMB": T_CMB, "cs2": 1, "meffsterile": 0},
    **{"nrun": 0, "nrunrun": 0, "r": 0, "ntrun": 0, "pivot_scalar": 0.05, "pivot_tensor": 0.05},
    **dict.fromkeys(["nt", "YHe", "zrei", "deltazrei", "max_zrei", "sigma8", "wde_a_array"]),
    **dict.fromkeys(["omnuh2", "omnuh2_active", "HMCode_A_baryon", "HMCode_eta_baryon"]),
    **dict.fromkeys(["HMCode_logT_AGN", "HMCode_wiggle_max_fnu"]),
}
# Cobaya's other names for CAMB's parameters.
RENAMES = {
    "omegabh2": "ombh2",
    "omegach2": "omch2",
    "omegak": "omk",
    "yhe": "YHe",
    "yheused": "YHe",
}
VARIES = object()  # stands for the value of a parameter that is not fixed


def check_names(given: Mapping[str, Any], table: bool, perturbations: bool, where: str) -> None:
    """Refuse sets of inputs that do not fix exactly one cosmology."""
    if sum(name in given for name in ANGLES) != 1:
        raise InputError("Give exactly one of `H0`, `thetastar` and `cosmomc_theta`.")
    needed = ["ombh2", "omch2", *["tau", "As", "ns"] * perturbations, *["wde_w_array"] * table]
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"The emulator needs {', '.join(missing)}. Add to {where}.")
    if table and (given.get("w", -1), given.get("wa", 0)) != (-1, 0):
        raise InputError(
            "A table of w(a) takes the place of `w` and `wa`. Remove them, or in a run list "
            "`cobaya_djs.FreeFormW` before the emulator."
        )
    if "wde_w_array" in given and not table:
        raise InputError(
            "`wde_w_array` needs its scale factors: `use_tabulated_w` and `wde_a_array` in "
            "`extra_args`, or `table_a` for a `Surrogate`."
        )


def check_value(name: str, value: Any, settings: Mapping[str, Any]) -> None:
    """Refuse an input that is not a number, or anything else that is not as it was in training."""
    if name in SCALARS:
        if value is not VARIES and not is_number(value):
            raise InputError(f"`{name}` must be a finite number, not {value!r}.")
        return
    trained = {**UNTRAINED, **settings}
    plain = value.lower().removeprefix("darkenergy") if isinstance(value, str) else value
    if name in INPUTS or (trained.get(name) is not None and np.array_equal(plain, trained[name])):
        return
    what = f"the parameter `{name}`" if value is VARIES else f"`{name}: {value}`"
    only = "" if trained.get(name) is None else f", only for {trained[name]}"
    similar = [] if name in trained else get_close_matches(name, INPUTS, 1)
    hint = "".join(f" Did you mean `{each}`?" for each in similar)
    raise InputError(
        f"The emulator was not trained for {what}{only}.{hint} Remove it, or use CAMB itself "
        "(in a run, replace `cobaya_djs.Emulator:` by `camb:`)."
    )


def is_number(value: Any) -> bool:
    value = value.item() if getattr(value, "shape", None) == () else value
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def renamed(pairs: Iterable[tuple[str, Any]], renames: Mapping[str, str]) -> dict[str, Any]:
    """Values under CAMB's own names, each of which may be given once."""
    values = {}
    for alias, value in pairs:
        if (name := renames.get(alias, alias)) in values:
            raise InputError(f"`{name}` is given twice. Keep one.")
        values[name] = value
    return values


def numbers(name: str, values: Any) -> tuple[float, ...]:
    """An option that is a list of numbers."""
    listed = isinstance(values, list | tuple) or np.ndim(values) == 1
    if not listed or not all(map(is_number, values)):
        raise InputError(f"`{name}` must be a list of finite numbers, not {values!r}.")
    return tuple(map(float, values))
