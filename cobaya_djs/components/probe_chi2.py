"""A chi2 for each probe of one likelihood, under the names of Cobaya's sums by type.

A likelihood of one probe simply has that type. One of several parts derives a column for each, such
as `chi2_union3`, and `chi2__SN` is a copy of that. A `type` that is given turns both off.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from cobaya.conventions import get_chi2_label, get_chi2_name
from cobaya.tools import str_to_list

from cobaya_djs.data.catalogue import shipped_sets
from cobaya_djs.data.files import is_given, is_path
from cobaya_djs.storage import Array

TYPES = {"supernovae": "SN", "bao": "BAO", "hubble": "Hz"}
DEPARTURE = "dw"  # the type of what the probes leave of a free-form likelihood


def parts_of(options: Mapping[str, Any]) -> dict[str, str]:
    """The type of each part, with the name of its data: a shipped set's, or else the option's."""
    parts = {}
    for probe, kind in TYPES.items():
        if is_given(source := options.get(probe)):
            name = str(source).lower() if is_path(source) else ""
            parts[kind] = name if name in {s.name for s in shipped_sets([probe])} else probe
    return parts | ({DEPARTURE: DEPARTURE} if options.get("free_form") else {})


def with_columns(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A likelihood's defaults, with the type or the derived parameters for its parts."""
    parts, params = parts_of({**defaults, **given}), {}
    if "type" in given or not parts:
        return dict(defaults)
    if len(parts) == 1:
        return {**defaults, "type": [*str_to_list(defaults["type"]), *parts]}
    for kind, name in parts.items():
        column = own_column(name)
        label = r"\chi^2_{\delta w}" if kind == DEPARTURE else get_chi2_label(name)
        params[column] = {"derived": True, "latex": label}
        params[get_chi2_name(kind)] = {
            "derived": f"lambda {column}: {column}",
            "latex": get_chi2_label(kind),
        }
    return {**defaults, "params": params}


def own_column(name: str) -> str:
    return f"chi2_{name}"


class Split:
    """Fills the columns of `parts`. `rows` gives the probe of each whitened residual."""

    def __init__(self, parts: Mapping[str, str], rows: list[str]) -> None:
        probes = [kind for kind in parts if kind != DEPARTURE]
        self._members = np.array([[TYPES[row] == kind for row in rows] for kind in probes], float)
        self._members = self._members.reshape(len(probes), len(rows))
        self._columns = [own_column(parts[kind]) for kind in probes]
        self._has_floor = TYPES["supernovae"] in parts  # which then come first
        self._has_rest = DEPARTURE in parts

    def fill(
        self, derived: dict[str, float], misfit: Array, floor: float = 0, total: float = 0
    ) -> None:
        """`floor` is the supernovae's constant term, and `total` is -2 ln L."""
        values = self._members.dot(misfit * misfit).tolist()
        if self._has_floor:
            values[0] += floor
        derived.update(zip(self._columns, values, strict=True))
        if self._has_rest:
            derived[own_column(DEPARTURE)] = total - sum(values)
