"""Theories that hand a family of w(a) to camb or the emulator, as a table."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from cobaya_djs.components.base import Component
from cobaya_djs.components.theory_inputs import varies
from cobaya_djs.cosmology.dark_energy import Family, Sum
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.finder import is_shipped, trying
from cobaya_djs.cosmology.named_families import family_fingerprint, named_family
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
_BETWEEN = np.geomspace(1e-3, 1, 500)  # where it is checked
_ARRAYS = (
    "`a` is an array: use NumPy's functions, and `np.where` for `if`. `w` must return an array of "
    "that shape, and `basis` one with a column for each parameter."
)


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

    def initialize_with_params(self) -> None:
        """Runs before Cobaya refuses a theory without parameters, which names no mend."""
        defaults = self.family.defaults
        with self.reporting():
            for name, default in defaults.items():
                if default is None and name not in self.input_params:
                    raise InputError(f"This family of w(a) needs `{name}`. Add it to `params`.")
            if not self.input_params and not self.get_requirements():
                raise InputError(
                    "Cobaya needs one of this family's parameters in `params`, if only with a "
                    f"fixed value. Add {' or '.join(defaults) or 'one, here and in `defaults`'}."
                )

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
        own = set(self.family.defaults) - {*CPL.defaults, "w0"}
        taken = (theory.get_attr_list_with_helpers("input_params") for theory in takers)
        for name in own.intersection(chain(*taken)):
            raise InputError(
                f"`{name}` is a parameter of both the family of w(a) and the cosmology. Rename the "
                f"family's. If they are meant to be one, define it as `lambda {name}: {name}`."
            )
        with trying("The family of w(a)", _ARRAYS):
            self._one_plus_w = self.family.at(np.asarray(nodes, dtype=float)).one_plus_w
            self._check_nodes(np.asarray(nodes, dtype=float), model)

    def _trial_coefficients(self, model: Any) -> dict[str, Array]:
        """Members of the family that the table must follow, by name: some draws from the prior."""
        rng, trials = np.random.default_rng(0), {}
        for _ in range(20):
            draw = np.array([pdf.rvs(random_state=rng) for pdf in model.prior.pdf])
            point = model.parameterization.to_input(draw)
            values = (f"{n} = {point.get(n, v):.4g}" for n, v in self.family.defaults.items())
            with suppress(Excluded):
                trials[", ".join(values)] = self.family.coefficients(point)
        return trials

    def _check_nodes(self, nodes: Array, model: Any) -> None:
        as_read, between = CambTable(nodes).basis(_BETWEEN), self.family.at(_BETWEEN).one_plus_w
        for member, coefficients in self._trial_coefficients(model).items():
            table, exact = self._one_plus_w(coefficients), between(coefficients)
            values = np.append(table, exact)
            for a in np.append(nodes, _BETWEEN)[~np.isfinite(values) | np.iscomplex(values)]:
                raise InputError(
                    f"w(a) is not a finite real number at a = {a:.3g}, for {member}. Mend the "
                    "family, or narrow the prior."
                )
            error = abs(as_read @ table - exact)
            if error.max() > _FOLLOWED * abs(exact).max() + 1e-9:
                raise InputError(
                    f"`wde_a_array` has too few nodes to follow w(a) for {member}: it is off by "
                    f"{error.max():.2g} at a = {_BETWEEN[error.argmax()]:.3g}. w must be "
                    "continuous, so smooth any jump. If it is only steep, add nodes about there, "
                    f"or narrow the prior. {_MEND if len(nodes) < len(_NODES) else ''}".strip()
                )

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
        """Refuses one that differs from the `version` in a run's record."""
        family = named_family(options["model"])
        recorded = str(options.get("version") or "").partition("+h")[2]
        if recorded and recorded != cls._fingerprint_of(family):
            raise InputError(
                f"The formula or the defaults of the family {options['model']} have changed since "
                "this run began. Restore them, or start the run anew with --force. To accept the "
                "change, delete the `version` lines of the run's .updated.yaml."
            )
        return family

    @staticmethod
    def _fingerprint_of(family: Family) -> str:
        return "0" if is_shipped(type(family)) else family_fingerprint(family)

    def fingerprint(self) -> str:
        return self._fingerprint_of(self.family)

    @classmethod
    def get_desc(cls, info: Mapping[str, Any] | None = None) -> str:
        name = str({**cls.get_defaults(), **(info or {})}["model"])
        cited = r" \cite{Chevallier:2000qy,Linder:2002et}" if name.lower() == "cpl" else ""
        return f"The family of w(a) {name}{cited}, as a table for camb or the emulator."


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

    def _trial_coefficients(self, model: Any) -> dict[str, Array]:
        names = [f"{name} alone" for name in self.family.defaults]  # however faint the mode
        return dict(zip(names, np.eye(len(names)), strict=True))
