import cobaya
import numpy as np
import pandas as pd
import pytest

from cobaya_djs import verify
from cobaya_djs.inference.chains import load_chain

DJS = "cobaya_djs.JensenShannon"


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


def test_verify_gives_camb_the_runs_templates(simulated_run, tmp_path):
    simulated_run["sampler"]["cobaya_djs.FastMCMC"]["max_samples"] = 4
    simulated_run["params"]["mnu"] = {"prior": [0.0, 0.3], "ref": 0.1, "proposal": 0.01}
    cobaya.run(simulated_run, output=str(root := tmp_path / "run"))
    assert abs(verify(root, 2, 0, tmp_path, processes=1).points["dchi2"]).max() < 0.2


def test_verify_takes_a_chain_that_records_no_settled_option(packages, checkout, tmp_path):
    root = checkout / "chains/reference/freeform_djs"
    assert abs(verify(root, 2, output=tmp_path, processes=1).points["dchi2"]).max() < 0.2
