"""The estimator and the likelihood's kernels in curved universes, against CAMB."""

import camb
import numpy as np
import pytest
from scipy import optimize

from cobaya_djs import InputError, Reconstruction, reconstruct
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import load_supernovae
from cobaya_djs.errors import Excluded
from cobaya_djs.reconstruction.estimator import make_estimator
from cobaya_djs.reconstruction.marginal import Departure
from cobaya_djs.reconstruction.prior import KERNEL_GRID, Z_STAR
from cobaya_djs.reconstruction.probes import Lengths, Probes

JOINT = Probes(load_supernovae("simulated"), load_expansion("bao_9", "hubble_38"))
A = np.append(np.geomspace(1e-5, 0.1, 100), np.geomspace(0.101, 1, 3000))
RDRAG = 147.0


def cambs(w, omegam, omk, H0=67.0):
    """CAMB's background for a table of w at A."""
    omch2 = omegam * (H0 / 100) ** 2 - 0.022 - 0.000645
    parameters = camb.set_params(H0=H0, ombh2=0.022, omch2=omch2, omk=omk, dark_energy_model="ppf")
    parameters.DarkEnergy.set_w_a_table(A, w)
    return camb.get_background(parameters, no_thermo=True)


def lengths(background, rdrag=RDRAG):
    distances = background.angular_diameter_distance(JOINT.z_distance)
    return Lengths(distances, background.hubble_parameter(JOINT.z_hubble), rdrag)


@pytest.mark.parametrize(
    ("prior", "omk"),
    [((0, 0), 0), ((0.15, 0), 0.15), ((-0.05, 0.2), -0.15), ((0.05, 0.1), 0)],
    ids=["flat", "open and fixed", "closed and free", "flat and free"],
)
def test_the_model_is_cambs_and_the_kernel_its_derivative(prior, omk):
    estimator = make_estimator(JOINT, 8, (0.3, 0.2), prior)
    one_plus_w = 0.3 * np.sin(3 * estimator.z)
    point = np.concatenate([one_plus_w, [0.1, 0.2, -0.1], [-0.5] if prior[1] else []])
    w = np.interp(-np.log(A), np.log1p(estimator.z), one_plus_w) - 1
    exact = lengths(cambs(w, 0.32, omk, 67.32 * np.exp(0.06)), 147.05 * np.exp(-0.03))

    ours = JOINT.lengths(estimator.background(point), exact.rdrag)
    np.testing.assert_allclose(ours.logarithms(), exact.logarithms(), atol=1e-5)
    np.testing.assert_allclose(estimator.predict(point), JOINT.predict(exact), atol=2e-3)
    rows = estimator.predict(np.array([0 * point, point]))
    np.testing.assert_allclose(rows[1], estimator.predict(point))
    differences = optimize.approx_fprime(point, estimator.predict, 1e-6)
    np.testing.assert_allclose(estimator.kernel(point), differences, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("omk", [-0.15, 0, 0.15])
def test_the_likelihoods_kernels_are_cambs_differences_and_keep_last_scattering(omk):
    centre, departure = cambs(0 * A - 0.8, 0.3, omk), Departure(JOINT, (1, 0.02), 3, [], True)
    contents = Contents.with_matter(0.3 * 0.67**2, np.zeros(0), omk)
    hubble = centre.hubble_parameter(KERNEL_GRID.z)
    response = departure.response(
        lengths(centre), departure.friedmann.from_hubble(contents, 67, hubble)
    )
    for dw, kernel in zip(departure.basis(A, response).T, response.kernel.T, strict=True):
        step = 0.01 / abs(dw).max()
        up, down = (cambs(sign * step * dw - 0.8, 0.3, omk) for sign in (1, -1))
        difference = (JOINT.predict(lengths(up)) - JOINT.predict(lengths(down))) / (2 * step)
        np.testing.assert_allclose(kernel, difference, atol=1e-3 * abs(difference).max())
        far = [each.angular_diameter_distance(Z_STAR) for each in (up, down)]
        assert far[0] == pytest.approx(far[1], rel=2e-6)


@pytest.mark.parametrize("omk", [-0.1, 0.1])
def test_w_and_curvature_come_back_from_cambs_noise_free_bao(tmp_path, omk):
    exact, z = cambs(-0.9 - 0.2 * (1 - A), 0.3, omk), np.linspace(0.1, 2.4, 24)
    distances = (1 + z) * exact.angular_diameter_distance(z), 1 / exact.h_of_z(z)
    values = np.concatenate(distances) / RDRAG
    bao = {"z": np.tile(z, 2), "value": values, "sigma": 1e-3 * values}
    bao["quantity"] = np.repeat(["DM_over_rs", "DH_over_rs"], len(z))
    options = {"bao": bao, "omegam": (0.3, 0.002), "nodes": 12, "mocks": 20}

    reconstruct(**options, omk=(0, 0.2)).save(tmp_path / "w.npz")
    result = Reconstruction.load(tmp_path / "w.npz")
    fit, error = result.metadata["free"], result.w + 0.9 + 0.2 * result.z / (1 + result.z)
    assert fit["omk_sigma"] < 0.004 and abs(fit["omk"] - omk) < 0.3 * fit["omk_sigma"]
    assert abs(error / result.sigma).max() < 0.5 and abs(error[result.z < 1]).max() < 0.01
    assert f"Omega_k = {fit['omk']:.4f} +- {fit['omk_sigma']:.4f}" in result.summary()
    assert "Prior on Omega_k: 0 +- 0.2" in result.summary()

    fixed = reconstruct(**options, omk=(omk, 0))
    assert fixed.metadata["free"]["chi2"] < 0.1 and fixed.metadata["free"]["omk_sigma"] == 0
    assert f"Prior on Omega_k: {omk} +- 0" in fixed.summary()


@pytest.mark.parametrize(
    ("omk", "means", "message"), [(-1.5, (0.02, -0.5), "too closed"), (0.8, (0.6, 0.5), "no dark")]
)
def test_a_universe_without_a_big_bang_or_dark_energy_has_no_posterior(omk, means, message):
    estimator = make_estimator(JOINT, 4, (0.3, 0.2), (0, 0.5))
    point = np.zeros(estimator.layout.size)
    point[estimator.layout.index("omk")] = omk / 0.5
    assert np.isinf(estimator.chi2(np.array([point, 0 * point]))).tolist() == [True, False]
    with pytest.raises(Excluded):
        estimator.predict(point)
    with pytest.raises(InputError, match=message):
        make_estimator(JOINT, 4, *[(mean, 0.1) for mean in means])
