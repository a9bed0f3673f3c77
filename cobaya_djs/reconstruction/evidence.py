"""The marginal likelihood of the weights: their choice, and a global test of w = -1."""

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


def _log_determinant(matrix: Array) -> float:
    return float(np.linalg.slogdet(matrix)[1])


def _log_evidence(kernel: Array, data: Array, root: Array) -> Array:
    """ln p(d) + |d|^2 / 2 for each column of `data`, under the prior exp(-|root x|^2 / 2)."""
    prior = root.T @ root
    precision, score = kernel.T @ kernel + prior, kernel.T @ data
    gained = np.sum(score * np.linalg.solve(precision, score), axis=0)
    return np.asarray((gained + _log_determinant(prior) - _log_determinant(precision)) / 2)


def _log_evidences(z: Array, kernel: Array, data: Array) -> Array:
    return np.array([_log_evidence(kernel, data, prior_root(penalty(z, w))) for w in WEIGHTS])


def _choose(estimator: Estimator, point: Array, rule: str) -> Array:
    kernel, data = estimator.linearise(point)
    if rule == "evidence":
        # The posterior mean of the prior's width, slope^(-1/2), and of ln(curvature / slope).
        # The peak often lies at the stiffest weights, and then gives too narrow a band.
        odds = special.softmax(_log_evidences(estimator.z, kernel, data))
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


def lambda_p_value(
    estimator: Estimator, null: Array, mocks: int, rng: np.random.Generator
) -> float:
    """How often mocks of the best LCDM fit, `null`, favour a free w(z) as much as the data do.

    The statistic is the ratio of marginal likelihoods, averaged over all WEIGHTS, in linear
    response about `null`. It is one number, so that no redshift is picked after the fact.
    """
    kernel, data = estimator.linearise(null)
    ratios = []
    for size in np.diff(np.append(np.arange(0, mocks, 2000), mocks)):
        noise = rng.standard_normal((len(data), size))
        columns = np.column_stack([data, (kernel @ null)[:, None] + noise])
        free = special.logsumexp(_log_evidences(estimator.z, kernel, columns), axis=0)
        ratio = free - _log_evidence(kernel[:, -3:], columns, np.eye(3))
        ratios.append(np.sum(ratio[1:] >= ratio[0]))
    return float((1 + sum(ratios)) / (1 + mocks))
