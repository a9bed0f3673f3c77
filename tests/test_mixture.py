import numpy as np
import pytest
from scipy import stats

from cobaya_djs.mixture import FREEDOM, Mixture


def banana(rng, count):
    x, y = rng.standard_normal((2, count))
    return np.column_stack([x, x**2 + 0.3 * y])


def test_its_density_is_scipys():
    rng = np.random.default_rng(0)
    mixture = Mixture.fit(banana(rng, 3000), np.ones(3000), rng)
    points = mixture.draw(rng, 50)
    parts = zip(mixture.weights, mixture.centres, mixture.roots, strict=True)
    expected = sum(w * stats.multivariate_t(c, r @ r.T, FREEDOM).pdf(points) for w, c, r in parts)
    assert mixture.log_density(points) == pytest.approx(np.log(expected))


def test_importance_sampling_from_it_gives_a_bananas_norm_and_tail():
    rng = np.random.default_rng(1)
    mixture = Mixture.fit(banana(rng, 3000), np.ones(3000), rng)
    points = mixture.draw(rng, 50_000)
    x, y = points.T
    weights = stats.norm.pdf(x) * stats.norm.pdf(y, x**2, 0.3) / np.exp(mixture.log_density(points))
    assert weights.mean() == pytest.approx(1, abs=0.02)
    assert np.mean(weights * (x > 2)) == pytest.approx(stats.norm.sf(2), rel=0.1)
    assert weights.mean() ** 2 / np.mean(weights**2) > 0.5


def test_a_gaussian_gets_one_cluster_and_the_wide_t():
    rng = np.random.default_rng(2)
    points = rng.standard_normal((4000, 6)) * np.geomspace(1e-9, 1e3, 6)
    assert len(Mixture.fit(points, rng.integers(1, 4, 4000), rng).weights) == 2
