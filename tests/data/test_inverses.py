"""Inverse covariances whose errors are of a size that a survey could have."""

import numpy as np
import pytest

from cobaya_djs import InputError
from cobaya_djs.components.sky import load_sky
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.emulator.reference import fiducial_spectra

FIRST = np.arange(50, 1500, 50)


def ee_bands(stretch=1.0):
    ee = fiducial_spectra()[2]
    stretched = np.interp(np.arange(50, 1500) * stretch, np.arange(len(ee)), ee)
    return stretched.reshape(-1, 50).mean(axis=1)


def load_ee(values, variances, **more):
    table = {"l": FIRST + 24.5, "Dl": values, "lmin": FIRST, "lmax": FIRST + 49, **more}
    return load_sky({"EE": table, "covariance": np.diag(variances)})


@pytest.mark.parametrize("seed", range(5))
def test_ee_bands_tell_the_inverse_by_their_scatter_or_their_errors(seed):
    sigma = ee_bands() / np.sqrt(25 * FIRST) + 0.3
    values = np.random.default_rng(seed).normal(ee_bands(), sigma)
    assert load_ee(values, sigma**2).covariance.sigma == pytest.approx(sigma)
    with pytest.raises(InputError, match=r"scatter of EE .* not its inverse"):
        load_ee(values, sigma**-2)
    with pytest.raises(InputError, match=r"times those in .* not its inverse"):
        load_ee(values, sigma**-2, sigma=sigma)


def test_errors_on_both_sides_of_one_tell_the_inverse_by_their_pattern():
    sigma = np.geomspace(0.25, 2.2, len(FIRST))
    values = np.random.default_rng(0).normal(ee_bands(), sigma)
    load_ee(values, (1.8 * sigma) ** 2)  # errors that are only generous
    with pytest.raises(InputError, match="not its inverse"):
        load_ee(values, sigma**-2)


@pytest.mark.parametrize("sigma", np.geomspace(1.5, 50, 6))
@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_forecasts_without_noise_are_not_taken_for_inverses(sigma, decimals):
    load_ee((ee_bands(1.03) + 1).round(decimals), np.full(len(FIRST), sigma**2))
    z = np.linspace(0.1, 2, 30)
    hubble = 70 * np.sqrt(0.25 * (1 + z) ** 3 + 0.75 * (1 + z) ** 0.9)
    load_expansion(hubble=(z, hubble.round(decimals)), hubble_covariance=sigma**2 * np.eye(30))


@pytest.mark.parametrize("name", ["LRG_BAO_DMDH.dat", "QSO_BAO_DMDH.txt"])
def test_two_rows_of_eboss_tell_the_inverse_by_its_size(packages, name):
    table = packages / f"data/bao_data/sdss_DR16_{name}"
    matrix = np.loadtxt(table.with_name(f"{table.stem}_covtot.txt"))
    assert load_expansion(table, None, matrix).covariance.matrix == pytest.approx(matrix)
    with pytest.raises(InputError, match=r"line \d: .*not its inverse"):
        load_expansion(table, None, np.linalg.inv(matrix))


def test_errors_in_the_table_vouch_for_a_poor_bao_measurement():
    table = {"z": [0.8, 0.8], "value": [19.5, 19.6], "quantity": ["DM/rd", "DH/rd"]}
    matrix = np.diag([1.5, 2.8]) ** 2
    with pytest.raises(InputError, match="add its errors as `sigma`"):
        load_expansion(table, None, matrix)
    data = load_expansion({**table, "sigma": [1.5, 2.8]}, None, matrix)
    assert data.covariance.matrix == pytest.approx(matrix)
