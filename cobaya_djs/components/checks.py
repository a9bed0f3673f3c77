"""Mistakes in a run file that Cobaya would let pass, or refuse without naming the mend."""

from itertools import combinations, product
from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB

from cobaya_djs.components.peers import peers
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


def _multipoles(likelihood: Any) -> dict[tuple[str, str], tuple[float, float]]:
    """For each sky and spectrum, the range of l that a likelihood uses."""
    if hasattr(likelihood, "multipoles"):
        return dict(likelihood.multipoles())
    family = " ".join(
        f"{cls.__module__}.{cls.__name__}" for cls in type(likelihood).__mro__
    ).lower()
    if "planck" not in family:
        return {}
    if "lensing" in family:
        return {("Planck", "pp"): (2, np.inf)}
    if hasattr(likelihood, "used_bins"):  # plik_lite, whose bands may have been cut
        centres = zip(
            ("tt", "te", "ee"), (likelihood.lav[b] for b in likelihood.used_bins), strict=True
        )
        return {("Planck", name): (ell.min(), ell.max()) for name, ell in centres if len(ell)}
    requested = dict(likelihood.get_requirements()).get("Cl", {})
    return {("Planck", n.lower()): (2 if top < 30 else 30, top) for n, top in requested.items()}


def _check_double_counting(likelihoods: dict[str, Any]) -> None:
    used = {name: _multipoles(likelihood) for name, likelihood in likelihoods.items()}
    for first, second in combinations(used, 2):
        ours = any(hasattr(likelihoods[name], "multipoles") for name in (first, second))
        pairs = product(used[first].items(), used[second].items())
        for ((sky, one), (a, b)), ((other_sky, two), (c, d)) in sorted(
            pairs, key=lambda p: p[0][0] != p[1][0]
        ):
            low, high = max(a, c), min(b, d)
            # The spectra of one sky are correlated, but for the lowest multipoles and lensing.
            correlated = ours and high >= 30 and "pp" not in (one, two)
            if sky == other_sky and low <= high and (one == two or correlated):
                spectra = " and ".join(dict.fromkeys((one.upper(), two.upper())))
                raise InputError(
                    f"{first} and {second} use {sky} {spectra} at l = {low:g} to {high:g}, which "
                    "counts one sky twice. Remove one, or part them with `lmin` and `lmax`."
                )


def check_run(model: Any) -> None:
    _check_double_counting(peers(model))
    takers = [
        name for name, needs in model.parameterization.input_dependencies.items() if "w0" in needs
    ]
    declared = any("w0" in (getattr(other, "params", None) or ()) for other in model.components)
    if "w0" in model.parameterization.input_params() and not declared and set(takers) <= {"wa"}:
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
