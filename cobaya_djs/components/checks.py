"""Mistakes in a run file that Cobaya would let pass, or refuse without naming the mend."""

from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB

from cobaya_djs.components.overlaps import check_cmb_overlaps
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.errors import InputError

_DRAWS = 1000  # from the prior, to see whether CAMB's fluid model would reject any


def _fluid_loses_points(model: Any, theory: Any, takers: list[Any]) -> bool:
    """Whether the prior holds a w(a) that CAMB's PPF model takes and its fluid model does not."""
    camb = theory.camb
    names = {*CPL.defaults, "use_tabulated_w", "wde_a_array", "wde_w_array"}
    if any(names & each.input_params_extra for each in takers):
        return True  # what another theory, such as FreeFormW, will hand over cannot be seen yet
    taken = names.intersection(name for each in takers for name in each.input_params)
    fixed = {name: value for name, value in theory.extra_args.items() if name in names}
    fluid, ppf = camb.dark_energy.DarkEnergyFluid(), camb.dark_energy.DarkEnergyPPF()

    def accepts(dark_energy: Any, values: dict[str, Any]) -> bool:
        try:
            dark_energy.set_params(**values)
        except camb.CAMBError:
            return False
        return True

    rng, count = np.random.default_rng(0), _DRAWS if taken else 1
    for draw in np.reshape([pdf.rvs(count, rng) for pdf in model.prior.pdf], (-1, count)).T:
        inputs = model.parameterization.to_input(draw)
        values = fixed | {name: inputs[name] for name in taken}
        lost = not accepts(fluid, values) and accepts(ppf, values)
        if lost and -np.inf not in model.prior.logps_external(inputs):
            return True
    return False


def _check_fluid(model: Any) -> None:
    for name, host in model.theory.items():
        theory = getattr(host, "wrapper", host)  # the emulator holds a camb of its own
        if not isinstance(theory, CAMB):
            continue
        takers = [
            each
            for key, each in model.theory.items()
            if key in (name, f"{name}.transfers", "camb.transfers")
        ]
        kind = theory.camb.CAMBparams.make_class_named(
            theory.extra_args.get("dark_energy_model") or "fluid"
        )
        is_fluid = isinstance(kind, theory.camb.dark_energy.DarkEnergyFluid)
        if is_fluid and _fluid_loses_points(model, theory, takers):
            raise InputError(
                "CAMB's fluid model silently rejects every point where w(a) dips below -1, and the "
                "prior has such points. Set `dark_energy_model: ppf` in camb's `extra_args`."
            )


def _check_w0(model: Any) -> None:
    parameters = model.parameterization
    takers = {name for name, needs in parameters.input_dependencies.items() if "w0" in needs}
    declared = any(
        "w0" in (getattr(other, "params", None) or ())
        or "w0" in getattr(getattr(other, "family", None), "defaults", ())
        for other in model.components
    )
    if "w0" in parameters.input_params() and not declared and takers <= set(CPL.defaults) - {"w"}:
        raise InputError("CAMB and the emulator call w0 `w`. Rename the parameter `w0` to `w`.")


def check_run(model: Any) -> None:
    check_cmb_overlaps(model.likelihood)
    _check_w0(model)
    _check_fluid(model)
