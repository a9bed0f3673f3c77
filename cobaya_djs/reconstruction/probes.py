"""Supernovae, BAO and H(z) as one vector with unit noise, and its response to w(z)."""

import copy
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from cobaya_djs.cosmology.background import C_KM_S, HUBBLE_DISTANCE, Background, bend
from cobaya_djs.cosmology.grid import INTEGRAL, VALUE
from cobaya_djs.data.expansion import ExpansionData
from cobaya_djs.data.supernovae import MAGNITUDES, Supernovae
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

KNOTS = 32


def _interpolation(z: Array) -> tuple[Array, Array]:
    """A few redshifts, and the matrix that takes a smooth function from them to `z`."""
    knots = np.unique(z)
    if len(knots) <= 2 * KNOTS:
        return knots, (z[:, None] == knots).astype(float)
    x = np.linspace(np.log1p(knots[0]), np.log1p(knots[-1]), KNOTS)
    return np.expm1(x), make_interp_spline(x, np.eye(KNOTS), 5)(np.log1p(z))


class Lengths(NamedTuple):
    """What the probes measure of a universe, or a row for each of many."""

    angular_diameter_distance: Array  # in Mpc, at `Probes.z_distance`
    hubble: Array  # in km/s/Mpc, at `Probes.z_hubble`
    rdrag: Any  # in Mpc

    def logarithms(self) -> Array:
        distance, hubble, rdrag = self
        return np.asarray(np.log(np.concatenate((distance, hubble, np.atleast_1d(rdrag)), axis=-1)))


class Probes:
    """chi^2 = floor + |data - predict(lengths)|^2, at a cost that no number of supernovae raises.

    The supernovae's absolute magnitude is marginalised unless they are `calibrated`.
    """

    def __init__(
        self,
        supernovae: Supernovae | None,
        expansion: ExpansionData | None,
        calibrated: bool = False,
    ) -> None:
        self.supernovae, self.expansion = supernovae, expansion
        self.sets = [data for data in (supernovae, expansion) if data is not None]
        if not self.sets:
            raise InputError("There are no data. Name `supernovae`, `bao` or `hubble`.")
        self.count = sum(len(data.z) for data in self.sets)
        self.z_max = max(float(data.z.max()) for data in self.sets)
        empty = np.zeros(0)
        knots, design, self.data, self.floor = empty, np.zeros((0, 0)), empty, 0.0
        self._floor_rows = 0
        if supernovae is not None:
            knots, design = self._compress(supernovae, calibrated)
        self._first = len(design)  # the first row of BAO or H(z)

        z = empty if expansion is None else expansion.z
        p, q, r = np.zeros((3, 0)) if expansion is None else expansion.powers
        self.z_distance, self.z_hubble = np.union1d(knots, z[p != 0]), np.unique(z[q != 0])
        self.uses_rdrag = bool(r.any())
        # The supernovae, and the logarithm of the rest, are linear in ln(lengths).
        design = design @ (knots[:, None] == self.z_distance)
        at_distance, at_hubble = z[:, None] == self.z_distance, z[:, None] == self.z_hubble
        self._linear = np.vstack(
            [
                np.pad(design, ((0, 0), (0, len(self.z_hubble) + 1))),
                np.column_stack([p[:, None] * at_distance, -q[:, None] * at_hubble, r]),
            ]
        )
        self._whitener, self._factors = np.zeros((0, 0)), empty
        if expansion is not None:
            self._whitener = expansion.covariance.whitener
            self._factors = expansion.factors * (1 + z) ** p * C_KM_S**q
            self.data = np.append(self.data, self._whitener @ expansion.values)
        self._scaled = self._whitener * self._factors

    def _compress(self, supernovae: Supernovae, calibrated: bool) -> tuple[Array, Array]:
        """Rotate the whitened supernovae so that all but a few rows ignore the cosmology."""
        knots, spline = _interpolation(supernovae.z)
        # What is interpolated is ln(D_M / z), which stays smooth as z goes to 0.
        known = supernovae.predict(supernovae.z) + MAGNITUDES * spline @ np.log1p(1 / knots)
        columns = [MAGNITUDES * spline, supernovae.values - known]
        offset = [] if calibrated else [np.ones(len(spline))]
        white = supernovae.covariance.whiten(np.column_stack(offset + columns))
        triangle = np.asarray(np.linalg.qr(white, "r"))[len(offset) :, len(offset) :]
        design = triangle[: len(knots), :-1]
        self.data = triangle[: len(knots), -1]
        self.floor = float(np.sum(triangle[len(knots) :, -1] ** 2))
        self._floor_rows = len(spline) - len(offset) - len(design)
        return knots, design

    def lengths(self, background: Background, rdrag: Any) -> Lengths:
        distance = background.transverse_distance(self.z_distance) / (1 + self.z_distance)
        return Lengths(distance, background.hubble(self.z_hubble), rdrag)

    def predict(self, lengths: Lengths) -> Array:
        model: Array = lengths.logarithms().dot(self._linear.T)
        model[..., self._first :] = np.exp(model[..., self._first :]).dot(self._scaled.T)
        return model

    def changes(self, background: Background, rates: Array) -> Array:
        """The change of `Lengths.logarithms` for each column of changes in a background's rate."""
        along = background.grid.operator(self.z_distance, INTEGRAL)
        at = background.grid.operator(self.z_hubble, VALUE)
        distance, bending = bend(
            2 * HUBBLE_DISTANCE * along.dot(background.rate), background.omega_k
        )
        of_distance = (2 * HUBBLE_DISTANCE * bending / distance)[:, None] * along.dot(rates)
        of_hubble = at.dot(rates) / -at.dot(background.rate)[:, None]
        return np.concatenate(
            (of_distance, of_hubble, np.zeros((1, rates.shape[1])))
        )  # r_drag stays

    def respond(self, lengths: Lengths, changes: Array) -> Array:
        """The change of the prediction for each column of `changes`."""
        response: Array = self._linear.dot(changes)
        values = np.exp(self._linear[self._first :].dot(lengths.logarithms()))
        response[self._first :] = (self._scaled * values).dot(response[self._first :])
        return response

    def mock(self, prediction: Array, rng: np.random.Generator) -> "Probes":
        """The same probes with `data` and `floor` drawn about a prediction."""
        other = copy.copy(self)
        other.data = prediction + rng.standard_normal(len(prediction))
        other.floor = float(rng.chisquare(self._floor_rows)) if self._floor_rows else 0.0
        return other
