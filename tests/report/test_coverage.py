import numpy as np
import pytest

from cobaya_djs import coverage

DJS = "cobaya_djs.JensenShannon"


@pytest.mark.parametrize("noise", ["gaussian", "wishart"])
def test_the_joint_run_covers(packages, checkout, tmp_path, noise):
    result = coverage(checkout / "yamls/joint_djs.yaml", 200, noise, output=tmp_path, processes=1)
    for column, ideal in {"bias": 0, "scatter": 1, "cover68": 0.68, "cover95": 0.95}.items():
        assert np.all(abs(result.table[column] - ideal) < 3.5 * result.table[f"{column}_err"])
    assert "stand-in: cobaya_djs.LowT, cobaya_djs.LowE" in result.summary()


def test_coverage_exposes_an_uncalibrated_scale(simulated_run, tmp_path):
    simulated_run["likelihood"][DJS].update(spectra="TT", scale=1e8)
    table = coverage(simulated_run, 40, output=tmp_path, processes=1).table.set_index("parameter")
    assert table["scatter"]["ns"] > 2
