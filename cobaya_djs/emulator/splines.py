"""TT, TE and EE above the lowest multipoles: fixed splines whose amplitudes are a polynomial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, make_interp_spline

from cobaya_djs.emulator.description import Multipoles
from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.storage import Array


@dataclass(frozen=True)
class SplineSum:
    """The splines are the principal components of the training spectra."""

    amplitudes: Polynomial
    nodes: Array
    values: Array  # (nodes, 3, number of splines)
    multipoles: Multipoles

    @cached_property
    def _spline(self) -> BSpline:
        return make_interp_spline(self.nodes, self.values.astype(float))

    @cached_property
    def _interpolation(self) -> Any:
        """Takes the coefficients of three splines to their values from `split` on."""
        split, knots = self.multipoles.split, self._spline.t
        rows = BSpline.design_matrix(self.multipoles.ell[split:], knots, 3, extrapolate=True)
        rows = sparse.vstack([sparse.csr_array((split, rows.shape[1])), rows])
        return sparse.block_diag([rows] * 3, format="csr")

    @cached_property
    def _coefficients(self) -> Array:
        return np.asarray(self._spline.c.swapaxes(0, 1).reshape(-1, self.values.shape[2]))

    @cached_property
    def _from_values(self) -> Array:
        return np.asarray(make_interp_spline(self.nodes, np.eye(len(self.nodes))).c.T)

    def spectra(self, amplitudes: Array, added: Array | None = None) -> Array:
        """The sum (3, lmax + 1) for these amplitudes; columns of them add a last axis.

        `added` holds further spectra, at the nodes.
        """
        coefficients = self._coefficients.dot(amplitudes)
        if added is not None:
            coefficients += added.dot(self._from_values).ravel()
        flat = self._interpolation @ coefficients
        return np.asarray(flat.reshape(3, self.multipoles.lmax + 1, *amplitudes.shape[1:]))

    def rescaled_spectra(self, features: Array, theta: float, ell: Array) -> Array:
        """The spectra at `ell`, for splines of ln TT, TE / sqrt(TT EE) and ln EE in scaled l."""
        summed = self._coefficients.dot(self.amplitudes(features)).reshape(3, -1).T.copy()
        scaled = np.minimum(self.multipoles.scaled(theta)[ell.astype(int)], self.nodes[-1])
        logs = BSpline.construct_fast(self._spline.t, summed, 3)(scaled).T.copy()
        spectra = np.exp(logs)
        spectra[1] = logs[1] * np.sqrt(spectra[0] * spectra[2])
        return np.asarray(spectra)

    def arrays(self, prefix: str) -> dict[str, Array]:
        own = {f"{prefix}nodes": self.nodes, f"{prefix}values": self.values.astype(np.float32)}
        return {**own, **self.amplitudes.arrays(prefix)}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], prefix: str, multipoles: Multipoles
    ) -> "SplineSum":
        nodes, values = arrays[f"{prefix}nodes"], arrays[f"{prefix}values"]
        return cls(Polynomial.from_arrays(arrays, prefix), nodes, values, multipoles)
