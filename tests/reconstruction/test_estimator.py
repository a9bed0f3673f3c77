import numpy as np
import pytest
from scipy import stats

from cobaya_djs import InputError
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import load_supernovae, simulate_supernovae
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.estimate import estimate
from cobaya_djs.reconstruction.estimator import make_estimator
from cobaya_djs.reconstruction.probes import Probes

SNAP = Probes(load_supernovae("simulated"), None)
JOINT = Probes(load_supernovae("simulated"), load_expansion("bao_9", "hubble_38"))


def test_a_mock_is_a_new_estimator_whose_data_scatter_about_its_point():
    estimator, rng = make_estimator(JOINT, 4), np.random.default_rng(0)
    point, data = np.full(estimator.layout.size, 0.2), JOINT.data.copy()
    chi2 = [estimator.mock(point, rng).chi2(point) for _ in range(300)]
    assert np.mean(chi2) == pytest.approx(JOINT.count - 1, abs=2.5)  # less the absolute magnitude
    np.testing.assert_array_equal(estimator.probes.data, data)
    with pytest.raises(AttributeError):
        estimator.probes = SNAP


def test_the_evidence_is_the_gaussian_density_of_the_data():
    rng = np.random.default_rng(1)
    kernel, root, data = rng.normal(size=(6, 4)), rng.normal(size=(5, 4)), rng.normal(size=6)
    covariance = np.eye(6) + kernel @ np.linalg.solve(root.T @ root, kernel.T)
    exact = stats.multivariate_normal.logpdf(data, cov=covariance) - stats.norm.logpdf(data).sum()
    factor, occam = evidence.log_evidence(kernel, root)
    assert np.sum((factor @ data) ** 2) / 2 + occam == pytest.approx(exact)


def test_evidence_finds_a_wiggle_and_the_test_rejects_lambda():
    rng = np.random.default_rng(2)
    wiggly = simulate_supernovae(lambda z: -1 + 0.2 * np.sin(4 * z), 0.3, error=0.001, rng=rng)
    result = estimate(make_estimator(Probes(wiggly, None), 20, (0.3, 0)), mocks=100, samples=300)
    assert (abs(result.w + 1 - 0.2 * np.sin(4 * result.z)) < 3 * result.sigma).all()
    assert result.w.max() > -0.85
    assert result.metadata["degrees_of_freedom"] > 3
    assert "p < 1e-15 (over 8.0 sigma)" in result.summary()


def test_the_result_does_not_depend_on_the_nodes():
    coarse, fine = (estimate(make_estimator(JOINT, n, (0.3, 0.01)), mocks=20) for n in (20, 58))
    np.testing.assert_allclose(coarse.metadata["weights"], fine.metadata["weights"], rtol=0.1)
    assert abs((coarse.w - fine.w[::3]) / coarse.sigma).max() < 0.15
    np.testing.assert_allclose(coarse.sigma, fine.sigma[::3], rtol=0.1)


def test_components_diagonalise_the_fisher_matrix_and_resolution_keeps_a_constant():
    arrays = estimate(make_estimator(SNAP, 12, (0.3158, 0)), "5,0.1", 20, samples=100).arrays
    rebuilt = arrays["components"].T * arrays["information"] @ arrays["components"]
    np.testing.assert_allclose(rebuilt, arrays["fisher"], atol=1e-9)
    assert (np.diff(arrays["information"]) <= 0).all()
    np.testing.assert_allclose(arrays["resolution"].sum(axis=1), 1, atol=0.06)


def test_the_papers_rule_holds_chi2_near_the_number_of_points():
    estimator = make_estimator(SNAP, 12)
    assert abs(estimator.chi2(evidence.fit(estimator, "chi2")[0]) - 50) < 10
    with pytest.raises(InputError, match=r"within 50 \+- 10"):
        evidence.fit(make_estimator(Probes(simulate_supernovae(), None), 12), "chi2")


def test_too_few_redshifts():
    with pytest.raises(InputError, match="more redshifts"):
        make_estimator(Probes(simulate_supernovae(count=3), None))
