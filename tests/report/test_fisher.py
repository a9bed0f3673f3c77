import cobaya
import numpy as np
import pandas as pd
import pytest

from cobaya_djs import InputError, coverage, fisher
from cobaya_djs.inference.chains import load_chain
from cobaya_djs.inference.runs import build_model

DJS = "cobaya_djs.JensenShannon"


@pytest.mark.parametrize("name", ["lcdm_djs", "lcdm_modes", "joint_planck"])
def test_fisher_errors_are_those_of_the_chain(packages, checkout, name):
    table = fisher(checkout / f"yamls/{name}.yaml").table
    rows = load_chain(checkout / "chains/reference" / name).rows[table["parameter"]]
    assert table["sigma"].to_numpy() == pytest.approx(rows.std().to_numpy(), rel=0.07)
    assert np.abs((table["best_fit"] - rows.mean().to_numpy()) / table["sigma"]).max() < 0.3


def test_fisher_says_when_a_gaussian_will_not_do(packages, checkout):
    assert "need a chain" in fisher(checkout / "yamls/w0wa_modes.yaml").summary()


def test_the_hessian_is_the_closed_form_and_the_covmat_starts_a_chain(simulated_run, tmp_path):
    simulated_run["likelihood"][DJS].update(spectra="TT", scale=1e6)
    result, model = fisher(simulated_run, tmp_path), build_model(simulated_run)

    def fractions(point):
        model.logposterior(point)
        return (bands := model.likelihood[DJS].model_bands()) / bands.sum()

    best, steps = result.table["best_fit"].to_numpy(), 1e-3 * result.table["sigma"].to_numpy()
    slopes = np.array(
        [fractions(best + step) - fractions(best - step) for step in np.diag(steps)]
    ) / (2 * steps[:, None])
    expected = np.diag(slopes / fractions(best) @ slopes.T / 4)
    assert np.diag(result.hessian)[[0, 1, 4, 5]] == pytest.approx(expected[[0, 1, 4, 5]], rel=0.01)
    simulated_run["sampler"] = {"mcmc": {"covmat": str(tmp_path / "run.covmat"), "max_samples": 1}}
    assert cobaya.run(simulated_run)[1].proposer.get_covariance() == pytest.approx(
        result.covariance.to_numpy()
    )
    assert pd.read_csv(tmp_path / "run.csv")["data"].eq("simulated").all()
    assert (tmp_path / "run.bands.png").is_file()


def test_runs_that_cannot_be_fitted_are_refused(simulated_run, tmp_path):
    (tmp_path / "list.yaml").write_text("[1, 2]")
    flat = {"likelihood": {"one": None}, "params": {"x": {"prior": [0, 1]}}}
    for call, message in [
        (lambda: fisher(tmp_path / "none.yaml"), "Cannot read"),
        (lambda: fisher(tmp_path / "list.yaml"), "not a Cobaya run file"),
        (lambda: fisher({**flat, "params": {"x": 1}}), "samples no parameter"),
        (lambda: coverage(flat, output=tmp_path), "can draw mocks"),
        (lambda: coverage(simulated_run, noise="poisson"), "gaussian or wishart"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
