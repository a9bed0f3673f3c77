"""Moments of the estimator's exact posterior.

Distances are not linear in w, and a Gaussian at the peak is some 20% too narrow for real data.
That Gaussian serves instead as the proposal of many Metropolis walkers, which move at once.
"""

import numpy as np
from scipy import linalg

from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.storage import Array

_INFORMED = 8  # the directions that data constrain best, in which the proposal adapts
_ROUNDS = 25 * 2 ** np.arange(8)  # steps; only the last round that is run counts


def moments(
    estimator: Estimator, peak: Array, root: Array, samples: int, rng: np.random.Generator
) -> tuple[Array, Array, float]:
    """The mean and covariance of a point, and how many independent samples they are worth.

    The prior is exp(-|root x|^2 / 2). Rounds double in length until `samples` are reached.
    """
    kernel, prior = estimator.kernel(peak), root.T @ root
    axes = linalg.eigh(kernel.T @ kernel, kernel.T @ kernel + prior)[1][:, ::-1]
    centre, points = peak, np.tile(peak, (max(32, samples // 10), 1))

    def excess(x: Array, y: Array) -> Array:
        """-2 ln of the posterior over the proposal's Gaussian."""
        return np.asarray(estimator.chi2(x) + np.sum((x @ prior) * x - y * y, axis=1))

    for steps in _ROUNDS:
        y = np.linalg.solve(axes, (points - centre).T).T
        cost, sums, products = excess(centre + y @ axes.T, y), 0 * y, 0 * axes
        for _ in range(steps):
            # Crank-Nicolson steps of many sizes, which leave that Gaussian unchanged.
            size = rng.uniform(0.1, 1, (len(y), 1)) ** 2
            trial = np.sqrt(1 - size**2) * y + size * rng.standard_normal(y.shape)
            trial_cost = excess(centre + trial @ axes.T, trial)
            moved = trial_cost < cost + 2 * rng.exponential(size=len(y))
            y[moved], cost[moved] = trial[moved], trial_cost[moved]
            sums += y
            products += y.T @ y
        shift = sums.mean(axis=0) / steps
        spread = products / (steps * len(y)) - np.outer(shift, shift)
        points, centre = centre + y @ axes.T, centre + axes @ shift
        covariance = axes @ spread @ axes.T
        effective = len(y) * np.min(covariance.diagonal() / np.var(sums @ axes.T / steps, axis=0))
        if effective >= samples and steps >= _ROUNDS[2]:
            break
        block = spread[:_INFORMED, :_INFORMED]
        factor = np.linalg.cholesky(0.8 * block + 0.2 * np.eye(len(block)))
        axes[:, :_INFORMED] = axes[:, :_INFORMED] @ factor
    return centre, covariance, float(effective)
