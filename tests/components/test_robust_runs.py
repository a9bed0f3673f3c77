"""`robust` in whole runs, on simulated data with bad rows."""

import logging

import cobaya
import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from cobaya.log import LoggedError
from scipy import stats

from cobaya_djs import InputError, fisher
from cobaya_djs.components.surveyor import Surveyor
from cobaya_djs.inference.fitting import best_fit
from cobaya_djs.inference.runs import EMULATOR, build_model

DJS, EXPANSION = "cobaya_djs.JensenShannon", "cobaya_djs.Expansion"
Z = np.linspace(0.1, 2, 20)
TRUE_H = FlatLambdaCDM(70, 0.1424 / 0.49, Tcmb0=2.7255).H(Z).value


def hubble_run(folder, pulls, error=0.02, ref=70, statistic="robust"):
    """H0 from a table of H(z), each row so many sigmas from H0 = 70."""
    rows = np.column_stack([Z, TRUE_H * (1 + error * pulls), error * TRUE_H])
    np.savetxt(folder / "simulated.txt", rows, header="z H sigma")
    H0 = {"prior": [40, 100], "ref": ref, "proposal": 70 * error}
    return {
        "theory": {EMULATOR: None},
        "likelihood": {
            EXPANSION: {"hubble": str(folder / "simulated.txt"), "statistic": statistic}
        },
        "params": {"ombh2": 0.0224, "omch2": 0.12, "mnu": 0, "H0": H0},
        "sampler": {"mcmc": {"seed": 1, "max_samples": 150, "measure_speeds": False}},
    }


@pytest.fixture
def pulls():
    values = np.random.default_rng(1).standard_normal(len(Z))
    values[[2, 5]] = 12, 30
    return values


def test_fisher_names_the_bad_rows_and_has_the_posteriors_width(tmp_path, pulls):
    run = hubble_run(tmp_path, pulls)
    result, model = fisher(run, tmp_path), build_model(run)
    (best,), (sigma,) = result.table["best_fit"], result.table["sigma"]
    below, peak, above = (model.logpost([best + step * sigma]) for step in (-0.3, 0, 0.3))
    assert (2 * peak - below - above) / 0.3**2 == pytest.approx(1, rel=0.02)
    assert abs(best - 70) < 2 * sigma
    assert "2 of 20 data set aside: H z=0.6 (+" in result.summary()
    assert list(np.flatnonzero(pd.read_csv(tmp_path / "run.residuals.csv")["set_aside"])) == [2, 5]
    assert (tmp_path / "run.residuals.png").is_file()
    assert result.goodness["chi2"][0] == pytest.approx(pulls @ pulls, rel=0.05)
    assert result.goodness["chi2_p"][0] < 0.003


@pytest.mark.parametrize("statistic", ["chi2", "djs", "robust"])
def test_the_goodness_of_fit_is_that_of_the_chi2_distribution(tmp_path, statistic):
    pulls = np.random.default_rng(2).standard_normal(len(Z))
    row = fisher(hubble_run(tmp_path, pulls, statistic=statistic)).goodness.iloc[0]
    assert row["chi2_mocks"] == pytest.approx(len(Z) - 1, abs=0.7)
    assert row["chi2_p"] == pytest.approx(stats.chi2.sf(row["chi2"], len(Z) - 1), abs=0.07)


def test_each_data_set_has_the_chi2_of_its_own_likelihood(tmp_path, pulls):
    run = hubble_run(tmp_path, pulls, statistic="chi2")
    options = run["likelihood"].pop(EXPANSION)
    run["likelihood"] = {
        "bao": {"class": EXPANSION, "bao": "bao_9"},
        "hubble": {"class": EXPANSION, **options},
    }
    apart = fisher(run).goodness["chi2"][:2]
    for name, more in (EXPANSION, {}), ("cobaya_djs.LinearResponse", {"free_form": False}):
        run["likelihood"] = {name: {"bao": "bao_9", **options, **more}}
        together = fisher(run).goodness.set_index("set")["chi2"]
        assert list(together[["bao", "hubble"]]) == pytest.approx(list(apart), rel=1e-3)


def test_the_log_names_the_bad_rows(tmp_path, pulls, caplog):
    with caplog.at_level(logging.INFO):
        cobaya.run(hubble_run(tmp_path, pulls))
    assert "2 of 20 data set aside: H z=0.6 (+" in caplog.text


def test_where_all_is_flat_a_fit_finds_the_peak_and_a_chain_stops(tmp_path, pulls, caplog):
    run = hubble_run(tmp_path, pulls, error=2e-4, ref=95)
    assert best_fit(build_model(run)).point == pytest.approx([70], abs=0.1)
    cobaya.run(run)
    assert "Do not use this run" in caplog.text
    run["sampler"]["mcmc"].update(max_samples=5000, learn_proposal=False)
    with pytest.raises(LoggedError, match=r"stuck.*20 of 20.*`ref`"):
        cobaya.run(run)


def test_a_fit_that_sets_most_data_aside_is_refused(tmp_path):
    with pytest.raises(InputError, match="errors are too small"):
        fisher(hubble_run(tmp_path, 20 * np.random.default_rng(0).standard_normal(len(Z)), 0.005))


def test_the_cmb_peak_is_found_from_a_far_h0(simulated_run):
    params = simulated_run["params"]
    del params["theta_MC_100"], params["cosmomc_theta"]
    params["H0"] = {"prior": [40, 100], "ref": 67.3, "proposal": 1}
    simulated_run["likelihood"][DJS]["weighting"] = "modes"
    expected = best_fit(build_model(simulated_run))
    params["H0"]["ref"], params["omch2"]["ref"] = 76, 0.13
    simulated_run["likelihood"][DJS]["weighting"] = "robust"
    simulated_run["sampler"] = {"mcmc": {"seed": 1, "max_samples": 600, "measure_speeds": False}}
    model = build_model(simulated_run)
    surveyor = Surveyor(model, model.theory[EMULATOR])
    found = surveyor.locate(surveyor.theory.emulating([]), surveyor.start())
    chain = cobaya.run(simulated_run)[1].products()["sample"]
    last = chain.data[list(chain.sampled_params)].iloc[-1]
    for point, sigmas in (best_fit(model).point, 1), (found.weights @ found.points, 1), (last, 4):
        assert np.all(abs(point - expected.point) < sigmas * expected.sigma)
