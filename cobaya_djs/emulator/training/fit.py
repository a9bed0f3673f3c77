"""Fits an emulator to a set of CAMB's results. docs/emulator.md has the equations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np
from scipy.interpolate import make_interp_spline

from cobaya_djs.cosmology.acoustics import BEFORE_PIVOT, Sound
from cobaya_djs.data.simulated_sky import planck_like_variance
from cobaya_djs.emulator.description import Bounds
from cobaya_djs.emulator.features import Features, damped_amplitude
from cobaya_djs.emulator.fits import Fit
from cobaya_djs.emulator.model import TrainedModel
from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.emulator.splines import SplineSum
from cobaya_djs.emulator.training.design import ABOUT, DESIGN, background_of, friedmann
from cobaya_djs.emulator.training.fits import fit_recombination
from cobaya_djs.emulator.training.network import fit_network
from cobaya_djs.emulator.training.polynomial import fit_polynomial
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

Sample = Mapping[str, Array]

_MULTIPOLES = DESIGN.multipoles
_NODES = np.r_[_MULTIPOLES.split : 60 : 2, 60:120:5, 120:4000:10].astype(float)  # 30 for each peak
_UNIT = dict(zip(DESIGN.features, np.eye(len(DESIGN.features)), strict=True))
_GROWTH = np.array([row for name, row in _UNIT.items() if "growth" in name])
# The features that every fit is given.
_SHARED = (
    "one",
    "ln_ombh2",
    "ln_omch2",
    "ln_theta",
    "ns",
    "mnu",
    "early_fraction",
    "middle_fraction",
)
_FEWEST_POINTS = 8  # in a zone
_MOST_TERMS, _MOST_SPLINES, _RECOMBINATION_TERMS = 800, 90, 60
_NEGLIGIBLE_CHI2 = 3e-5  # what the splines that are left out may add
_NOISY_ELL = 2400  # beyond it a Planck-like error would let the fit go, so it is held there
_LENSING_STRENGTH = slice(40, 400)  # the L that smooth the peaks
_MEASURED_L = (6, 450)  # the potential is fitted ten times more tightly here


@dataclass(frozen=True)
class _Set:
    """Training points, along the first axis of each array."""

    features: Array
    spectra: Array
    sigma8: Array

    def __getitem__(self, rows: Array) -> "_Set":
        return _Set(self.features[rows], self.spectra[rows], self.sigma8[rows])

    def column(self, name: str) -> Array:
        return np.asarray(self.features @ _UNIT[name])

    def growth_axes(self) -> Array:
        """The principal components of the growth features, as rows acting on all features."""
        scaled = _GROWTH - 0.9 * _GROWTH * _UNIT["ln_growth"]  # today's matters a tenth as much
        history = self.features @ scaled.T
        return np.asarray(
            np.linalg.svd(history - history.mean(axis=0), full_matrices=False)[2] @ scaled
        )

    def variables(self, *names: str) -> Array:
        """Rows that take the features to a fit's variables: these, the shared ones and growth."""
        growth = self.growth_axes()
        # One variable for the strength of lensing spares the fit many mixed terms.
        drivers = np.vstack([[_UNIT[name] for name in (*_SHARED, "logA")], growth[:5]])
        strength = np.log(self.spectra[:, 3, _LENSING_STRENGTH].mean(axis=1))
        lensing = np.linalg.lstsq(self.features @ drivers.T, strength, rcond=1e-6)[0] @ drivers
        return np.vstack([[_UNIT[name] for name in (*_SHARED, *names)], lensing, growth[:6]])


def _fit_scaled(
    points: _Set, variables: Array, values: Array, tolerance: Array, known: Array | None = None
) -> Polynomial:
    """Fit in units of `tolerance`. Points with much early dark energy are hard, and count less."""
    mean, early = values.mean(axis=0), abs(points.column("early_fraction"))
    importance = 1 / (1 + early / (0.01 + early.max() / 10))
    targets = (values - mean) / tolerance
    fitted = fit_polynomial(points.features, variables, targets, _MOST_TERMS, importance, known)
    coefficients = fitted.coefficients * tolerance
    coefficients[0] += mean  # the first term is the constant
    return replace(fitted, coefficients=coefficients)


