import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

from cobaya_djs import InputError, jensen_shannon

weights = st.lists(st.just(0.0) | st.floats(1e-3, 1e3), min_size=6, max_size=6).filter(any)


@given(weights, weights)
def test_equals_scipy_and_is_symmetric_and_bounded(p, q):
    value = jensen_shannon(p, q)
    assert value == pytest.approx(np.nan_to_num(jensenshannon(p, q) ** 2), abs=1e-12)
    assert value == jensen_shannon(q, p)
    assert 0 <= jensen_shannon(p, q, base=2) <= 1 + 1e-12


@given(weights, weights, weights)
def test_its_root_is_a_metric(p, q, r):
    sides = [jensen_shannon(*pair) ** 0.5 for pair in ((p, q), (q, r), (p, r))]
    assert sides[2] <= sides[0] + sides[1] + 1e-7


def test_keeps_its_digits_for_nearly_equal_inputs():
    step = 2.0**-30
    assert jensen_shannon([1, 1], [1 + step, 1 - step]) == pytest.approx(
        step**2 / 8, rel=1e-9, abs=0
    )


@pytest.mark.parametrize("q", [[1, -1], [0, 0], [1, np.nan], [1, 2, 3], [[1, 2]]])
def test_bad_weights_are_refused(q):
    with pytest.raises(InputError):
        jensen_shannon([1, 2], q)
