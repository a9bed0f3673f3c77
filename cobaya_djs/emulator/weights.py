"""The fitted emulator: its zones, the spectra that they predict, and its file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, make_interp_spline

from cobaya_djs.cosmology.boltzmann import LMAX, SPECTRA
from cobaya_djs.emulator.network import Network
from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.emulator.universe import FEATURES
from cobaya_djs.storage import Array, PathLike, fingerprint, load_arrays, save_arrays

SHIPPED = Path(__file__).with_name("weights.npz")
SPLIT = 30  # the first multipole of the acoustic block
PIVOT_THETA = 1.041
LOW_BLOCKS = ("temperature", "polarisation")
ELL = np.arange(LMAX + 1)
LENSING_NODES = np.unique(np.geomspace(2, LMAX, 72).round().astype(int))
_THETA, _TAU, _AS = (FEATURES.index(name) for name in ("ln_theta", "tau", "ln_As"))
# Stretching fades in above SPLIT: reionisation, which shapes the lowest bands, ignores theta_*.
_STRETCHED = (ELL + 0.5) * -np.expm1(-((np.maximum(ELL - SPLIT, 0) / 50) ** 2))

Spectra = Mapping[str, Array]  # by name; multipoles from 0 along the first axis


def from_logs(logs: Array) -> Array:
    """TT, TE and EE from the rows ln TT, TE / sqrt(TT EE) and ln EE."""
    spectra = np.exp(logs)
    spectra[1] = logs[1] * np.sqrt(spectra[0] * spectra[2])
    return np.asarray(spectra)


def amplitudes(features: Array) -> tuple[float, float]:
    """ln(1e10 As), which scales every spectrum, and exp(-2 tau) times its exponential."""
    return float(features[_AS]), math.exp(features[_AS] - 2 * features[_TAU])


def stretched_multipoles(features: Array) -> Array:
    """A change of theta_* mostly stretches the spectra. This is where each l then falls."""
    return np.asarray(ELL + (math.exp(features[_THETA]) / PIVOT_THETA - 1) * _STRETCHED)


@cache
def lensing_basis() -> Array:
    """Takes the potential's spectrum at `LENSING_NODES` to every L."""
    spline = make_interp_spline(np.log(LENSING_NODES), np.eye(len(LENSING_NODES)))
    return np.vstack([np.zeros((2, len(LENSING_NODES))), spline(np.log(ELL[2:]))])


