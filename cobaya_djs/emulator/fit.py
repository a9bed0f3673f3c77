"""Fits the emulator's weights to a set of CAMB results."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np
from scipy.interpolate import make_interp_spline

from cobaya_djs.cosmology.boltzmann import LMAX, SETTINGS
from cobaya_djs.cosmology.dark_energy import CPL, Tabulated
from cobaya_djs.data.simulated_sky import planck_like_variance
from cobaya_djs.emulator.design import BOX, CORE_THETA, TABLE_A, WIDE_THETA
from cobaya_djs.emulator.network import fit_network
from cobaya_djs.emulator.polynomial import Polynomial, fit_polynomial
from cobaya_djs.emulator.universe import FEATURES, Expander, Recombination
from cobaya_djs.emulator.weights import (
    LENSING_NODES,
    SPLIT,
    Components,
    Weights,
    amplitudes,
    stretched_multipoles,
)
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

# Name, range of 100 theta_*, and the largest dark-energy fraction at last scattering.
ZONES = (
    ("core", *CORE_THETA, 0.02),
    ("wide", *WIDE_THETA, 0.02),
    ("early", 0.9, WIDE_THETA[1], 0.55),
)
_FEWEST = 8
_GROWTH = slice(FEATURES.index("ln_g"), None)
_EARLY = FEATURES.index("early")
_SHARED = ("one", "ln_ombh2", "ln_omch2", "ln_theta", "ns", "mnu", "early", "middle")
_UNIT = dict(zip(FEATURES, np.eye(len(FEATURES)), strict=True))
_NODES = np.r_[SPLIT:60:2, 60:120:5, 120:4000:10].astype(float)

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
    states: list[Array] = []  # one for each lesson, since no two share their ombh2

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


def _variables(features: Array, spectra: Array, *names: str) -> Array:
    """Rows that take the features to a fit's variables: these, the shared ones and growth."""
    growth = _growth_axes(features)
    # One variable for the strength of lensing spares the fit many mixed terms.
    drivers = np.vstack([[_UNIT[name] for name in (*_SHARED, "ln_As")], growth[:5]])
    strength = np.log(spectra[:, 3, 40:400].mean(axis=1))
    lensing = np.linalg.lstsq(features @ drivers.T, strength, rcond=1e-6)[0] @ drivers
    return np.vstack([[_UNIT[name] for name in (*_SHARED, *names)], lensing, growth[:6]])


def _fit_scaled(
    features: Array, variables: Array, values: Array, tolerance: Array, known: Array | None = None
) -> Polynomial:
    """Fit in units of `tolerance`. Points with much early dark energy are hard, and count less."""
    mean, early = values.mean(axis=0), abs(features[:, _EARLY])
    weights = 1 / (1 + early / (0.01 + early.max() / 10))
    fitted = fit_polynomial(features, variables, (values - mean) / tolerance, 800, weights, known)
    coefficients = fitted.coefficients * tolerance
    coefficients[0] += mean  # the first term is the constant
    return Polynomial(fitted.transform, fitted.index, coefficients)


def _fit_components(
    features: Array, variables: Array, values: Array, tolerance: Array, known: Array | None = None
) -> Components:
    """Fit values (points, 3, nodes), then keep the principal components that matter."""
    scale = tolerance.ravel()
    full = _fit_scaled(features, variables, values.reshape(len(values), -1), scale, known)
    outputs = np.array([full(row) for row in features]) / scale
    _, power, directions = np.linalg.svd(outputs, full_matrices=False)
    lost = np.cumsum(power[::-1] ** 2)[::-1] / len(outputs)  # in chi^2, by stopping here
    directions = directions[: np.clip(np.count_nonzero(lost > 3e-5), 1, 90)]
    polynomial = Polynomial(full.transform, full.index, full.coefficients / scale @ directions.T)
    components = (directions * scale).reshape(len(directions), 3, -1).T
    return Components(polynomial, _NODES[: len(components)], components)


def _tolerance(typical: Array, amplitude: float) -> Array:
    """Planck-like errors at the nodes, for spectra that are `amplitude` times `typical`."""
    nodes = _NODES[: typical.shape[1]]
    variance = planck_like_variance(np.minimum(nodes, 2400), amplitude * typical)[0]
    return np.asarray(np.sqrt(variance / np.gradient(nodes)) / amplitude)


