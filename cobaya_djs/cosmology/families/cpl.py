"""w(a) = w + wa (1 - a), of Chevallier & Polarski 2001 and Linder 2003, as CAMB takes it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cobaya_djs.cosmology.dark_energy import LinearFamily
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array


class CPL(LinearFamily):
    """Its coefficients are (1 + w, wa)."""

    defaults: Mapping[str, Any] = {"w": -1.0, "wa": 0.0}

    def basis(self, a: Array) -> Array:
        return np.column_stack([np.ones_like(a), 1 - a])

    def density_basis(self, a: Array) -> Array:
        return np.column_stack([-3 * np.log(a), -3 * (np.log(a) + 1 - a)])

    def w(self, a: Any, point: Mapping[str, Any]) -> Any:
        return point.get("w", -1.0) + point.get("wa", 0.0) * (1 - a)

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        w, wa = point.get("w", -1.0), point.get("wa", 0.0)
        if w + wa > 0:  # CAMB's own condition
            raise Excluded("w + wa > 0 leaves no era of matter")
        return np.array([1 + w, wa])


FAMILY = CPL()