def _fit_splines(
    points: _Set, values: Array, tolerance: Array, known: Array | None = None
) -> SplineSum:
    """Fit values (points, 3, nodes), then keep the principal components that matter."""
    scale, flat = tolerance.ravel(), values.reshape(len(values), -1)
    full = _fit_scaled(points, points.variables("tau"), flat, scale, known)
    outputs = np.array([full(row) for row in points.features]) / scale
    _, power, directions = np.linalg.svd(outputs, full_matrices=False)
    lost = np.cumsum(power[::-1] ** 2)[::-1] / len(outputs)  # in chi^2, by stopping here
    directions = directions[: np.clip(np.count_nonzero(lost > _NEGLIGIBLE_CHI2), 1, _MOST_SPLINES)]
    amplitudes = replace(full, coefficients=full.coefficients / scale @ directions.T)
    splines = (directions * scale).reshape(len(directions), 3, -1).T
    return SplineSum(amplitudes, _NODES[: len(splines)], splines, _MULTIPOLES)


def _tolerance(typical: Array, amplitude: float) -> Array:
    """Planck-like errors at the nodes, for spectra that are `amplitude` times `typical`."""
    nodes = _NODES[: typical.shape[1]]
    variance = planck_like_variance(np.minimum(nodes, _NOISY_ELL), amplitude * typical)[0]
    return np.asarray(np.sqrt(variance / np.gradient(nodes)) / amplitude)


def _fit_rescaled(points: _Set, cmb: Array, amplitude: float) -> SplineSum:
    """ln TT, TE / sqrt(TT EE) and ln EE, against multipoles that are scaled by theta_*."""
    scaled = np.array([_MULTIPOLES.scaled(theta) for theta in np.exp(points.column("ln_theta"))])
    ends = scaled[:, -1:] // 50 * 50  # a compressed spectrum ends early; rounded, for few cases
    nodes = _NODES[ends.max() >= _NODES]
    splines = (make_interp_spline(at, row, axis=1) for at, row in zip(scaled, cmb, strict=True))
    values = np.array([spline(np.minimum(nodes, spline.t[-1])) for spline in splines])
    tt, te, ee = values.swapaxes(0, 1)
    logs = np.stack([np.log(tt), te / np.sqrt(tt * ee), np.log(ee)], axis=1)
    tt, _, ee = typical = np.median(values, axis=0)
    relative = _tolerance(typical, amplitude) / [tt, np.sqrt(tt * ee), ee]
    return _fit_splines(points, logs, relative, np.tile(nodes <= ends, 3))


def _fit_acoustic(points: _Set, rescale: bool) -> dict[str, Array]:
    """The spectra from `split` on, with As exp(-2 tau) divided out."""
    named = [dict(zip(DESIGN.features, row, strict=True)) for row in points.features]
    damped = np.array([damped_amplitude(features) for features in named])
    cmb, amplitude = points.spectra[:, :3] / damped[:, None, None], float(np.median(damped))
    fixed = _NODES[_MULTIPOLES.lmax >= _NODES].astype(int)
    at_nodes, arrays = cmb[..., fixed], {}
    tolerance = _tolerance(np.median(at_nodes, axis=0), amplitude)
    if rescale:
        first = _fit_rescaled(points, cmb, amplitude)
        # The rest is mostly CAMB's own interpolation error, which stays at fixed l.
        at_nodes = at_nodes - [
            first.rescaled_spectra(row, math.exp(features["ln_theta"]), fixed)
            for row, features in zip(points.features, named, strict=True)
        ]
        arrays = first.arrays("stretched/")
    return arrays | _fit_splines(points, at_nodes, tolerance).arrays("linear/")


