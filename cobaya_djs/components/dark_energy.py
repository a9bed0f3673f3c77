"""Theories that hand a family of w(a) to camb or the emulator, as a table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cobaya_djs.components.base import Component
from cobaya_djs.components.theory_inputs import varies
from cobaya_djs.cosmology.dark_energy import Family, Sum, named_family
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.tables import CambTable
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.reconstruction.prior import MAX_MODES, SmoothModes, checked_conditions, mode_names
from cobaya_djs.storage import Array

_NODES = [1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.02, *np.geomspace(0.04, 0.95, 48).round(3).tolist()]
_NODES += [0.98, 0.995, 1.0]
_OWN_W = "".join(f"    {name}: {value:g}\n" for name, value in CPL.defaults.items())
_MEND = (
    "Give camb or the emulator:\n  requires: [wde_w_array]\n  extra_args:\n"
    f"    dark_energy_model: ppf\n{_OWN_W}    use_tabulated_w: true\n    wde_a_array: {_NODES}"
)
_FOLLOWED = 0.1  # of the largest change in w, by which the table may miss it


def settle_conditions(component: Any, model: Any) -> None:
    """Settle `orthogonal_to`: by default, dw leaves to w0-wa what the run varies of it."""
    option = component.orthogonal_to
    if option is None:
        option = [name for name in CPL.defaults if varies(model, name)]
    component.settle("orthogonal_to", checked_conditions(option))


class TableOfW(Component):
    """A subclass says which family its options name."""

    family: Family

    @classmethod
    def family_of(cls, options: Mapping[str, Any]) -> Family:
        raise NotImplementedError

    def set_up(self) -> None:
        self.family = self.family_of(vars(self))

    def get_can_support_params(self) -> list[str]:
        return [*super().get_can_support_params(), *self.family.defaults]

    def get_can_provide_params(self) -> list[str]:
        return ["wde_w_array"]

    def connect(self, model: Any) -> None:
        takers = [t for t in model.theory.values() if "wde_w_array" in t.input_params_extra]
        tables = (getattr(theory, "extra_args", None) or {} for theory in model.theory.values())
        nodes = next((t.get("wde_a_array") for t in tables if t.get("use_tabulated_w")), None)
        if not takers or nodes is None:
            raise InputError(f"No theory takes the table of w(a). {_MEND}")
        # Cobaya gives a parameter to every theory that knows it, unless `extra_args` fixes it.
        for theory in (theory for theory in takers if not isinstance(theory, Component)):
            if shared := [name for name in CPL.defaults if name in theory.input_params]:
                raise InputError(
                    f"camb would take {' and '.join(shared)} beside the table. {_MEND}"
                )
        for name, default in self.family.defaults.items():
            if default is None and name not in self.input_params:
                raise InputError(f"This family of w(a) needs `{name}`. Add it to `params`.")
        self._one_plus_w = self.family.at(np.asarray(nodes, dtype=float)).one_plus_w
        self._check_nodes(CambTable(nodes), model)

    def _trial_coefficients(self, model: Any) -> list[Array]:
        """Members of the family that the table must follow: some draws from the prior."""
        rng, trials = np.random.default_rng(0), []
        for _ in range(20):
            draw = np.array([pdf.rvs(random_state=rng) for pdf in model.prior.pdf])
            with suppress(Excluded):
                trials.append(self.family.coefficients(model.parameterization.to_input(draw)))
        return trials

    def _check_nodes(self, table: CambTable, model: Any) -> None:
        between = np.geomspace(1e-3, 1, 500)
        exact, as_read = self.family.at(between).one_plus_w, table.basis(between)
        for coefficients in self._trial_coefficients(model):
            error = abs(as_read @ self._one_plus_w(coefficients) - exact(coefficients))
            if not error.max() <= _FOLLOWED * abs(exact(coefficients)).max() + 1e-9:
                raise InputError(f"`wde_a_array` has too few nodes to follow w(a). {_MEND}")

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **point: float) -> bool:
        try:
            table = self._one_plus_w(self.family.coefficients(point)) - 1
        except Excluded:
            return False
        state["table"] = tuple(table.tolist())  # Cobaya's cache cannot compare arrays
        return True

    def get_param(self, name: str) -> Any:
        return self.current_state["table"]


class DarkEnergy(TableOfW):
    """A named family of w(a), as a table for camb or the emulator."""

    @classmethod
    def family_of(cls, options: Mapping[str, Any]) -> Family:
        return named_family(options["model"])


class FreeFormW(TableOfW):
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

    @classmethod
    def family_of(cls, options: Mapping[str, Any]) -> Family:
        conditions = checked_conditions(options["orthogonal_to"] or [])
        return Sum(CPL, SmoothModes(options["weights"], options["modes"], conditions))

    def connect(self, model: Any) -> None:
        settle_conditions(self, model)
        self.family = self.family_of(vars(self))
        super().connect(model)

    def _trial_coefficients(self, model: Any) -> list[Array]:
        return list(np.eye(len(self.family.defaults)))  # each mode alone, however faint
