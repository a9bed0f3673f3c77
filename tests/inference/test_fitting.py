import numpy as np
import pytest
from scipy import optimize

from cobaya_djs.inference.coverage import plan_mocks
from cobaya_djs.inference.fitting import best_fit
from cobaya_djs.inference.runs import EMULATOR, SharedModel, build_model

DJS = "cobaya_djs.JensenShannon"


@pytest.mark.parametrize("edge", [0, -0.05])  # the theory's own, and one in the prior
@pytest.mark.parametrize(("w", "wa"), [(-0.9, 1.3), (-0.6, 0.9), (-1.2, 1.3)])
def test_a_best_fit_on_a_cut_is_the_best_point_along_it(tmp_path, w, wa, edge):
    """Simulated H(z), to 1%, of a universe that lies beyond w + wa = 0."""
    z = np.linspace(0.1, 2.3, 23)
    dark = (1 + z) ** (3 * (1 + w + wa)) * np.exp(-3 * wa * z / (1 + z))
    hubble = 70 * np.sqrt(0.29 * (1 + z) ** 3 + 0.71 * dark)
    np.savetxt(file := tmp_path / "h.txt", np.c_[z, hubble, hubble / 100], header="z H sigma")
    params = {"ombh2": 0.0224, "omch2": 0.12, "H0": {"prior": [50, 90], "ref": 70, "proposal": 1}}
    params["w"] = {"prior": [-3, 1], "ref": -1, "proposal": 0.02}
    params["wa"] = {"prior": [-3, 2], "ref": 0, "proposal": 0.05}
    model = build_model(
        {
            "theory": {EMULATOR: None},
            "likelihood": {"cobaya_djs.Expansion": {"hubble": str(file)}},
            "params": params,
            "prior": {"cut": f"lambda w, wa: 0 if w + wa < {edge} else -np.inf"} if edge else {},
        }
    )
    along = optimize.minimize(
        lambda x: -model.logpost([x[0], x[1], edge - x[1] - 1e-9]), [70, -0.8], method="Nelder-Mead"
    )
    assert model.logpost(best_fit(model).point) == pytest.approx(-along.fun, abs=0.005)


def test_a_gaussian_without_residuals_is_fitted_exactly():
    toy = "lambda a, b: -((a - 1) ** 2 + (a - b) ** 2 / 4) / 2"
    params = {name: {"prior": [-99, 99], "ref": 0, "proposal": 1} for name in "ab"}
    fit = best_fit(build_model({"likelihood": {"toy": toy}, "params": params}))
    assert fit.point == pytest.approx([1, 1], abs=1e-3)
    assert fit.covariance == pytest.approx(np.array([[1, 1], [1, 5]]), rel=1e-3)


def test_mocks_change_no_likelihood_and_write_no_file(simulated_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = plan_mocks(SharedModel(simulated_run, None), "run", 2, "gaussian", 0)
    first, other, again = (job.fit_mock(number).point for number in (0, 1, 0))
    assert list(first) == list(again) != list(other)
    job.run(processes=1)
    used, fresh = job.model.get(), build_model(simulated_run)
    assert used.logpost(first) == fresh.logpost(first)
    assert list(tmp_path.iterdir()) == []
