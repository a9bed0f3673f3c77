import numpy as np
import pytest
from scipy import linalg, stats
from scipy.spatial.distance import jensenshannon

from cobaya_djs import RobustStatistic
from cobaya_djs.divergence.weightings import robust


def test_the_constants_are_scipys_integrals():
    a = stats.norm.expect(lambda x: (x / np.cosh(x / 3)) ** 2, lb=-12, ub=12)
    b = stats.norm.expect(lambda x: (x / np.cosh(x / 3) ** 2) ** 2, lb=-12, ub=12)
    assert (a, b, a * a / b) == pytest.approx(
        (robust.MEAN_SLOPE, robust.PULL_VARIANCE, robust.EFFICIENCY), rel=1e-8
    )


def test_it_is_scipys_divergence_of_symmetrically_whitened_residuals():
    correlation, sigma = 0.4 ** abs(np.subtract.outer(*[np.arange(5)] * 2)), np.arange(1.0, 6)
    data = sigma * [0.1, -1, 4, -12, 1e6]
    u = np.tanh(linalg.solve(linalg.sqrtm(correlation), data / sigma) / 3)
    for values, covariance, contrast in [
        (data, correlation * np.outer(sigma, sigma), u),
        (data, sigma**2, np.tanh(data / sigma / 3)),
    ]:
        statistic, model = RobustStatistic(values, covariance), np.zeros(5)
        terms = jensenshannon([1 + contrast, 1 - contrast], [1 - contrast, 1 + contrast]) ** 2
        assert statistic.shares(model) == pytest.approx(terms)
        assert statistic.chi2(model) == pytest.approx(18 * 1.2736 * terms.sum(), rel=1e-4)
        assert np.sum(statistic.residuals(model) ** 2) == pytest.approx(statistic.chi2(model))
        assert statistic.weights(model) == pytest.approx(1 - contrast**2)
