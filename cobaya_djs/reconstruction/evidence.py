"""The marginal likelihood in linear response, and the choice of weights that it leads to."""

import itertools
from typing import Any

import numpy as np
from scipy import special

from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction.estimator import Estimator, prior_root
from cobaya_djs.reconstruction.prior import checked_weights, penalty
from cobaya_djs.storage import Array

RULES = ("evidence", "chi2")
# Equally likely before the data: slope weights that let w change by 0.1 to 3 over a unit of
# ln(1 + z), and smoothing lengths sqrt(curvature / slope) of 0.03 to 0.3.
WEIGHTS = np.array(
    [(s, s * r) for s, r in itertools.product(np.logspace(-1, 2, 7), (1e-3, 1e-2, 1e-1))]
)


def log_evidence(kernel: Array, root: Array) -> tuple[Array, float]:
    """B and c of ln p(d) + |d|^2 / 2 = |B d|^2 / 2 + c, under the prior exp(-|root x|^2 / 2)."""
    orthogonal, posterior_root = np.linalg.qr(np.vstack([kernel, root]))
    occam = np.linalg.slogdet(root.T @ root)[1] / 2 - np.linalg.slogdet(posterior_root)[1]
    return orthogonal[: len(kernel)].T, float(occam)


def log_evidences(z: Array, kernel: Array) -> tuple[Array, Array]:
    """B and c for each of WEIGHTS."""
    forms = [log_evidence(kernel, prior_root(penalty(z, weights))) for weights in WEIGHTS]
    return np.array([factor for factor, _ in forms]), np.array([occam for _, occam in forms])


def _choose(estimator: Estimator, point: Array, rule: str) -> Array:
    kernel, data = estimator.linearise(point)
    if rule == "evidence":
        # The posterior mean of the prior's width, slope^(-1/2), and of ln(curvature / slope).
        # The peak often lies at the stiffest weights, and then gives too narrow a band.
        factors, occams = log_evidences(estimator.z, kernel)
        odds = special.softmax(np.sum((factors @ data) ** 2, axis=1) / 2 + occams)
        slope, curvature = WEIGHTS.T
        return np.exp([0, odds @ np.log(curvature / slope)]) / float(odds @ slope**-0.5) ** 2
    count = estimator.probes.count
    for weights in WEIGHTS[1::3][::-1]:
        fitted = kernel @ estimator.gain(kernel, penalty(estimator.z, weights)) @ data
        if abs(estimator.probes.floor + np.sum((data - fitted) ** 2) - count) < (2 * count) ** 0.5:
            return np.asarray(weights)
    raise InputError(
        f"No weights bring chi2 within {count} +- {(2 * count) ** 0.5:.1f}, as happens for a third "
        "of all data sets even if the model is right. Use --weights evidence."
    )


def fit(estimator: Estimator, weights: Any) -> tuple[Array, tuple[float, float]]:
    """The best point and its weights, which are given or chosen by one of RULES."""
    point = estimator.fit_constant()
    if not (isinstance(weights, str) and weights in RULES):
        weights = checked_weights(weights)
        return estimator.fit(penalty(estimator.z, weights), point), weights
    chosen = _choose(estimator, point, weights)
    for _ in range(8):
        used = checked_weights(chosen)
        point = estimator.fit(penalty(estimator.z, used), point)
        chosen = _choose(estimator, point, weights)
        if np.allclose(chosen, used, rtol=0.05):
            break
    return point, used
