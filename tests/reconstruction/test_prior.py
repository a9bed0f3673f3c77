import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, quad

from cobaya_djs import InputError
from cobaya_djs.reconstruction.prior import Z_FADE, SmoothModes, penalty

X = np.linspace(0, np.log1p(Z_FADE), 4001)


def roughness(functions, slope, curvature):
    first, second = (np.diff(functions, n, axis=0) / X[1] ** n for n in (1, 2))
    return X[1] * (slope * first.T @ first + curvature * second.T @ second)


@pytest.mark.parametrize("nodes", [40, 160])
def test_the_penalty_is_an_integral_whatever_the_nodes(nodes):
    x = np.linspace(0, 1, nodes)
    rows = penalty(np.expm1(x), (2, 0.1))
    exact = quad(lambda x: 2 * (3 * np.cos(3 * x)) ** 2 + 0.1 * (9 * np.sin(3 * x)) ** 2, 0, 1)[0]
    assert np.sum((rows[:-1] @ np.sin(3 * x)) ** 2) == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize("removed", [[], ["w"], ["w", "wa"]])
def test_modes_are_unit_normal_under_the_penalty(removed):
    family = SmoothModes((2, 0.1), 6, removed)
    basis = family.basis(np.exp(-X))
    np.testing.assert_allclose(roughness(basis, 2, 0.1), np.eye(6), atol=3e-3)
    integral = 3 * cumulative_trapezoid(basis, X, axis=0, initial=0)
    np.testing.assert_allclose(family.density_basis(np.exp(-X)), integral, atol=1e-6)
    assert abs(family.basis(np.array([0.1, 1e-4]))).max() < 1e-12


def test_modes_are_orthogonal_to_what_the_run_samples():
    x = np.linspace(0, 7, 7001)
    a = np.exp(-x)
    integrand = (0.3158 / a**3 + 0.6842) ** -1.5 / a  # Eq. 5 for a distant source
    weight = np.cumsum(integrand[::-1])[::-1]
    overlaps = [weight, weight * (1 - a)] @ SmoothModes((1, 0.02), 8, ["w", "wa"]).basis(a)
    assert abs(overlaps).max() < 2e-4 * weight.sum()


@pytest.mark.parametrize(
    ("weights", "count"),
    [((0, 1), 8), ("1", 8), (3, 8), ((1, np.nan), 8), ((1, 1), 0), ((1, 1), 2.5)],
)
def test_bad_options(weights, count):
    with pytest.raises(InputError, match=r"weights|modes"):
        SmoothModes(weights, count, [])
