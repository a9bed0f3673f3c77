import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.data.covariance import Covariance
from cobaya_djs.data.distances import reference_distances
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import Supernovae, simulate_supernovae
from cobaya_djs.reconstruction.probes import Lengths, Probes


def lengths(probes, omegam):
    distances = reference_distances(probes.z_distance, omegam=omegam)[0] / (1 + probes.z_distance)
    hubble = C_KM_S / reference_distances(probes.z_hubble, omegam=omegam)[1]
    return Lengths(distances, hubble, 147)


@given(st.sampled_from([2, 20, 64, 65, 150]), st.floats(0.1, 0.6), st.integers(0, 99))
def test_compression_keeps_the_chi2_of_the_full_data(count, omegam, seed):
    rng = np.random.default_rng(seed)
    # A wide gap leaves some of the splines without data.
    z = rng.permutation(np.append(rng.uniform(0.002, 0.6, count - 1), 2.2))
    shared = rng.normal(0, 0.03, (count, 3))
    matrix = shared @ shared.T + np.diag(rng.uniform(0.01, 0.04, count))
    mu = 5 * np.log10((1 + z) * reference_distances(z)[0]) + rng.normal(-19, 0.15, count)
    expansion = load_expansion("bao_9", "hubble_38")
    probes = Probes(Supernovae("test", z, z + 1e-3, mu, Covariance(matrix), ""), expansion)

    misfit = mu - 5 * np.log10((1.001 + z) * reference_distances(z, omegam=omegam)[0])
    inverse = np.linalg.inv(matrix)
    misfit -= inverse.sum(axis=0) @ misfit / inverse.sum()
    rest = expansion.values - expansion.predict(
        *reference_distances(expansion.z, None, omegam), 147
    )
    exact = misfit @ inverse @ misfit + rest @ np.linalg.solve(expansion.covariance.matrix, rest)
    ours = probes.floor + np.sum((probes.data - probes.predict(lengths(probes, omegam))) ** 2)
    assert ours == pytest.approx(exact, abs=1e-3)


def test_mocks_have_the_chi2_of_the_full_data():
    probes, rng = Probes(simulate_supernovae(count=100), None), np.random.default_rng(0)
    mocks = [probes.mock(probes.data, rng) for _ in range(2000)]
    chi2 = [mock.floor + np.sum((mock.data - probes.data) ** 2) for mock in mocks]
    assert np.mean(chi2) == pytest.approx(99, abs=0.9)
    assert np.var(chi2) == pytest.approx(2 * 99, rel=0.1)
