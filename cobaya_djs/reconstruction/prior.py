"""The smoothness prior: -2 ln p = slope * int w'^2 dx + curvature * int w''^2 dx, x = ln(1 + z)."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cobaya_djs.cosmology.background import Friedmann
from cobaya_djs.cosmology.dark_energy import LinearFamily
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.grid import INTEGRAL, Grid
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.data.distances import H0, OMEGAM
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

Z_FADE = 5.0  # a run's dw is zero from here on
Z_STAR = 1090.0  # last scattering (Planck 2018 VI, Table 1)
MAX_MODES = 20
# Panels that follow the shortest wave up to Z_FADE, and the smooth expansion from there on.
KERNEL_GRID = Grid([0, 0.5, 1.3, 2.7, Z_FADE, 10, Z_STAR], [13, 13, 13, 10, 4, 6])
_SPAN = np.log1p(Z_FADE)
_WAVES = MAX_MODES + 4  # each of the two conditions uses one up, and two are to spare
_WAVENUMBERS = (np.arange(_WAVES) + 0.5) * np.pi / _SPAN
# Over a unit of x, these let w change by 30, and hold it to 3e-5.
_LIGHTEST, _STIFFEST = 1e-3, 1e9


class Smoothing(NamedTuple):
    """The strengths of the two penalties, which the option `weights` gives."""

    slope: float
    curvature: float


def checked_smoothing(option: Any) -> Smoothing:
    """From a pair of numbers, or from text such as "2,0.05"."""
    try:
        slope, curvature = map(float, option.split(",") if isinstance(option, str) else option)
    except (TypeError, ValueError):
        slope = curvature = np.nan
    if not (_LIGHTEST <= slope <= _STIFFEST and 0 <= curvature <= _STIFFEST):
        raise InputError(
            f"The weights are {option!r}. Give two numbers up to {_STIFFEST:g}: that of the slope, "
            f"at least {_LIGHTEST:g}, and that of the curvature, at least 0."
        )
    return Smoothing(slope, curvature)


def differences(count: int, first: float, second: float) -> Array:
    """R with |R w|^2 = first |F w|^2 + second |S w|^2: Eqs. 11 to 13 of Saini 2003."""
    slope, curvature = (np.diff(np.eye(count), order, axis=0) for order in (1, 2))
    return np.vstack([first**0.5 * slope, second**0.5 * curvature])


def penalty(z: Array, smoothing: Sequence[float]) -> Array:
    """R with -2 ln p = |R (1 + w)|^2 on nodes `z` that are evenly spaced in x.

    The integrals do not see the mean of w, which gets the wide prior -1 +- 1.
    """
    slope, curvature = smoothing
    step = np.log1p(z[1])
    roughness = differences(len(z), slope / step, curvature / step**3)
    mean = np.full(len(z), 1 / len(z))
    return np.vstack([roughness, mean])


def checked_conditions(option: Any) -> list[str]:
    """The option `orthogonal_to`, as a list of parameters of w0-wa in their own order."""
    names = [*option] if isinstance(option, list | tuple) else [option]
    if not all(isinstance(name, str) and name in CPL.defaults for name in names):
        choices = ", ".join(CPL.defaults)
        raise InputError(f"`orthogonal_to` is a list of any of {choices}, not {option!r}.")
    return [name for name in CPL.defaults if name in names]


def mode_names(count: int) -> list[str]:
    return [f"dw_{index + 1}" for index in range(count)]


class Waves(LinearFamily):
    """Sums of the waves cos(k x) that are level today and vanish from Z_FADE on."""

    def __init__(self, amplitudes: Array) -> None:
        self._amplitudes = amplitudes
        self.defaults = dict.fromkeys(mode_names(amplitudes.shape[1]), 0.0)

    def _phases(self, a: Array) -> Array:
        return np.outer(np.minimum(-np.log(a), _SPAN), _WAVENUMBERS)

    def basis(self, a: Array) -> Array:
        return np.asarray(np.cos(self._phases(a)) @ self._amplitudes)

    def density_basis(self, a: Array) -> Array:
        return np.asarray(3 * np.sin(self._phases(a)) / _WAVENUMBERS @ self._amplitudes)


class SmoothModes(Waves):
    """A family of dw(a) whose coefficients have independent unit normal priors.

    The waves diagonalise both penalties. The prior on them is conditioned on dw being orthogonal
    to the shape of each parameter of w0-wa in `orthogonal_to`: to 1, or to 1 - a. Its leading
    `count` principal components are the modes.

    The inner product is weighted by the response of the distance to last scattering, so
    orthogonality to 1 also means that dw keeps this distance in the reference universe.
    """

    def __init__(self, smoothing: Any, count: int, orthogonal_to: Sequence[str]) -> None:
        slope, curvature = checked_smoothing(smoothing)
        if type(count) is not int or not 1 <= count <= MAX_MODES:
            raise InputError(f"`modes` must be a whole number from 1 to {MAX_MODES}.")
        # The waves' amplitudes are `root` times unit normals.
        precisions = _SPAN / 2 * (slope * _WAVENUMBERS**2 + curvature * _WAVENUMBERS**4)
        root = np.diag(precisions**-0.5)
        overlaps = _overlaps() @ root
        with_constant = overlaps[:1]
        # The likeliest dw that moves last scattering, which can undo any other's doing so.
        self.anchor = Waves(root @ with_constant.T)
        conditions = overlaps[[name in orthogonal_to for name in CPL.defaults]]
        root -= root @ np.linalg.pinv(conditions) @ conditions
        vectors, sizes, _ = np.linalg.svd(root)
        signs = np.sign(vectors.sum(axis=0))  # every mode is positive today, on any machine
        super().__init__((vectors * sizes * signs)[:, :count])


@cache
def _overlaps() -> Array:
    """The inner products of 1 and of 1 - a with each wave, in flat LCDM at Planck's best fit."""
    grid = KERNEL_GRID
    contents = Contents(ombh2=0.0, omch2=OMEGAM * (H0 / 100) ** 2, dark_energy=CPL.coefficients({}))
    reference = Friedmann(grid, CPL).solve(contents, H0)
    # A dw at one redshift changes the rate at all higher ones.
    response = reference.rate * reference.dark_fraction
    beyond = grid.du @ response - grid.operator(grid.z, INTEGRAL) @ response
    measure = beyond * grid.du / grid.u  # of an integral over x
    waves = Waves(np.eye(_WAVES)).basis(grid.a)
    overlaps: Array = CPL.basis(grid.a).T * measure @ waves
    overlaps.flags.writeable = False
    return overlaps
