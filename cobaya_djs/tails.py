"""How well a Markov chain has sampled its tails (Vehtari et al. 2021, arXiv:1903.08008)."""

import numpy as np

from cobaya_djs.storage import Array

_BATCHES = 40


def tail_effective_size(points: Array, weights: Array, level: float) -> float:
    """The independent samples that the worst limit of any parameter's `level` interval is worth.

    `points` (rows, parameters) are in the chain's order. The share of steps beyond a
    limit scatters between batches; independent samples would scatter binomially.
    """
    edges = np.cumsum(weights)
    marks = np.linspace(0, edges[-1], _BATCHES + 1)
    tail, variances = (1 - level) / 2, []
    for column in points.T:
        order = np.argsort(column)
        below = np.empty_like(edges)
        below[order] = np.cumsum(weights[order])
        # The weight that each row has beyond the lower limit, and beyond the upper.
        for beyond in tail * edges[-1] - (below - weights), below - (1 - tail) * edges[-1]:
            running = np.append(0, np.cumsum(np.clip(beyond, 0, weights)))
            shares = np.diff(np.interp(marks, np.append(0, edges), running)) / marks[1]
            variances.append(shares.var(ddof=1) / _BATCHES)
    return float(tail * (1 - tail) / max(variances))
