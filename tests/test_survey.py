import numpy as np
import pytest

from cobaya_djs import InputError
from cobaya_djs.mixture import Mixture
from cobaya_djs.survey import survey


def start(size):
    return Mixture(np.ones(1), np.zeros((1, size)), np.eye(size)[None])


@pytest.mark.parametrize("size", [2, 12])
def test_it_finds_a_far_and_stretched_gaussian(size):
    rng = np.random.default_rng(0)
    root = np.linalg.qr(rng.standard_normal((size, size)))[0] * np.geomspace(0.03, 30, size)
    mean, whitener = np.full(size, 10.0), np.linalg.inv(root)
    found = survey(lambda x: -np.sum((whitener @ (x - mean)) ** 2) / 2, start(size), rng)
    white = (found.points - mean) @ whitener.T
    assert found.weights @ white == pytest.approx(np.zeros(size), abs=0.3)
    assert found.weights @ white**2 == pytest.approx(np.ones(size), abs=0.35)


def test_a_posterior_that_is_nowhere_near_is_refused():
    with pytest.raises(InputError, match="`ref` and `proposal`"):
        survey(lambda x: 0 if x[0] > 1e3 else -np.inf, start(2), np.random.default_rng(0))