@dataclass(frozen=True)
class Components:
    """TT, TE and EE as a sum of fixed splines, whose amplitudes are a polynomial."""

    polynomial: Polynomial
    nodes: Array
    values: Array  # (nodes, 3, number of components)

    @cached_property
    def spline(self) -> BSpline:
        return make_interp_spline(self.nodes, self.values.astype(float))

    @cached_property
    def _interpolation(self) -> Any:
        """Takes the coefficients of three splines to their values from SPLIT on."""
        rows = BSpline.design_matrix(ELL[SPLIT:], self.spline.t, 3, extrapolate=True)
        rows = sparse.vstack([sparse.csr_array((SPLIT, rows.shape[1])), rows])
        return sparse.block_diag([rows] * 3, format="csr")

    @cached_property
    def _coefficients(self) -> Array:
        return np.asarray(self.spline.c.swapaxes(0, 1).reshape(-1, self.values.shape[2]))

    @cached_property
    def _from_values(self) -> Array:
        return np.asarray(make_interp_spline(self.nodes, np.eye(len(self.nodes))).c.T)

    def summed(self, weights: Array, added: Array | None = None) -> Array:
        """The spectra (3, LMAX + 1) for these amplitudes; columns of them add a last axis.

        `added` holds further spectra, at the nodes.
        """
        coefficients = self._coefficients.dot(weights)
        if added is not None:
            coefficients += added.dot(self._from_values).ravel()
        flat = self._interpolation @ coefficients
        return np.asarray(flat.reshape(3, LMAX + 1, *weights.shape[1:]))

    def stretched(self, features: Array, ell: Array) -> Array:
        """The spectra at `ell`, for components that sum to logarithms at stretched multipoles."""
        logs = self._coefficients.dot(self.polynomial(features)).reshape(3, -1).T.copy()
        x = np.minimum(stretched_multipoles(features)[ell.astype(int)], self.nodes[-1])
        return from_logs(BSpline.construct_fast(self.spline.t, logs, 3)(x).T.copy())

    def arrays(self, prefix: str) -> dict[str, Array]:
        own = {f"{prefix}nodes": self.nodes, f"{prefix}values": self.values.astype(np.float32)}
        return {**own, **self.polynomial.arrays(prefix)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "Components":
        nodes, values = arrays[f"{prefix}nodes"], arrays[f"{prefix}values"]
        return cls(Polynomial.from_arrays(arrays, prefix), nodes, values)


@dataclass(frozen=True)
class Zone:
    """One fit, for 100 theta_* in a range and an early dark-energy fraction up to a limit.

    In the core the spectra from SPLIT on are `linear` in a few dozen numbers, so that binning
    can be done once, on the components. Elsewhere that part corrects a `stretched` fit.
    """

    name: str
    theta: tuple[float, float]
    early: float
    growth_limits: Array  # |growth_limits @ features| <= 1 over the training set
    linear: Components
    stretched: Components | None
    blocks: Mapping[str, Callable[[Array], Array]]

    def bases(self) -> dict[str, Spectra]:
        """For each block, the spectra that one unit of each of its outputs adds."""
        low = np.eye(LMAX + 1, SPLIT)[:, 2:]
        acoustic = self.linear.summed(np.eye(self.linear.values.shape[2]))
        parts = {
            "acoustic": dict(zip(SPECTRA, acoustic, strict=False)),
            "temperature": {"tt": np.hstack([low, 0 * low]), "te": np.hstack([0 * low, low])},
            "polarisation": {"ee": low},
            "lensing": {"pp": np.pad(lensing_basis(), ((0, 0), (0, 1)))},  # sigma8^2 is last
        }
        return {
            block: {name: part.get(name, 0 * next(iter(part.values()))) for name in SPECTRA}
            for block, part in parts.items()
        }


class Prediction:
    """The spectra at one point. Each block is evaluated when it is first needed."""

    def __init__(self, zone: Zone, features: Array) -> None:
        self.zone, self.features = zone, features
        self._log_amplitude, self._damped = amplitudes(features)
        self._blocks: dict[str, Array] = {}

    def block(self, name: str) -> Array:
        if name not in self._blocks:
            output = self.zone.blocks[name](self.features)
            if name == "acoustic":
                output *= self._damped
            elif name == "temperature":  # ln TT, then TE / TT
                output[: SPLIT - 2] = tt = np.exp(output[: SPLIT - 2] + self._log_amplitude)
                output[SPLIT - 2 :] *= tt
            else:
                output = np.exp(output + self._log_amplitude)
            self._blocks[name] = output
        return self._blocks[name]

    @property
    def sigma8(self) -> float:
        return math.sqrt(self.block("lensing")[-1])

    def cmb(self) -> Array:
        """Lensed D_l in muK^2: rows TT, TE and EE from l = 0 to LMAX."""
        linear, stretched = self.zone.linear, self.zone.stretched
        added = (
            self._damped * stretched.stretched(self.features, linear.nodes) if stretched else None
        )
        spectra = linear.summed(self.block("acoustic"), added)
        spectra[:2, 2:SPLIT] = self.block("temperature").reshape(2, -1)
        spectra[2, 2:SPLIT] = self.block("polarisation")
        return spectra

    def potential(self) -> Array:
        """[L(L+1)]^2 C_L / 2 pi of the lensing potential, from L = 0 to LMAX."""
        return np.asarray(lensing_basis().dot(self.block("lensing")[:-1]))


class Weights:
    """The contents of an emulator file."""

    def __init__(self, arrays: Mapping[str, Array], about: dict[str, Any]) -> None:
        self._arrays, self.about = arrays, about
        self.recombination = Polynomial.from_arrays(arrays, "recombination/")
        low = {name: Network.from_arrays(arrays, f"{name}/") for name in LOW_BLOCKS}
        self.zones: list[Zone] = []
        for name, first, last, early in about["zones"]:
            linear = Components.from_arrays(arrays, f"{name}/linear/")
            stretched = Components.from_arrays(arrays, f"{name}/stretched/") if self.zones else None
            lensing = Polynomial.from_arrays(arrays, f"{name}/lensing/")
            blocks: dict[str, Any] = {"acoustic": linear.polynomial, "lensing": lensing, **low}
            limits = arrays[f"{name}/growth_limits"]
            self.zones.append(Zone(name, (first, last), early, limits, linear, stretched, blocks))

    def save(self, path: PathLike) -> None:
        save_arrays(path, "emulator", self._arrays, about=self.about)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(*(self._arrays[name] for name in sorted(self._arrays)))

    def projector(self, linear: Callable[[Spectra], Array]) -> Callable[[Prediction], Array]:
        """A quick form of any linear function of the core's spectra, such as binning."""
        matrices = {block: linear(basis) for block, basis in self.zones[0].bases().items()}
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


@cache
def shipped_weights() -> Weights:
    return read_weights(SHIPPED)


def read_weights(path: PathLike) -> Weights:
    arrays, header = load_arrays(path, "emulator")
    return Weights(arrays, header["about"])
