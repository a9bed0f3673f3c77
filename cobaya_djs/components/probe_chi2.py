"""A chi2 for each probe of one likelihood, under the names of Cobaya's sums by type.

A likelihood of one probe simply has that type. One of several parts gives each part's chi2 twice:
to the sum, as `chi2__SN`, and to a column of its own, as `chi2_union3`. Only the second outlives
`post`, which makes every sum anew from whole likelihoods.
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


def with_columns(
    defaults: Mapping[str, Any], given: Mapping[str, Any], parts: Mapping[str, str]
) -> dict[str, Any]:
    """A likelihood's defaults, with the type or the derived parameters for these parts."""
    if len(parts) == 1 and "type" not in given:
        return {**defaults, "type": [*str_to_list(defaults["type"]), *parts]}
    params = {}
    for kind, name in own_parts(parts, given.get("type")).items():
        params[get_chi2_name(kind)] = {"derived": True, "latex": get_chi2_label(kind)}
        params[own_column(name)] = {"derived": True, "latex": get_chi2_label(name)}
    return {**defaults, "params": params} if params else dict(defaults)


def own_parts(parts: Mapping[str, str], types: Any) -> dict[str, str]:
    """Those that Cobaya does not sum, as it does the whole likelihood for each of its `types`."""
    return {kind: name for kind, name in parts.items() if kind not in str_to_list(types or [])}


def own_column(name: str) -> str:
    return f"chi2_{name}"


class Split:
    """Fills the columns of `parts`. `rows` gives the probe of each whitened residual."""

    def __init__(self, parts: Mapping[str, str], rows: list[str]) -> None:
        probes = [kind for kind in parts if kind != DEPARTURE]
        self._members = np.array([[TYPES[row] == kind for row in rows] for kind in probes], float)
        self._members = self._members.reshape(len(probes), len(rows))
        self._columns = [(get_chi2_name(kind), own_column(parts[kind])) for kind in probes]
        self._has_floor = TYPES["supernovae"] in parts  # which then come first
        self._has_rest = DEPARTURE in parts
        self._rest = get_chi2_name(DEPARTURE), own_column(DEPARTURE)

    def fill(
        self, derived: dict[str, float], misfit: Array, floor: float = 0, total: float = 0
    ) -> None:
        """`floor` is the supernovae's constant term, and `total` is -2 ln L."""
        values = self._members.dot(misfit * misfit).tolist()
        if self._has_floor:
            values[0] += floor
        for (summed, own), value in zip(self._columns, values):  # noqa: B905, for speed
            derived[summed] = derived[own] = value
        if self._has_rest:
            summed, own = self._rest
            derived[summed] = derived[own] = total - sum(values)