def _fit_zone(points: _Set, rescale: bool) -> dict[str, Array]:
    ell = _MULTIPOLES.lensing_ell
    logs = np.log(np.column_stack([points.spectra[:, 3, ell], points.sigma8**2]))
    measured = (ell >= _MEASURED_L[0]) & (ell <= _MEASURED_L[1])
    tolerance = np.append(np.where(measured, 1.0, 10.0), 0.3)  # only the ratios count
    values = logs - points.column("logA")[:, None]
    lensing = _fit_scaled(points, points.variables("ln_h"), values, tolerance)
    growth = points.growth_axes()
    along = points.features @ growth.T
    limits = growth - np.outer((along.max(axis=0) + along.min(axis=0)) / 2, _UNIT["one"])
    return {
        "growth_limits": limits / (np.ptp(along, axis=0)[:, None] / 2),
        **lensing.arrays("lensing/"),
        **_fit_acoustic(points, rescale),
    }


def _fit_low(points: _Set) -> dict[str, Array]:
    """The multipoles below `split`, which oscillate with the epoch of reionisation."""
    variables = points.variables("tau", "ln_tau", "ln_reionisation_angle", "ln_h")
    tt, te, ee = points.spectra[:, :3, 2 : _MULTIPOLES.split].swapaxes(0, 1)
    log_amplitude, steps = points.column("logA")[:, None], 12 * len(points.features)
    temperature = np.hstack([np.log(tt) - log_amplitude, te / tt])
    tolerance = np.repeat([2e-3, 1e-5], tt.shape[1])  # TE / TT is about 0.005: 0.2% of each
    first = fit_network(points.features, variables, temperature, tolerance, 32, steps // 3)
    polarisation = np.log(ee) - log_amplitude
    second = fit_network(points.features, variables, polarisation, tolerance[:1], 40, steps)
    return first.arrays("temperature/") | second.arrays("polarisation/")


def _with_features(samples: Sequence[Sample]) -> tuple[_Set, Fit]:
    backgrounds = [background_of(sample) for sample in samples]
    early = np.array([abs(each.dark_fraction[BEFORE_PIVOT]) for each in backgrounds])
    importance = 1 / (1 + early / DESIGN.zones[0].most_early)
    epochs = [[float(sample["zstar"]), float(sample["zdrag"])] for sample in samples]
    recombination = fit_recombination(
        backgrounds, epochs, DESIGN.recombination, _RECOMBINATION_TERMS, importance
    )
    families = [friedmann(tabulated).family for tabulated in (False, True)]
    sound = Sound(families[0], replace(recombination, limits=None))
    computers = [Features(DESIGN.features, family) for family in families]
    rows = []
    for sample, background in zip(samples, backgrounds, strict=True):
        features = computers["wde_w_array" in sample](
            background, sound.acoustics(background), sample
        )
        rows.append([features[name] for name in DESIGN.features])
    spectra, sigma8 = (np.array([each[key] for each in samples]) for key in ("spectra", "sigma8"))
    return _Set(np.array(rows), spectra, sigma8), recombination


def _near(points: _Set, zone: Bounds) -> Array:
    """The points in a zone or in a margin about it, so that its edges are interpolated too."""
    theta, margin = np.exp(points.column("ln_theta")), 0.05 * (zone.most_theta - zone.least_theta)
    near = abs(theta - theta.clip(zone.least_theta, zone.most_theta)) < margin
    return np.asarray(near & (points.column("early_fraction") < 0.01 + 1.1 * zone.most_early))


def fit_model(samples: Sequence[Sample]) -> TrainedModel:
    """Fit every zone. Samples that CAMB could not compute are left out."""
    computed = [each for each in samples if np.isfinite(each.get("spectra", np.nan)).all()]
    if len(computed) < _FEWEST_POINTS:
        raise InputError(f"{len(computed)} points are too few for a fit. Raise --points.")
    points, recombination = _with_features(computed)
    arrays, used = recombination.polynomial.arrays("recombination/"), np.zeros(len(computed), bool)
    for zone in DESIGN.zones:
        near = _near(points, zone)
        if near.sum() < _FEWEST_POINTS:
            raise InputError(
                f"Only {near.sum()} points fell in the {zone.name} zone. Raise --points."
            )
        fitted = _fit_zone(points[near], rescale=zone is not DESIGN.zones[0])
        arrays |= {f"{zone.name}/{key}": value for key, value in fitted.items()}
        used |= near
    counts = {"points": len(computed), "failed": len(samples) - len(computed)}
    return TrainedModel(
        arrays | _fit_low(points[used]), {**ABOUT, "camb": version("camb"), **counts}
    )
