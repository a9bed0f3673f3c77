import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from cobaya_djs import (
    GaussianStatistic,
    InputError,
    ModesStatistic,
    PowerStatistic,
    PublishedStatistic,
)
from cobaya_djs.errors import Excluded

ELL = np.arange(30, 630.0)
TRUTH = 1000 * (1.3 + np.cos(ELL / 40)) * np.exp(-ELL / 200)
SIGMA = TRUTH * np.sqrt(2 / (2 * ELL + 1)) + ELL / 60
COVARIANCE = np.outer(SIGMA, SIGMA) * 0.2 ** abs(ELL[:, None] - ELL)
TEMPLATES = np.array([TRUTH * np.log(ELL / 200), np.gradient(TRUTH) * ELL])
NOISE = np.random.default_rng(1).multivariate_normal(0 * ELL, COVARIANCE, 1500, method="cholesky")
DATA = TRUTH + NOISE[0]
STATISTICS = {
    "gaussian": GaussianStatistic(DATA, COVARIANCE),
    "modes": ModesStatistic(DATA, COVARIANCE, 2 * ELL + 1),
    "power": PowerStatistic(DATA, COVARIANCE, TRUTH, TEMPLATES),
    "published": PublishedStatistic(DATA, 1e4),
}


def test_gaussian_equals_scipy():
    normal = stats.multivariate_normal(TRUTH, COVARIANCE)
    expected = 2 * (normal.logpdf(TRUTH) - normal.logpdf(DATA))
    assert STATISTICS["gaussian"].chi2(TRUTH) == pytest.approx(expected)


def test_modes_is_chi2_for_small_residuals_and_even_in_them():
    modes, small = STATISTICS["modes"], DATA + 0.01 * NOISE[1] + 1e-4 * TRUTH
    assert modes.chi2(small) == pytest.approx(STATISTICS["gaussian"].chi2(small), rel=1e-5)
    assert modes.chi2(DATA + NOISE[1]) == pytest.approx(modes.chi2(DATA - NOISE[1]))
    assert modes.chi2(DATA) == 0


def test_published_is_the_papers_statistic_with_negative_values_dropped():
    kept = DATA > 0
    assert not kept.all()
    expected = jensenshannon(DATA[kept], TRUTH[kept]) ** 2
    assert STATISTICS["published"].djs(TRUTH) == pytest.approx(expected)
    assert STATISTICS["published"].chi2(5 * TRUTH) == pytest.approx(2e4 * expected)


def test_each_spectrum_is_normalised_on_its_own():
    data, model, labels = [1, 2, 3, 40, 10], [2, 2, 2, 1, 1], ["a", "a", "a", "b", "b"]
    expected = jensenshannon(data[:3], model[:3]) ** 2 + jensenshannon(data[3:], model[3:]) ** 2
    assert PublishedStatistic(data, spectra=labels).djs(model) == pytest.approx(expected)


def test_power_at_the_truth_follows_a_chi2_with_one_freedom_for_each_score():
    values = [STATISTICS["power"].with_data(TRUTH + noise).chi2(TRUTH) for noise in NOISE]
    assert stats.kstest(values, stats.chi2(3).cdf).pvalue > 0.01


@pytest.mark.parametrize("name", ["power", "modes"])
def test_estimates_are_unbiased_with_the_quoted_scatter(name):
    statistic, directions = STATISTICS[name], 1e-4 * np.vstack([TEMPLATES, TRUTH])
    staged = [statistic.linear(TRUTH + step) for step in (0, *directions)]
    estimates = []
    for noise in NOISE:
        centre, *moved = map(statistic.with_data(TRUTH + noise).residuals, staged)
        jacobian = np.transpose(moved - centre)
        estimates.append(-np.linalg.lstsq(jacobian, centre, rcond=None)[0])
    quoted = np.sqrt(np.diag(np.linalg.inv(jacobian.T @ jacobian)))
    assert np.std(estimates, axis=0) / quoted == pytest.approx(1, abs=0.07)
    assert np.mean(estimates, axis=0) / quoted == pytest.approx(0, abs=0.1)


def test_a_mock_far_below_the_reference_still_has_a_likelihood():
    assert np.isfinite(STATISTICS["power"].with_data(np.where(ELL == 600, -1e3, DATA)).chi2(TRUTH))


def test_a_repeated_template_changes_nothing():
    repeated = PowerStatistic(DATA, COVARIANCE, TRUTH, [*TEMPLATES, 2 * TEMPLATES[0], 0 * TRUTH])
    assert repeated.chi2(TRUTH) == pytest.approx(STATISTICS["power"].chi2(TRUTH))


@pytest.mark.parametrize("statistic", STATISTICS.values(), ids=STATISTICS)
def test_residuals_square_to_chi2(statistic):
    assert np.sum(statistic.residuals(statistic.linear(TRUTH)) ** 2) == pytest.approx(
        statistic.chi2(TRUTH)
    )


@pytest.mark.parametrize("name", ["power", "modes", "published"])
def test_a_model_with_no_modal_fraction_is_excluded(name):
    statistic, model = STATISTICS[name], -100 * TRUTH
    for method in statistic.chi2, statistic.shares, statistic.djs:
        with pytest.raises(Excluded):
            method(model)
    for method in statistic.evaluate, statistic.residuals:
        with pytest.raises(Excluded):
            method(statistic.linear(model))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GaussianStatistic([1, 2], [1, 1, 1]), "row of 3"),
        (lambda: GaussianStatistic([1, 2], [1, 1]).chi2([1, np.nan]), "finite"),
        (lambda: ModesStatistic([1, 0], [1, 1]), "positive"),
        (lambda: PublishedStatistic([1, 2], spectra=["a"]), "one spectrum label"),
        (lambda: PowerStatistic([9, -9], [1, 1], [9, 9], [1, 0]), "Band 2 lies over 5 sigma below"),
    ],
)
def test_bad_arrays_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
