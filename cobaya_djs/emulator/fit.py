"""Fits the emulator's weights to a set of CAMB results."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np
from scipy.interpolate import make_interp_spline

from cobaya_djs.cosmology.boltzmann import LMAX, SETTINGS
from cobaya_djs.cosmology.dark_energy import CPL, Tabulated
from cobaya_djs.data.simulated_sky import planck_like_variance
from cobaya_djs.emulator.design import BOX, CORE_THETA, TABLE_A
from cobaya_djs.emulator.polynomial import Polynomial, fit_polynomial
from cobaya_djs.emulator.universe import FEATURES, Expander, Recombination
from cobaya_djs.emulator.weights import (
    ELL,
    LENSING_NODES,
    SPLIT,
    Weights,
    amplitudes,
    stretch_of,
)
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

# Name, range of 100 theta_*, and the largest dark-energy fraction at last scattering.
ZONES = (("core", *CORE_THETA, 0.02), ("wide", 0.8, 1.25, 0.02), ("outer", 0.5, 5.0, 1.0))
_FEWEST = 8
_GROWTH = slice(FEATURES.index("ln_g"), None)
_SHARED = ("one", "ln_ombh2", "ln_omch2", "ln_theta", "ns", "mnu", "early", "middle")
_UNIT = dict(zip(FEATURES, np.eye(len(FEATURES)), strict=True))

Lesson = Mapping[str, Array]


def _features(lessons: Sequence[Lesson], recombination: Recombination) -> Array:
    expanders = [Expander(family, recombination) for family in (CPL(), Tabulated(TABLE_A))]
    rows = []
    for each in lessons:
        tabulated = "wde_w_array" in each
        expander = expanders[tabulated]
        history = 1 + each["wde_w_array"] if tabulated else np.array([1 + each["w"], each["wa"]])
        ombh2, omch2, mnu, H0 = (float(each[name]) for name in ("ombh2", "omch2", "mnu", "H0"))
        universe = expander.from_hubble(ombh2, omch2, mnu, history, H0)
        assert universe is not None  # CAMB has computed it
        expander.add_acoustics(universe)
        rows.append(expander.features(universe, *(float(each[n]) for n in ("tau", "As", "ns"))))
    return np.array(rows)


def _fit_recombination(lessons: Sequence[Lesson]) -> Polynomial:
    redshifts = np.array([[each["zstar"], each["zdrag"]] for each in lessons])
    states: list[Array] = []

    def record(state: Array) -> Array:
        states.append(state)
        return np.asarray(redshifts[len(states) - 1])

    early = _features(lessons, record)[:, FEATURES.index("early")]
    return fit_polynomial(np.array(states), np.eye(4), redshifts, 60, 1 / (1 + abs(early) / 0.02))


def _growth_axes(features: Array) -> Array:
    """The principal components of the growth features, as rows acting on all features."""
    scale = np.ones(len(FEATURES))[_GROWTH]
    scale[0] = 0.1  # today's growth matters less to the CMB than its history does
    history = features[:, _GROWTH] * scale
    axes = np.zeros((len(scale), len(FEATURES)))
    axes[:, _GROWTH] = np.linalg.svd(history - history.mean(axis=0), full_matrices=False)[2] * scale
    return axes


def _to_logs(spectra: Array) -> Array:
    """The inverse of `from_logs`, for an array (points, 3, multipoles)."""
    tt, te, ee = spectra.swapaxes(0, 1)
    return np.stack([np.log(tt), te / np.sqrt(tt * ee), np.log(ee)], axis=1)


def _fit_scaled(
    features: Array,
    axes: Array,
    values: Array,
    tolerance: Array,
    most: int,
    known: Array | None = None,
) -> Polynomial:
    """Fit in units of `tolerance`, and give the hardest points less say."""
    mean = values.mean(axis=0)
    targets = (values - mean) / tolerance
    weights = 1 / (1 + abs(features[:, FEATURES.index("early")]) / 0.02)
    fitted = fit_polynomial(features, axes, targets, most, weights, known)
    coefficients = fitted.coefficients * tolerance
    coefficients[0] += mean  # the first term is the constant
    return Polynomial(fitted.transform, fitted.index, coefficients)


def _fit_acoustic(
    features: Array, spectra: Array, axes: Array, linear: bool
) -> tuple[Polynomial, Array, Array]:
    """The polynomial, nodes and components for l >= SPLIT, weighted by Planck-like errors."""
    stretch = np.array([1.0 if linear else stretch_of(row) for row in features])
    nodes = np.r_[26:60:2, 60:120:5, 120:3400:10, 3400:14000:200].astype(float)
    nodes = nodes[: np.searchsorted(nodes, LMAX * stretch.max()) + 1]
    ell = (nodes + 0.5) / stretch[:, None] - 0.5
    values = np.array(
        [
            make_interp_spline(ELL[2:], cmb[:3, 2:], axis=1)(at.clip(2, LMAX)) / amplitudes(row)[1]
            for row, cmb, at in zip(features, spectra, ell, strict=True)
        ]
    )
    typical = np.median(values, axis=0)
    in_muK2 = typical * np.median([amplitudes(row)[1] for row in features])
    variance = planck_like_variance(np.minimum(nodes, 2400), in_muK2)[0]
    tolerance = np.sqrt(variance / np.gradient(nodes).clip(max=10)) * typical[0] / in_muK2[0]
    if not linear:
        tt, _, ee = typical
        values, tolerance = _to_logs(values), tolerance / [tt, np.sqrt(tt * ee), ee]
    # A stretched spectrum ends early or starts late. Nodes share a verdict in groups of ten.
    known = (ell >= nodes[0]) & (ell <= LMAX)
    known = np.logical_and.reduceat(known, np.arange(0, len(nodes), 10), axis=1)
    known = np.tile(known[:, np.arange(len(nodes)) // 10], 3)
    tolerance = tolerance.ravel()
    full = _fit_scaled(features, axes, values.reshape(len(values), -1), tolerance, 450, known)
    outputs = np.array([full(row) for row in features]) / tolerance
    _, power, directions = np.linalg.svd(outputs, full_matrices=False)
    lost = np.cumsum(power[::-1] ** 2)[::-1] / len(outputs)  # in chi^2, by dropping from here
    directions = directions[: min(np.count_nonzero(lost > 3e-5), 110)]
    components = (directions * tolerance).reshape(len(directions), 3, -1).T
    coefficients = full.coefficients / tolerance @ directions.T
    return Polynomial(full.transform, full.index, coefficients), nodes, components


def _fit_zone(name: str, features: Array, spectra: Array, sigma8: Array) -> dict[str, Array]:
    growth = _growth_axes(features)
    log_amplitude = features[:, [FEATURES.index("ln_As")]]
    # One variable for the strength of lensing spares the fit many mixed terms.
    drivers = np.vstack([[_UNIT[n] for n in (*_SHARED, "ln_As")], growth[:5]])
    strength = np.log(spectra[:, 3, 40:400].mean(axis=1))
    lensing = np.linalg.lstsq(features @ drivers.T, strength, rcond=1e-6)[0] @ drivers

    def axes(*names: str) -> Array:
        return np.vstack([[_UNIT[n] for n in (*_SHARED, *names)], lensing, growth[:6]])

    acoustic, nodes, components = _fit_acoustic(features, spectra, axes("tau"), name == "core")
    low = _to_logs(spectra[:, :3, 2:SPLIT] / np.exp(log_amplitude)[..., None])
    potential = np.column_stack([spectra[:, 3, LENSING_NODES], sigma8**2])
    measured = (LENSING_NODES >= 6) & (LENSING_NODES <= 450)
    blocks = {
        "acoustic": acoustic,
        "low": _fit_scaled(
            features,
            axes("ln_tau", "reionisation"),
            low.reshape(len(low), -1),
            np.repeat([2.0, 2.0, 1.0], SPLIT - 2),
            450,
        ),
        "lensing": _fit_scaled(
            features,
            axes("ln_h"),
            np.log(potential) - log_amplitude,
            np.append(np.where(measured, 1.0, 10.0), 0.3),
            250,
        ),
    }
    along = features @ growth.T
    limits = growth - np.outer((along.max(axis=0) + along.min(axis=0)) / 2, _UNIT["one"])
    arrays = {
        "nodes": nodes,
        "components": components.astype(np.float32),
        "growth_limits": limits / (np.ptp(along, axis=0)[:, None] / 2),
    }
    for block, polynomial in blocks.items():
        arrays.update(polynomial.arrays(f"{block}/"))
    return {f"{name}/{key}": value for key, value in arrays.items()}


def fit_weights(lessons: Sequence[Lesson]) -> Weights:
    """Fit every zone. Lessons that CAMB could not compute are left out."""
    lessons = [each for each in lessons if np.isfinite(each.get("spectra", np.nan)).all()]
    recombination = _fit_recombination(lessons)
    features = _features(lessons, recombination)
    spectra, sigma8 = (np.array([each[key] for each in lessons]) for key in ("spectra", "sigma8"))
    theta = np.exp(features[:, FEATURES.index("ln_theta")])
    early = abs(features[:, FEATURES.index("early")])
    arrays = recombination.arrays("recombination/")
    for name, low, high, most_early in ZONES:
        # A margin, so that the edges of a zone are interpolated too.
        margin = 0.02 * (high - low)
        inside = (theta > low - margin) & (theta < high + margin) & (early <= 1.5 * most_early)
        if inside.sum() < _FEWEST:
            raise InputError(f"Only {inside.sum()} points fell in the {name} zone. Raise --points.")
        arrays.update(_fit_zone(name, features[inside], spectra[inside], sigma8[inside]))
    about = {"camb": version("camb"), "settings": SETTINGS, "box": BOX, "zones": ZONES}
    return Weights(arrays, {**about, "points": len(lessons)})
