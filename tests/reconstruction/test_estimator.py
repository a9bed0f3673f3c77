import camb
import numpy as np
import pytest
from scipy import optimize, stats

from cobaya_djs import InputError
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import load_supernovae, simulate_supernovae
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.result import Reconstruction, estimate, make_estimator

SNAP = Probes(load_supernovae("simulated"), None)
JOINT = Probes(load_supernovae("simulated"), load_expansion("bao_9", "hubble_38"))


def test_the_model_is_cambs_and_the_kernel_its_derivative():
    estimator = make_estimator(JOINT, 8)
    point = np.append(0.3 * np.sin(3 * estimator.z), [0.1, 0.2, -0.1])
    omegam, h0, rdrag = estimator.nuisance(point)
    a = np.geomspace(1e-3, 1, 4000)
    w = np.interp(-np.log(a), np.log1p(estimator.z), point[:-3]) - 1
    omch2 = omegam * (h0 / 100) ** 2 - 0.022 - 0.000645
    parameters = camb.set_params(H0=h0, ombh2=0.022, omch2=omch2, dark_energy_model="ppf")
    parameters.DarkEnergy.set_w_a_table(a, w)
    exact = camb.get_background(parameters, no_thermo=True)
    distances = exact.angular_diameter_distance(JOINT.z_distance)
    lengths = np.concatenate([distances, exact.hubble_parameter(JOINT.z_hubble), [rdrag]])
    np.testing.assert_allclose(estimator.predict(point), JOINT.predict(lengths), atol=2e-3)
    differences = optimize.approx_fprime(point, estimator.predict, 1e-6)
    np.testing.assert_allclose(estimator.kernel(point), differences, rtol=1e-4, atol=1e-4)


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
    assert result.facts["degrees_of_freedom"] > 3
    assert "p < 1e-15 (over 8.0 sigma)" in result.summary()


def test_the_result_does_not_depend_on_the_nodes():
    coarse, fine = (estimate(make_estimator(JOINT, n, (0.3, 0.01)), mocks=20) for n in (20, 58))
    np.testing.assert_allclose(coarse.facts["weights"], fine.facts["weights"], rtol=0.1)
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


def test_few_samples_and_bad_fits_draw_warnings():
    result = estimate(make_estimator(SNAP, 6, (0.3, 0)), mocks=20, samples=400)
    assert "WARNING" not in result.summary()
    result.facts["effective_samples"] = 40
    assert "rests on 40 independent samples" in result.summary()
    result.facts["free"]["chi2"] = 120
    assert "no smooth w(z) fits" in result.summary()


def test_a_stored_count_of_plain_mocks_keeps_its_own_floor(tmp_path):
    result = estimate(make_estimator(SNAP, 6, (0.3, 0)), mocks=1000, samples=400)
    del result.facts["p_floor"]
    result.facts["p_value"] = 1 / 1001
    result.save(tmp_path / "w.npz")
    assert "p < 0.001 (over 3.3 sigma)" in Reconstruction.load(tmp_path / "w.npz").summary()


def test_too_few_redshifts():
    with pytest.raises(InputError, match="more redshifts"):
        make_estimator(Probes(simulate_supernovae(count=3), None))
