"""Fits a `Regression`: a Gaussian process whose kernel is a polynomial with a scale for each
variable, so that a few dozen points can show which of twenty variables matter.

The outputs' principal components share the kernel. Each has its own amplitude and noise, at their
most likely values. scikit-learn has neither that nor such a kernel.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cobaya_djs.emulator.correction import Regression
from cobaya_djs.storage import Array

_ORDERS = np.arange(5)
_NOISE_LEVELS = np.geomspace(1e-10, 1e3, 53)  # that are tried, in units of the kernel
_RATES = np.geomspace(1, 300, 12)  # at which a rough function forgets its value
_NEGLIGIBLE_CHI2 = 1e-4  # what the principal components that are left out may add
_MOST_COMPONENTS = 40
# The normal priors on the logarithms of the metric and of each order.
_METRIC_MEAN, _METRIC_WIDTH, _ORDER_WIDTH = -2.0, 3.0, 2.0


class _Solution(NamedTuple):
    weights: Array  # (points, components)
    fitted: Array
    minus_log_evidence: float
    gradient: Array  # by each entry of the kernel


def _solve(kernel: Array, scores: Array, noise: Array) -> _Solution:
    root, count = noise[:, None] ** -0.5, len(scores)
    values, vectors = np.linalg.eigh(root * kernel * root.T)
    vectors *= root
    rotated, variances = vectors.T @ scores, np.abs(values) + _NOISE_LEVELS[:, None]
    squares = (1 / variances) @ rotated**2  # (levels, components)
    costs = (count * np.log(squares) + np.log(variances).sum(axis=1, keepdims=True)) / 2
    best = costs.argmin(axis=0)
    inverses, squares = 1 / variances[best].T, squares[best, np.arange(len(best))]
    weights = vectors @ (inverses * rotated)
    # Small components matter less, but there is much to learn from them about the metric.
    sizes = np.linalg.norm(scores, axis=0)
    votes = np.sqrt(sizes / sizes.max())
    gradient = (vectors * (inverses @ votes)) @ vectors.T
    gradient -= (weights * count * votes / squares) @ weights.T
    return _Solution(weights, kernel @ weights, costs.min(axis=0) @ votes, gradient / 2)


def _smooth(x: Array, scores: Array, noise: Array) -> tuple[Array, Array, _Solution]:
    """The likeliest metric and orders of the polynomial kernel."""
    mean = np.append(np.full(x.shape[1], _METRIC_MEAN), -_ORDERS)
    width = np.repeat([_METRIC_WIDTH, _ORDER_WIDTH], [x.shape[1], len(_ORDERS)])

    def solved(logs: Array) -> tuple[Array, Array, Array, _Solution]:
        metric, orders = np.split(np.exp(logs), [x.shape[1]])
        s = (x * metric) @ x.T
        powers = np.cumprod([np.ones_like(s), *[s] * (len(orders) - 1)], axis=0)
        return metric, orders, powers, _solve(np.tensordot(orders, powers, 1), scores, noise)

    def objective(logs: Array) -> tuple[float, Array]:
        (metric, orders, powers, solution), offset = solved(logs), (logs - mean) / width
        by_s = solution.gradient * np.tensordot(orders[1:] * _ORDERS[1:], powers[:-1], 1)
        by_metric = metric * np.einsum("ik,ik->k", by_s @ x, x)
        gradient = np.append(by_metric, orders * np.tensordot(powers, solution.gradient, 2))
        return solution.minus_log_evidence + offset @ offset / 2, gradient + offset / width

    bounds, options = [(-16, 4)] * len(mean), {"ftol": 1e-5, "maxiter": 60}
    found = minimize(objective, mean, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    metric, orders, _, solution = solved(found.x)
    return metric, orders, solution


def _rough(x: Array, scores: Array, noise: Array) -> tuple[Array, Array, _Solution]:
    """The same for Ornstein and Uhlenbeck's kernel, in one variable."""
    trials = [(rate, _solve(np.exp(-rate * abs(x - x.T)), scores, noise)) for rate in _RATES]
    rate, solution = min(trials, key=lambda trial: trial[1].minus_log_evidence)
    return np.array([rate]), np.zeros(0), solution


def _leading(powers: Array) -> Array:
    """The indices of the components that are not negligible, by their mean chi2."""
    order = np.argsort(powers)
    kept = order[np.cumsum(powers[order]) > _NEGLIGIBLE_CHI2]
    return np.sort(kept[-_MOST_COMPONENTS:] if len(kept) else order[-1:])


def fit_regression(
    x: Array, values: Array, tolerance: Array, noise: Array, rough: int | None = None
) -> Regression:
    """`values` has a row for each row of `x`, and `noise` the relative variance of that row.

    They are smooth in all the variables, or else a `rough` function of the one with that index.
    """
    scaled, metric = values / tolerance, np.zeros(x.shape[1])
    used = np.flatnonzero(np.ptp(x, axis=0) > 0.05) if rough is None else [rough]
    _, sizes, directions = np.linalg.svd(scaled / np.sqrt(noise)[:, None], full_matrices=False)
    directions = directions[_leading(sizes**2 / len(x))]
    fit = _smooth if rough is None else _rough
    metric[used], orders, solution = fit(x[:, used], scaled @ directions.T, noise)
    kept = _leading(np.mean(solution.fitted**2, axis=0))
    basis = (directions[kept] * tolerance).astype(np.float32)
    return Regression(metric, orders, solution.weights[:, kept], basis)
