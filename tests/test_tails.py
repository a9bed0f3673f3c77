import numpy as np
import pytest

from cobaya_djs.tails import tail_effective_size


@pytest.mark.parametrize("repeats", [1, 7])
def test_independent_draws_are_worth_their_number_however_often_repeated(repeats):
    rng = np.random.default_rng(0)
    sizes = [
        tail_effective_size(rng.standard_normal((8000, 1)), np.full(8000, repeats * 1.0), 0.95)
        for _ in range(20)
    ]
    assert np.mean(sizes) == pytest.approx(7200, rel=0.12)  # the worse of two noisy limits


def test_a_tail_that_was_visited_once_is_worth_little_though_the_mean_is_steady():
    points = np.random.default_rng(0).standard_normal((8000, 1))
    together = np.argsort(points[:, 0] > np.quantile(points, 0.025), kind="stable")
    assert tail_effective_size(points[together], np.ones(8000), 0.95) < 50
