"""One zone's fit, and the spectra that it predicts at a point."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from cobaya_djs.cosmology.boltzmann import SPECTRA
from cobaya_djs.emulator.description import Bounds
from cobaya_djs.emulator.features import damped_amplitude
from cobaya_djs.emulator.splines import SplineSum
from cobaya_djs.storage import Array

Spectra = Mapping[str, Array]  # by name; multipoles from 0 along the first axis


@dataclass(frozen=True)
class Zone:
    """The spectra are linear in the outputs of a few `blocks`, which are functions of the features.

    In the core that is all, so binning can be done once, on each block's basis. Elsewhere the
    `linear` splines only correct `rescaled` ones.
    """

    bounds: Bounds
    growth_limits: Array  # |growth_limits @ features| <= 1 over the training set
    linear: SplineSum
    rescaled: SplineSum | None
    blocks: Mapping[str, Callable[[Array], Array]]

    def bases(self) -> dict[str, Spectra]:
        """For each block, the spectra that one unit of each of its outputs adds."""
        multipoles = self.linear.multipoles
        low = np.eye(multipoles.lmax + 1, multipoles.split)[:, 2:]
        acoustic = self.linear.spectra(np.eye(self.linear.values.shape[2]))
        parts = {
            "acoustic": dict(zip(SPECTRA, acoustic, strict=False)),
            "temperature": {"tt": np.hstack([low, 0 * low]), "te": np.hstack([0 * low, low])},
            "polarisation": {"ee": low},
            "lensing": {"pp": np.pad(multipoles.lensing_basis, ((0, 0), (0, 1)))},  # then sigma8^2
        }
        return {
            block: {name: part.get(name, 0 * next(iter(part.values()))) for name in SPECTRA}
            for block, part in parts.items()
        }

    def projector(self, linear: Callable[[Spectra], Array]) -> Callable[["Prediction"], Array]:
        """A quick form of any linear function of the spectra, if none are `rescaled`."""
        matrices = {block: linear(basis) for block, basis in self.bases().items()}
        (first, matrix), *rest = (
            (block, np.ascontiguousarray(matrix, dtype=float))
            for block, matrix in matrices.items()
            if matrix.any()
        )

        def project(prediction: Prediction) -> Array:
            total: Array = matrix.dot(prediction.block(first))
            for block, more in rest:
                total += more.dot(prediction.block(block))
            return total

        return project


class Prediction:
    """The spectra at one point. Each block is evaluated when it is first needed."""

    def __init__(self, zone: Zone, features: Mapping[str, float], vector: Array) -> None:
        self.zone, self._features, self._vector = zone, features, vector
        self._blocks: dict[str, Array] = {}

    def block(self, name: str) -> Array:
        if name not in self._blocks:
            output, log_amplitude = self.zone.blocks[name](self._vector), self._features["logA"]
            if name == "acoustic":
                output *= damped_amplitude(self._features)
            elif name == "temperature":  # ln TT, then TE / TT
                half = len(output) // 2
                output[:half] = tt = np.exp(output[:half] + log_amplitude)
                output[half:] *= tt
            else:
                output = np.exp(output + log_amplitude)
            self._blocks[name] = output
        return self._blocks[name]

    @property
    def sigma8(self) -> float:
        return math.sqrt(self.block("lensing")[-1])

    def cmb(self) -> Array:
        """Lensed D_l in muK^2: rows TT, TE and EE from l = 0."""
        linear, rescaled, added = self.zone.linear, self.zone.rescaled, None
        if rescaled:
            theta = math.exp(self._features["ln_theta"])
            added = rescaled.rescaled_spectra(self._vector, theta, linear.nodes)
            added *= damped_amplitude(self._features)
        spectra, split = linear.spectra(self.block("acoustic"), added), linear.multipoles.split
        spectra[:2, 2:split] = self.block("temperature").reshape(2, -1)
        spectra[2, 2:split] = self.block("polarisation")
        return spectra

    def potential(self) -> Array:
        """[L(L+1)]^2 C_L / 2 pi of the lensing potential, from L = 0."""
        return np.asarray(self.zone.linear.multipoles.lensing_basis.dot(self.block("lensing")[:-1]))
