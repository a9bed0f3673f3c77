"""A global test of w = -1, on LCDM mocks that are tilted towards the data's own excess.

The statistic is the ratio of the marginal likelihoods of free w(z) and LCDM, summed over all
SMOOTHINGS, in linear response. It is one number, so no redshift is picked after the fact.
Few plain mocks reach a ratio that is significant. With r_k the ratio for smoothing k, mocks are
instead drawn from p(d | LCDM) sum_k r_k(d)^tilt, a mixture of Gaussians, and weighted back.
"""

import numpy as np
from scipy import optimize, special

from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.reconstruction.evidence import log_evidence, log_evidences
from cobaya_djs.storage import Array

P_FLOOR = 1e-15  # 8 sigma; no survey's errors are known to be Gaussian so far out
_BATCH = 2000  # mocks that are held in memory at once


class _Ratios:
    """ln r_k(d) = occams[k] + sum(gains[k] (d @ axes[k])^2) / 2, for mocks d = mean + noise."""

    def __init__(self, estimator: Estimator, kernel: Array, null: Array) -> None:
        factors, occams = log_evidences(estimator, kernel)
        of_nuisances = kernel[:, estimator.layout.nuisances]
        lcdm, lcdm_occam = log_evidence(of_nuisances, np.eye(of_nuisances.shape[1]))
        forms = factors.swapaxes(1, 2) @ factors - lcdm.T @ lcdm
        self.gains, self._axes = np.linalg.eigh(forms)
        self._occams = occams - lcdm_occam
        self._means = kernel @ null @ self._axes

    def logs(self, data: Array) -> Array:
        """ln r_k, with shape (smoothings, rows of `data`)."""
        squares = np.einsum("kij,kj->ki", (data @ self._axes) ** 2, self.gains)
        return np.asarray(self._occams[:, None] + squares / 2)

    def log_moments(self, tilt: float) -> Array:
        """ln of the mean of r_k^tilt over plain mocks."""
        precisions = 1 - tilt * self.gains
        terms = tilt * self.gains * self._means**2 / precisions - np.log(precisions)
        return np.asarray(tilt * self._occams + terms.sum(axis=1) / 2)

    def draw(self, tilt: float, count: int, rng: np.random.Generator) -> Array:
        """Tilted mocks, as rows."""
        mocks, counts = [], rng.multinomial(count, special.softmax(self.log_moments(tilt)))
        for k, precisions in enumerate(1 - tilt * self.gains):
            noise = rng.standard_normal((counts[k], len(precisions))) / precisions**0.5
            mocks.append((self._means[k] / precisions + noise) @ self._axes[k].T)
        return np.vstack(mocks)


def lambda_p_value(
    estimator: Estimator, null: Array, mocks: int, rng: np.random.Generator
) -> float:
    """How often mocks of the best LCDM fit, `null`, favour a free w(z) as much as the data do."""
    kernel, data = estimator.linearise(null)
    basis, kernel = np.linalg.qr(kernel)  # the data matter only where some model can move them
    ratios = _Ratios(estimator, kernel, null)
    observed = ratios.logs(data[None] @ basis)
    # The tilt that gives the least Chernoff bound on p centres the mocks on the data's ratio.
    tilt = optimize.minimize_scalar(
        lambda t: special.logsumexp(ratios.log_moments(t) - t * observed.max()),
        bounds=(0, 1 / ratios.gains.max()),
    ).x
    log_norm = special.logsumexp(ratios.log_moments(tilt))
    threshold = special.logsumexp(observed)

    def worth(logs: Array) -> float:
        """The number of plain mocks that these tilted ones stand for."""
        return float(np.exp(log_norm - special.logsumexp(tilt * logs, axis=0)).sum())

    total = worth(observed)  # the data count as one more mock, which keeps p on the safe side
    for start in range(0, mocks, _BATCH):
        logs = ratios.logs(ratios.draw(tilt, min(_BATCH, mocks - start), rng))
        total += worth(logs[:, special.logsumexp(logs, axis=0) >= threshold])
    return float(np.clip(total / (1 + mocks), P_FLOOR, 1))
