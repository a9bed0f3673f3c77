"""A theory that samples the smoothness prior's modes and hands on a table of w(a)."""

from typing import Any

import numpy as np

from cobaya_djs.components.base import Component
from cobaya_djs.components.checks import parameter_range
from cobaya_djs.cosmology.dark_energy import CPL, CambTable
from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction.prior import MAX_MODES, Modes

CPL_DEFAULTS = {"w": -1.0, "wa": 0.0}
_NODES = [1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.02, *np.geomspace(0.04, 0.95, 48).round(3).tolist()]
_NODES += [0.98, 0.995, 1.0]


def mode_names(count: int) -> list[str]:
    return [f"dw_{index + 1}" for index in range(count)]


def varied(model: Any) -> list[bool]:
    """Whether a run varies w, and whether it varies wa."""
    ranges = (parameter_range(model, *item) for item in CPL_DEFAULTS.items())
    return [low < high for low, high in ranges]


class FreeFormW(Component):
    """w(a) = w + wa (1 - a) + dw(a), as a table for camb or the emulator.

    dw is a sum of the leading modes of the smoothness prior of Saini 2003, whose amplitudes
    dw_1, dw_2, ... are sampled under unit normal priors.
    """

    @classmethod
    def get_modified_defaults(cls, defaults: Any, input_options: Any = None) -> Any:
        count = (input_options or {}).get("modes", defaults["modes"])
        names = mode_names(count if count in range(MAX_MODES + 1) and type(count) is int else 0)
        defaults["params"] = {
            name: {
                "prior": {"dist": "norm", "loc": 0, "scale": 1},
                "ref": {"dist": "norm", "loc": 0, "scale": 0.1},
                "proposal": 0.5,
                "latex": rf"\delta w_{{{index + 1}}}",
            }
            for index, name in enumerate(names)
        }
        return defaults

    def set_up(self) -> None:
        Modes(self.weights, self.modes, False, False)  # refuses bad options before anything else
        self._names = mode_names(self.modes)

    def get_can_support_params(self) -> list[str]:
        return [*super().get_can_support_params(), *CPL_DEFAULTS]

    def get_can_provide_params(self) -> list[str]:
        return ["wde_w_array"]

    def connect(self, model: Any) -> None:
        takers = [t for t in model.theory.values() if "wde_w_array" in t.input_params_extra]
        tables = (getattr(theory, "extra_args", None) or {} for theory in model.theory.values())
        nodes = next((t.get("wde_a_array") for t in tables if t.get("use_tabulated_w")), None)
        mend = (
            "Give camb or the emulator:\n  requires: [wde_w_array]\n  extra_args:\n"
            f"    dark_energy_model: ppf\n    use_tabulated_w: true\n    wde_a_array: {_NODES}"
        )
        if not takers or nodes is None:
            raise InputError(f"No theory takes the table of w(a). {mend}")
        families = CPL(), Modes(self.weights, self.modes, *varied(model)).family
        between = np.geomspace(1e-3, 1, 500)
        self._table, exact = (
            np.hstack([family.basis(a) for family in families])
            for a in (np.asarray(nodes, dtype=float), between)
        )
        error = np.abs(CambTable(nodes).basis(between) @ self._table - exact).max(axis=0)
        if np.any(error > 0.1 * np.abs(exact).max(axis=0)):
            raise InputError(f"`wde_a_array` has too few nodes to follow the modes. {mend}")
        # Cobaya gives w and wa to every theory that knows them, and CAMB refuses them
        # beside a table.
        for theory in model.theory.values():
            if theory is not self and set(CPL_DEFAULTS) & set(theory.get_can_support_params()):
                theory.input_params = [p for p in theory.input_params if p not in CPL_DEFAULTS]

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **point: float) -> bool:
        w, wa = (point.get(*item) for item in CPL_DEFAULTS.items())
        table = self._table.dot([1 + w, wa, *(point[name] for name in self._names)]) - 1
        state["table"] = tuple(table.tolist())  # Cobaya's cache cannot compare arrays
        return w + wa <= 0  # CAMB's own condition, which it does not apply to tables

    def get_param(self, name: str) -> Any:
        return self.current_state["table"]
