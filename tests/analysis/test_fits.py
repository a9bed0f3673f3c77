import cobaya
import numpy as np
import pandas as pd
import pytest
from cobaya.yaml import yaml_dump_file

from cobaya_djs import InputError, coverage, fisher, verify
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


@pytest.mark.parametrize("noise", ["gaussian", "wishart"])
def test_the_joint_run_covers(packages, checkout, tmp_path, noise):
    result = coverage(checkout / "yamls/joint_djs.yaml", 200, noise, output=tmp_path, processes=1)
    for column, ideal in {"bias": 0, "scatter": 1, "cover68": 0.68, "cover95": 0.95}.items():
        assert np.all(abs(result.table[column] - ideal) < 3.5 * result.table[f"{column}_err"])
    assert "stand-in: cobaya_djs.LowE" in result.summary()


def test_coverage_exposes_an_uncalibrated_scale(simulated_run, tmp_path):
    simulated_run["likelihood"][DJS].update(spectra="TT", scale=1e8)
    table = coverage(simulated_run, 40, output=tmp_path, processes=1).table.set_index("parameter")
    assert table["scatter"]["ns"] > 2


def test_coverage_is_the_same_on_any_number_of_processes(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(run := tmp_path / "run.yaml"), simulated_run)
    for processes in (1, 2):
        coverage(run, 60, output=tmp_path / str(processes), processes=processes)
    assert (
        mpiexec("-m", "cobaya_djs", "coverage", run, "--mocks", 60, "-o", tmp_path / "mpi").count(
            "Mocked"
        )
        == 1
    )
    assert (
        len({(tmp_path / f"{folder}/run.gaussian.csv").read_text() for folder in (1, 2, "mpi")})
        == 1
    )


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


def test_verify_finds_a_planted_error_and_pairs_weights_past_a_rejected_point(
    simulated_run, tmp_path
):
    simulated_run["sampler"]["cobaya_djs.FastMCMC"]["max_samples"] = 4
    cobaya.run(simulated_run, output=str(root := tmp_path / "run"))
    rows = load_chain(root, 0).rows.assign(weight=1)
    rows.loc[1, "theta_MC_100"] = 1.3  # no H0 gives this
    rows.loc[2, f"chi2__{DJS}"] += 2
    np.savetxt(f"{root}.1.txt", rows, header=" ".join(rows.columns))
    result = verify(root, 4, 0, tmp_path, processes=1)
    weights = result.points["weight"].to_numpy()
    assert weights / weights[0] == pytest.approx([1, 0, np.e, 1], rel=0.05)
    assert "CAMB rejects 1" in result.summary() and "NOT CONVERGED" in result.summary()
    for part in ("points", "shifts"):
        assert not pd.read_csv(tmp_path / f"run.{part}.csv")["converged"].any()


def test_an_error_on_one_rank_stops_them_all(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(run := tmp_path / "run.yaml"), simulated_run)
    (script := tmp_path / "faulty.py").write_text(
        "from cobaya import mpi\n"
        "from cobaya_djs.report import coverage\n"
        "from cobaya_djs.cli import main\n"
        "if mpi.rank():\n"
        "    coverage.SharedModel.get = lambda *_: 1 / 0\n"
        "main()\n"
    )
    output = mpiexec(script, "coverage", run, "--mocks", 40, "-o", tmp_path, fails=True)
    assert "ZeroDivisionError" in output