def _fit_acoustic(features: Array, spectra: Array, stretch: bool) -> dict[str, Array]:
    """The spectra from SPLIT on, with As exp(-2 tau) divided out."""
    variables = _variables(features, spectra, "tau")
    damped = np.array([amplitudes(row)[1] for row in features])
    cmb, amplitude = spectra[:, :3] / damped[:, None, None], float(np.median(damped))
    fixed = _NODES[_NODES <= LMAX].astype(int)
    at_nodes = cmb[..., fixed]
    tolerance = _tolerance(np.median(at_nodes, axis=0), amplitude)
    arrays = {}
    if stretch:
        x = np.array([stretched_multipoles(row) for row in features])
        nodes = _NODES[x.max() // 50 * 50 >= _NODES]
        splines = (make_interp_spline(at, row, axis=1) for at, row in zip(x, cmb, strict=True))
        values = np.array([spline(np.minimum(nodes, spline.t[-1])) for spline in splines])
        tt, te, ee = values.swapaxes(0, 1)
        logs = np.stack([np.log(tt), te / np.sqrt(tt * ee), np.log(ee)], axis=1)
        tt, _, ee = typical = np.median(values, axis=0)
        relative = _tolerance(typical, amplitude) / [tt, np.sqrt(tt * ee), ee]
        # A compressed spectrum ends early. Rounding that end makes few distinct cases.
        known = np.tile(nodes <= x[:, -1:] // 50 * 50, 3)
        first = _fit_components(features, variables, logs, relative, known)
        # The rest is mostly CAMB's own interpolation error, which stays at fixed l.
        at_nodes = at_nodes - [first.stretched(row, fixed) for row in features]
        arrays = first.arrays("stretched/")
    return arrays | _fit_components(features, variables, at_nodes, tolerance).arrays("linear/")


def _fit_zone(features: Array, spectra: Array, sigma8: Array, stretch: bool) -> dict[str, Array]:
    potential = np.log(np.column_stack([spectra[:, 3, LENSING_NODES], sigma8**2]))
    measured = (LENSING_NODES >= 6) & (LENSING_NODES <= 450)
    lensing = _fit_scaled(
        features,
        _variables(features, spectra, "ln_h"),
        potential - [[amplitudes(row)[0]] for row in features],
        np.append(np.where(measured, 1.0, 10.0), 0.3),
    )
    growth = _growth_axes(features)
    along = features @ growth.T
    limits = growth - np.outer((along.max(axis=0) + along.min(axis=0)) / 2, _UNIT["one"])
    return {
        "growth_limits": limits / (np.ptp(along, axis=0)[:, None] / 2),
        **lensing.arrays("lensing/"),
        **_fit_acoustic(features, spectra, stretch),
    }


def _fit_low(features: Array, spectra: Array) -> dict[str, Array]:
    """The multipoles below SPLIT, which oscillate with the epoch of reionisation."""
    variables = _variables(features, spectra, "tau", "ln_tau", "reionisation", "ln_h")
    tt, te, ee = spectra[:, :3, 2:SPLIT].swapaxes(0, 1)
    log_amplitude = np.array([[amplitudes(row)[0]] for row in features])
    temperature = np.hstack([np.log(tt) - log_amplitude, te / tt])
    tolerance, steps = np.repeat([2e-3, 1e-5], SPLIT - 2), 12 * len(features)
    first = fit_network(features, variables, temperature, tolerance, 32, steps // 3)
    second = fit_network(features, variables, np.log(ee) - log_amplitude, tolerance[:1], 40, steps)
    return first.arrays("temperature/") | second.arrays("polarisation/")


def fit_weights(lessons: Sequence[Lesson]) -> Weights:
    """Fit every zone. Lessons that CAMB could not compute are left out."""
    lessons = [each for each in lessons if np.isfinite(each.get("spectra", np.nan)).all()]
    recombination = _fit_recombination(lessons)
    features = _features(lessons, recombination)
    spectra, sigma8 = (np.array([each[key] for each in lessons]) for key in ("spectra", "sigma8"))
    theta = np.exp(features[:, FEATURES.index("ln_theta")])
    arrays, used = recombination.arrays("recombination/"), np.zeros(len(lessons), dtype=bool)
    for name, low, high, early in ZONES:
        # A margin, so that the edges of a zone are interpolated too.
        margin = 0.05 * (high - low)
        inside = (abs(theta - theta.clip(low, high)) < margin) & (
            features[:, _EARLY] < 0.01 + 1.1 * early
        )
        if inside.sum() < _FEWEST:
            raise InputError(f"Only {inside.sum()} points fell in the {name} zone. Raise --points.")
        zone = _fit_zone(features[inside], spectra[inside], sigma8[inside], stretch=name != "core")
        arrays |= {f"{name}/{key}": value for key, value in zone.items()}
        used |= inside
    arrays |= _fit_low(features[used], spectra[used])
    about = {"camb": version("camb"), "settings": SETTINGS, "box": BOX, "zones": ZONES}
    return Weights(arrays, {**about, "points": len(lessons)})
