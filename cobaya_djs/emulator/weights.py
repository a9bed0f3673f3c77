"""The fitted emulator: its zones, the spectra that they predict, and its file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline

from cobaya_djs.cosmology.boltzmann import LMAX, SPECTRA
from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.emulator.universe import FEATURES
from cobaya_djs.storage import Array, PathLike, fingerprint, load_arrays, save_arrays

SHIPPED = Path(__file__).with_name("weights.npz")
SPLIT = 30  # the first multipole of the acoustic block
PIVOT_THETA = 1.041
ELL = np.arange(LMAX + 1)
LENSING_NODES = np.unique(np.geomspace(2, LMAX, 72).round().astype(int))
BLOCKS = ("acoustic", "low", "lensing")
_THETA, _TAU, _AS = (FEATURES.index(name) for name in ("ln_theta", "tau", "ln_As"))

Spectra = Mapping[str, Array]  # by name; multipoles from 0 along the first axis


def from_logs(logs: Array) -> Array:
    """TT, TE and EE from the rows ln TT, TE / sqrt(TT EE) and ln EE."""
    spectra = np.exp(logs)
    spectra[1] = logs[1] * np.sqrt(spectra[0] * spectra[2])
    return np.asarray(spectra)


def amplitudes(features: Array) -> tuple[float, float]:
    """ln(1e10 As), which scales every spectrum, and exp(-2 tau) times its exponential."""
    return float(features[_AS]), math.exp(features[_AS] - 2 * features[_TAU])


def stretch_of(features: Array) -> float:
    """A change of theta_* mostly stretches the spectra: x + 1/2 = stretch (l + 1/2)."""
    return math.exp(features[_THETA]) / PIVOT_THETA


@cache
def lensing_basis() -> Array:
    """Takes the potential's spectrum at `LENSING_NODES` to every L."""
    spline = make_interp_spline(np.log(LENSING_NODES), np.eye(len(LENSING_NODES)))
    return np.vstack([np.zeros((2, len(LENSING_NODES))), spline(np.log(ELL[2:]))])


@dataclass(frozen=True)
class Zone:
    """One fit, for 100 theta_* in a range and an early dark-energy fraction up to a limit.

    The acoustic block gives the amplitudes of `components`, which are splines on `nodes`.
    In the core they sum to D_l itself, so that binning can be done once, on the components.
    Elsewhere they sum to the logarithms of `from_logs`, at stretched multipoles.
    """

    name: str
    theta: tuple[float, float]
    early: float
    nodes: Array
    components: Array  # (nodes, 3, number of components)
    growth_limits: Array  # |growth_limits @ features| <= 1 over the training set
    blocks: Mapping[str, Polynomial]

    @property
    def linear(self) -> bool:
        return self.name == "core"

    @cached_property
    def spline(self) -> BSpline:
        return make_interp_spline(self.nodes, self.components.astype(float))

    @cached_property
    def basis(self) -> Array:
        """The core's components at every multipole: (components, 3, LMAX + 1)."""
        values = self.spline(np.maximum(ELL, SPLIT)) * (ELL >= SPLIT)[:, None, None]
        return np.ascontiguousarray(values.T, dtype=np.float32)

    def bases(self) -> dict[str, Spectra]:
        """For each block of the core, the spectra that one unit of each output adds."""
        low = np.zeros((3, LMAX + 1, 3 * (SPLIT - 2)))
        low[:, 2:SPLIT] = np.eye(3 * (SPLIT - 2)).reshape(3, SPLIT - 2, -1)
        parts = {
            "acoustic": dict(zip(SPECTRA, self.basis.transpose(1, 2, 0), strict=False)),
            "low": dict(zip(SPECTRA, low, strict=False)),
            "lensing": {"pp": np.pad(lensing_basis(), ((0, 0), (0, 1)))},  # sigma8 is last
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
            if name == "low":
                output = from_logs(output.reshape(3, -1)).ravel() * math.exp(self._log_amplitude)
            elif name == "lensing":
                output = np.exp(output + self._log_amplitude)
            elif self.zone.linear:
                output *= self._damped
            self._blocks[name] = output
        return self._blocks[name]

    @property
    def sigma8(self) -> float:
        return math.sqrt(self.block("lensing")[-1])

    def cmb(self) -> Array:
        """Lensed D_l in muK^2: rows TT, TE and EE from l = 0 to LMAX."""
        zone, weights = self.zone, self.block("acoustic")
        if zone.linear:
            flat = weights.astype(np.float32).dot(zone.basis.reshape(len(weights), -1))
            spectra = flat.reshape(3, -1).astype(float)
        else:
            spline = zone.spline
            logs = spline.c.reshape(-1, len(weights)).dot(weights).reshape(-1, 3)
            x = np.clip(stretch_of(self.features) * (ELL + 0.5) - 0.5, *zone.nodes[[0, -1]])
            at_x = BSpline.construct_fast(spline.t, logs, 3)(x)
            spectra = from_logs(np.ascontiguousarray(at_x.T)) * self._damped
            spectra[:, :2] = 0
        spectra[:, 2:SPLIT] = self.block("low").reshape(3, -1)
        return np.asarray(spectra)

    def potential(self) -> Array:
        """[L(L+1)]^2 C_L / 2 pi of the lensing potential, from L = 0 to LMAX."""
        return np.asarray(lensing_basis().dot(self.block("lensing")[:-1]))


class Weights:
    """The contents of an emulator file."""

    def __init__(self, arrays: Mapping[str, Array], about: dict[str, Any]) -> None:
        self._arrays, self.about = arrays, about
        self.recombination = Polynomial.from_arrays(arrays, "recombination/")
        self.zones = [
            Zone(
                name,
                (low, high),
                early,
                *(arrays[f"{name}/{part}"] for part in ("nodes", "components", "growth_limits")),
                {block: Polynomial.from_arrays(arrays, f"{name}/{block}/") for block in BLOCKS},
            )
            for name, low, high, early in about["zones"]
        ]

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
