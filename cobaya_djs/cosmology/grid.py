"""Quadrature in u = sqrt(a), the variable in which the expansion is smoothest."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

INTEGRAL, VALUE, SLOPE = -1, 0, 1  # orders of the derivative by u


class Grid:
    """Gauss-Legendre panels between rising redshift `edges` that start at 0."""

    def __init__(self, edges: ArrayLike, orders: int | Sequence[int]) -> None:
        self._edges = (1 + np.asarray(edges, dtype=float)) ** -0.5
        self._orders = np.broadcast_to(orders, len(self._edges) - 1)
        self._half = np.diff(self._edges) / 2
        self._starts = np.append(0, np.cumsum(self._orders))
        rules = [legendre.leggauss(order) for order in self._orders]
        panel = np.repeat(np.arange(len(rules)), self._orders)
        x, dx = np.concatenate(rules, axis=1)
        self.u: Array = self._edges[panel] + (x + 1) * self._half[panel]
        self.a: Array = self.u**2
        self.z: Array = 1 / self.a - 1
        self.du: Array = -dx * self._half[panel]  # the integral of f is du @ f
        self._series = [np.linalg.inv(legendre.legvander(x, len(x) - 1)) for x, _ in rules]
        # A run asks for the same few sets of redshifts at every step.
        self._remembered = lru_cache(maxsize=512)(self._operator)

    def operator(self, z: ArrayLike, order: int = VALUE) -> Array:
        """The matrix that takes values at the nodes to the `VALUE` or `SLOPE` at each `z`.

        `INTEGRAL` is that over u, from `z` to today.
        """
        return self._remembered(np.asarray(z, dtype=float).tobytes(), order)

    def _operator(self, packed_z: bytes, order: int) -> Array:
        z = np.frombuffer(packed_z)
        if not np.all((z >= 0) & (1 + z < np.inf)):
            raise InputError("Redshifts must be finite and not negative.")
        u = (1 + z) ** -0.5
        if np.any(u < self._edges[-1]):
            raise InputError(f"Redshifts must be below {self._edges[-1] ** -2 - 1:g}.")
        panels = np.searchsorted(-self._edges[1:], -u)
        rows = np.zeros((len(u), len(self.u)))
        for panel in np.unique(panels):
            inside = panels == panel
            start, stop = self._starts[panel : panel + 2]
            series, half = self._series[panel], self._half[panel]
            if order == INTEGRAL:
                series = legendre.legint(series, lbnd=-1, scl=-half)
                rows[inside, :start] = self.du[:start]
            else:
                series = legendre.legder(series, order, scl=1 / half)
            x = (u[inside] - self._edges[panel]) / half - 1
            rows[inside, start:stop] = legendre.legvander(x, len(series) - 1) @ series
        rows.flags.writeable = False
        return rows
