"""w(a) from its values at nodes. The coefficients are 1 + w there."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline

from cobaya_djs.cosmology.dark_energy import LinearFamily
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array


class Spline(LinearFamily):
    """A spline in ln a, with natural ends if it is cubic. Before the first node w is constant."""

    def __init__(self, a: ArrayLike, degree: int = 3) -> None:
        nodes = np.asarray(a, dtype=float)
        rising = nodes.ndim == 1 and nodes.size > 1 and np.all(np.diff(nodes, prepend=0) > 0)
        if not rising or not np.isclose(nodes[-1], 1):
            raise InputError("The scale factors of a w(a) table must rise from above 0 to 1.")
        self._first = float(np.log(nodes[0]))
        ends = "natural" if degree == 3 else None
        self._spline = make_interp_spline(np.log(nodes), np.eye(nodes.size), degree, bc_type=ends)

    def basis(self, a: Array) -> Array:
        return np.asarray(self._spline(np.maximum(np.log(a), self._first)))

    def density_basis(self, a: Array) -> Array:
        primitive = self._spline.antiderivative()
        log_a = np.log(a)
        integral = primitive(0.0) - primitive(np.maximum(log_a, self._first))
        integral[:, 0] += np.maximum(self._first - log_a, 0)
        return np.asarray(3 * integral)


class CambTable(LinearFamily):
    """`wde_w_array` at the scale factors `a`, as CAMB reads it.

    CAMB integrates a natural spline of w up to each node, and then lays a second natural spline
    through those values of ln rho. `basis` is the w(a) of that second spline. Between coarse
    nodes it is far from the first.
    """

    defaults: Mapping[str, Any] = {"wde_w_array": None}

    def __init__(self, a: ArrayLike) -> None:
        self._w, self._a = Spline(a), np.asarray(a, dtype=float)
        at_nodes = self._w.density_basis(self._a)
        self._log_density = make_interp_spline(np.log(self._a), at_nodes, bc_type="natural")

    def basis(self, a: Array) -> Array:
        inside = -self._log_density(np.log(a), nu=1) / 3
        return np.where(a[:, None] > self._a[0], inside, self._w.basis(a))

    def density_basis(self, a: Array) -> Array:
        inside = self._log_density(np.log(a))
        return np.where(a[:, None] > self._a[0], inside, self._w.density_basis(a))

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        coefficients: Array = 1 + np.array(point["wde_w_array"], dtype=float)
        if coefficients.shape != self._a.shape:
            raise InputError("`wde_w_array` needs one value for each of `wde_a_array`.")
        return coefficients
