import numpy as np
import pytest
from scipy import special, stats

from cobaya_djs.data.supernovae import load_supernovae, simulate_supernovae
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.estimator import make_estimator
from cobaya_djs.reconstruction.prior import penalty
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.significance import lambda_p_value


def constant_w(w, omegam):
    supernovae = simulate_supernovae(lambda z: w + 0 * z, count=8)
    estimator = make_estimator(Probes(supernovae, None), 4, omegam)
    return estimator, estimator.fit_constant(free=False)


@pytest.mark.parametrize("omk", [(0, 0), (0, 0.1)])
def test_p_values_are_uniform_under_lambda(omk):
    probes = Probes(load_supernovae("simulated"), None)
    estimator, rng = make_estimator(probes, 8, omk=omk), np.random.default_rng(3)
    values = []
    for _ in range(150):
        mock = estimator.mock(np.zeros(estimator.layout.size), rng)
        values.append(lambda_p_value(mock, mock.fit_constant(free=False), 199, rng))
    assert stats.kstest(values, "uniform").pvalue > 0.01


def test_tilted_mocks_agree_with_a_count_of_plain_ones():
    (estimator, null), rng = constant_w(-0.65, (0.3, 0.02)), np.random.default_rng(0)
    kernel, data = estimator.linearise(null)
    rows = np.vstack([data, kernel @ null + rng.standard_normal((150_000, len(data)))])

    def log_density(design, root):
        signal = design @ np.linalg.solve(root.T @ root, design.T)
        return stats.multivariate_normal.logpdf(rows, cov=np.eye(len(data)) + signal)

    roots = [estimator.layout.prior_root(penalty(estimator.z, s)) for s in evidence.SMOOTHINGS]
    free = [log_density(kernel, root) for root in roots]
    lcdm = log_density(kernel[:, estimator.layout.nuisances], np.eye(3))
    ratios = special.logsumexp(free, axis=0) - lcdm
    counted = np.mean(ratios[1:] >= ratios[0])
    assert 0.002 < counted < 0.05
    assert lambda_p_value(estimator, null, 20_000, rng) == pytest.approx(counted, rel=0.12)


def test_a_thousand_mocks_reach_six_sigma(monkeypatch):
    """Under weights so stiff that w is constant, the test is that of one Gaussian number."""
    monkeypatch.setattr(evidence, "SMOOTHINGS", [(1e9, 0)])
    estimator, null = constant_w(-0.55, (0.3158, 0))
    kernel, data = estimator.linearise(null)
    response = kernel[:, estimator.layout.w].sum(axis=1)
    exact = abs(response @ data) / np.linalg.norm(response)
    p_value = lambda_p_value(estimator, null, 1000, np.random.default_rng(1))
    assert 5.5 < exact < 8
    assert stats.norm.isf(p_value / 2) == pytest.approx(exact, abs=0.05)
