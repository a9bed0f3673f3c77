"""How dark energy enters: one protocol, with a quick form for families that are linear."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.polynomial import legendre

from cobaya_djs.storage import Array

_PANELS, _ORDER = 40, 6  # of the Gauss-Legendre rule that integrates a formula over ln a


class Curves(NamedTuple):
    """A family at fixed scale factors: two functions of its coefficients."""

    one_plus_w: Callable[[Array], Array]
    log_density: Callable[[Array], Array]  # ln[rho(a) / rho(1)] = 3 int_a^1 (1 + w) dln a


class Family(Protocol):
    """A family of w(a). A vector of coefficients picks one member."""

    @property
    def defaults(self) -> Mapping[str, Any]:
        """The family's parameters by name, each with its default, or None if it needs a value."""

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        """Raises `Excluded` if these parameters give no universe."""

    def at(self, a: Array) -> Curves:
        """Do once all the work that does not depend on the coefficients."""


def _quadrature(a: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Scale factors, and a function from 1 + w there, or from rows of it, to ln rho at `a`."""
    e_folds = -np.log(a)
    edges = np.union1d(e_folds, np.linspace(0, e_folds.max(), _PANELS))
    x, dx = legendre.leggauss(_ORDER)
    half = np.diff(edges) / 2
    places = np.searchsorted(edges, e_folds)

    def integral(values: Array) -> Array:
        panels = values.reshape(*values.shape[:-1], len(half), _ORDER).dot(dx) * half
        return np.asarray(3 * np.insert(panels.cumsum(-1), 0, 0, axis=-1)[..., places])

    return np.exp(-edges[:-1, None] - half[:, None] * (x + 1)).ravel(), integral


class Formula(ABC):
    """Any continuous w(a). Its coefficients are its parameters, in the order of `defaults`."""

    defaults: Mapping[str, Any]

    @abstractmethod
    def w(self, a: Array, *_: Any, **parameters: Any) -> Array:
        """The equation of state at these scale factors. The parameters come by name."""

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        return np.array([point.get(*item) for item in self.defaults.items()], dtype=float)

    def _one_plus_w(self, a: Array, coefficients: Array) -> Array:
        parameters = dict(zip(self.defaults, coefficients, strict=True))
        w = self.w(a.copy(), **parameters)  # which may change its `a`, or give a constant
        return np.asarray(1 + w + 0 * a)

    def at(self, a: Array) -> Curves:
        inner, integral = _quadrature(a)
        return Curves(
            lambda coefficients: self._one_plus_w(a, coefficients),
            lambda coefficients: integral(self._one_plus_w(inner, coefficients)),
        )


class LinearFamily(ABC):
    """1 + w, and so ln rho, is a fixed matrix times the coefficients, or times rows of them."""

    defaults: Mapping[str, Any] = {}

    @abstractmethod
    def basis(self, a: Array) -> Array:
        """1 + w(a) for one unit of each coefficient, with shape (len(a), coefficients)."""

    def density_basis(self, a: Array) -> Array:
        """The same for ln[rho(a) / rho(1)], by quadrature unless a subclass has a closed form."""
        inner, integral = _quadrature(a)
        return integral(self.basis(inner).T).T

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        """By default the parameters' departures from their defaults, which must give w = -1."""
        return np.array([point.get(name, zero) - zero for name, zero in self.defaults.items()])

    def at(self, a: Array) -> Curves:
        basis, density_basis = self.basis(a.copy()).T.copy(), self.density_basis(a.copy()).T.copy()
        return Curves(lambda rows: rows.dot(basis), lambda rows: rows.dot(density_basis))


class Sum(LinearFamily):
    """The departures from w = -1 of several families, added."""

    def __init__(self, *parts: LinearFamily) -> None:
        self._parts = parts
        self.defaults = {name: value for part in parts for name, value in part.defaults.items()}

    def basis(self, a: Array) -> Array:
        return np.hstack([part.basis(a) for part in self._parts])

    def density_basis(self, a: Array) -> Array:
        return np.hstack([part.density_basis(a) for part in self._parts])

    def coefficients(self, point: Mapping[str, Any]) -> Array:
        return np.concatenate([part.coefficients(point) for part in self._parts])
