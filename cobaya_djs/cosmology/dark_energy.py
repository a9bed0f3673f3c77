"""Families of w(a). Each is linear in its coefficients, and so is ln(rho_de)."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline

from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array


class Family(Protocol):
    """A basis for 1 + w. Both matrices have shape (len(a), number of coefficients)."""

    def basis(self, a: Array) -> Array:
        """1 + w(a) = basis @ coefficients."""

    def log_density(self, a: Array) -> Array:
        """ln[rho(a) / rho(1)] = 3 int_a^1 (1 + w) dln a = log_density @ coefficients."""


class CPL:
    """w = w0 + wa (1 - a), with coefficients (1 + w0, wa)."""

    def basis(self, a: Array) -> Array:
        return np.column_stack([np.ones_like(a), 1 - a])

    def log_density(self, a: Array) -> Array:
        return np.column_stack([-3 * np.log(a), -3 * (np.log(a) + 1 - a)])


class Tabulated:
    """A spline in ln a through nodes, with coefficients 1 + w at the nodes.

    Before the first node w is constant. Degree 3 has natural ends; degree 1 joins the nodes
    by straight lines.
    """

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

    def log_density(self, a: Array) -> Array:
        primitive = self._spline.antiderivative()
        log_a = np.log(a)
        integral = primitive(0.0) - primitive(np.maximum(log_a, self._first))
        integral[:, 0] += np.maximum(self._first - log_a, 0)
        return np.asarray(3 * integral)


class CambTable:
    """A table of w(a) as CAMB reads it, with coefficients 1 + w at the nodes.

    CAMB integrates a natural spline of w up to each node, and then lays a second natural spline
    through those values of ln rho. `basis` is the w(a) of that second spline. Between coarse
    nodes it is far from the first.
    """

    def __init__(self, a: ArrayLike) -> None:
        self._first_spline, nodes = Tabulated(a), np.asarray(a, dtype=float)
        self._start = nodes[0]
        at_nodes = self._first_spline.log_density(nodes)
        self._spline = make_interp_spline(np.log(nodes), at_nodes, bc_type="natural")

    def basis(self, a: Array) -> Array:
        inside = -self._spline(np.log(a), nu=1) / 3
        return np.where(a[:, None] > self._start, inside, self._first_spline.basis(a))

    def log_density(self, a: Array) -> Array:
        inside = self._spline(np.log(a))
        return np.where(a[:, None] > self._start, inside, self._first_spline.log_density(a))
