import numpy as np
import pytest
from scipy import optimize, special

from cobaya_djs import InputError, reconstruct
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import simulate_supernovae
from cobaya_djs.reconstruction import posterior
from cobaya_djs.reconstruction.estimator import make_estimator
from cobaya_djs.reconstruction.posterior import Draws, sample
from cobaya_djs.reconstruction.prior import penalty
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.ridge import Posterior, Ridge

SUPERNOVAE = Probes(simulate_supernovae(count=10, error=0.005), None)


def fitted(probes, omk=(0, 0)):
    estimator = make_estimator(probes, 4, omk=omk)
    rows = penalty(estimator.z, (1, 0.02))
    return estimator, rows, estimator.fit(rows, estimator.fit_constant())


@pytest.mark.parametrize("omk", [(0, 0), (0.05, 0.15)])
def test_walkers_agree_with_importance_sampling_from_the_prior(omk):
    (estimator, rows, peak), rng = fitted(SUPERNOVAE, omk), np.random.default_rng(0)
    root = estimator.layout.prior_root(rows)
    points = rng.standard_normal((600_000, len(root))) @ np.linalg.pinv(root).T
    weights = special.softmax(-np.concatenate([*map(estimator.chi2, np.split(points, 60))]) / 2)
    mean, sigma = weights @ points, np.cov(points.T, aweights=weights).diagonal() ** 0.5
    draws = sample(estimator, rows, peak, 5000, rng)
    assert draws.effective_samples >= 5000
    assert abs((draws.mean - mean) / sigma).max() < 0.06
    np.testing.assert_allclose(draws.covariance.diagonal() ** 0.5, sigma, rtol=0.05)
    assert abs((mean - peak) / sigma).max() > 0.2  # so a Gaussian at the peak would fail


@pytest.mark.parametrize(
    ("supernovae", "omegam_sigma", "w0_sigma"), [("union3", 0.0450, 0.159), (None, 0.0513, 0.385)]
)
def test_both_arms_of_the_real_ridge_are_sampled(packages, supernovae, omegam_sigma, w0_sigma):
    """The values are those of the prior's draws in validate_reconstruction.py's `brute_force`."""
    result = reconstruct(supernovae=supernovae, bao="desi_dr2", packages_path=packages)
    assert result.metadata["free"]["omegam_sigma"] == pytest.approx(omegam_sigma, rel=0.04)
    assert result.sigma[0] == pytest.approx(w0_sigma, rel=0.04)


@pytest.mark.parametrize("entry", [4, 0], ids=["omegam", "w today"])
@pytest.mark.parametrize("slicing", [Posterior.curved_slices, Posterior.straight_slices])
def test_a_ridge_is_one_to_one_and_knows_its_jacobian(slicing, entry):
    target = Posterior(*fitted(Probes(SUPERNOVAE.supernovae, load_expansion("bao_9"))), entry)
    ridge = Ridge(target, slicing(target))
    coordinates = np.random.default_rng(1).standard_normal((8, 7))
    coordinates[:, 0] = np.linspace(-1.3, 0.3, 8)
    np.testing.assert_allclose(ridge.locate(ridge.place(coordinates)), coordinates, atol=1e-7)
    jacobians = [optimize.approx_fprime(c, lambda c: ridge.place(c[None])[0]) for c in coordinates]
    assert np.ptp(np.linalg.slogdet(jacobians)[1] - ridge.log_jacobian(coordinates)) < 1e-3


def test_effective_samples_count_repeats_once_and_see_the_error_of_a_sigma():
    rng, weights = np.random.default_rng(2), np.full((20_000, 5), 1e-5)
    repeated = rng.standard_normal((20_000, 1, 1)).repeat(5, axis=1)
    assert Draws(repeated, weights).effective_samples == pytest.approx(20_000, rel=0.1)
    # A kurtosis of 6 gives the variance of a variance as 5 / N, where a Gaussian has 2 / N.
    tailed = rng.laplace(size=(20_000, 5, 1))
    assert Draws(tailed, weights).effective_samples == pytest.approx(40_000, rel=0.1)


def test_a_ridge_that_the_walkers_have_left_does_not_stop_them(monkeypatch):
    expected = sample(*fitted(SUPERNOVAE), 1000, np.random.default_rng(4)).covariance.diagonal()
    monkeypatch.setattr(posterior, "_FAR", 0)
    draws = sample(*fitted(SUPERNOVAE), 1000, np.random.default_rng(4))
    np.testing.assert_allclose(draws.covariance.diagonal() ** 0.5, expected**0.5, rtol=0.1)


def test_a_band_that_is_not_sampled_well_enough_is_refused(monkeypatch):
    monkeypatch.setattr(posterior, "_ROUNDS", (1, 1, 1))
    monkeypatch.setattr(posterior, "_WALKERS", 200)
    with pytest.raises(InputError, match="of 5000 needed"):
        sample(*fitted(SUPERNOVAE), 5000, np.random.default_rng(3))
