import numpy as np
import pytest
from click.testing import CliRunner
from cobaya import run
from cobaya.model import get_model
from scipy.interpolate import CubicSpline

from cobaya_djs import InputError, reconstruct
from cobaya_djs.cli.reconstruct import reconstruct as command
from cobaya_djs.data.supernovae import simulate_supernovae
from cobaya_djs.inference import w_band
from cobaya_djs.inference.chains import load_chain
from cobaya_djs.reconstruction.result import Reconstruction
from cobaya_djs.report.w_plots import binned_residuals

OURS, FREE = "cobaya_djs.LinearResponse", "cobaya_djs.FreeFormW"
A = np.geomspace(1e-5, 1, 400)
TABLE = {"dark_energy_model": "ppf", "use_tabulated_w": True, "wde_a_array": A.tolist()}


def test_union3_gives_its_published_matter_density(packages):
    fit = reconstruct(supernovae="union3", packages_path=packages, nodes=6, mocks=20).facts["lcdm"]
    assert fit["omegam"] == pytest.approx(0.356, abs=0.2 * 0.027)
    assert fit["omegam_sigma"] == pytest.approx(0.027, abs=0.002)


def test_the_command_writes_files_that_read_back_and_keeps_them(tmp_path):
    table = tmp_path / r"$\bad_{name$.txt"  # which Matplotlib would fail to parse
    table.write_text("z H sigma\n0.2 75 4\n0.9 115 9\n")
    arguments = [
        "--supernovae",
        "simulated",
        "--bao",
        "bao_9",
        "--omegam",
        "0.3",
        "0.01",
        "--nodes",
        "10",
    ]
    arguments += ["--hubble", str(table), "-o", str(tmp_path)]
    output = CliRunner().invoke(command, arguments, catch_exceptions=False).output
    result = Reconstruction.load(tmp_path / "w.npz")
    assert "SIMULATED DATA" in output and result.summary() in output
    rows = np.loadtxt(tmp_path / "w.txt").T
    np.testing.assert_allclose(rows, [result.z, result.w, result.sigma], atol=1e-6)
    assert (tmp_path / "w.pdf").stat().st_size and (tmp_path / "w.png").stat().st_size
    assert "--force" in str(CliRunner().invoke(command, arguments).exception)


def test_binned_residuals_scatter_as_their_errors_say():
    data = simulate_supernovae(count=200)
    noise = data.covariance.colour(np.random.default_rng(0).standard_normal((200, 4000)))
    z, residuals, sigma = binned_residuals(data, data.values[:, None] + noise + 19)
    assert len(z) == 20 and abs(residuals.mean()) < 1e-3
    np.testing.assert_allclose(residuals.std(axis=1), sigma, rtol=0.04)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"supernovae": None}, "no data"),
        ({"chain": "chains/run"}, "CHAIN or data"),
        ({"nodes": 2}, "--nodes"),
        ({"mocks": 1}, "--mocks"),
        ({"omegam": (1.3, 0.1)}, "Omega_m"),
        ({"weights": "best"}, "weights"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        reconstruct(**{"supernovae": "simulated", **options})


def short_run(root, free_form, theory=None, **params):
    prior = {"prior": [-1.3, -0.7], "ref": -1, "proposal": 0.02}
    info = {
        "theory": theory or {"camb": {"extra_args": {"dark_energy_model": "ppf"}}},
        "likelihood": {"sn": {"class": OURS, "supernovae": "simulated", "free_form": free_form}},
        "params": {"ombh2": 0.0224, "omch2": 0.12, "H0": 67.3, "w": prior, "wa": -0.1, **params},
    }
    sampler = {"mcmc": {"max_samples": 8, "seed": 1, "measure_speeds": False}}
    run(info | {"sampler": sampler, "output": str(root)})
    return get_model(info)


def test_a_closed_form_band_adds_the_conditional_variance(tmp_path, monkeypatch):
    monkeypatch.setattr(w_band, "DRAWS", 10)
    model = short_run(tmp_path / "run", True)
    result = reconstruct(tmp_path / "run", output=tmp_path)
    means, variances = [], []
    for w in load_chain(tmp_path / "run").draw(10)["w"]:
        model.logpost([w])
        mean, covariance = model.likelihood["sn"].departure(result.z)
        means.append(w - 0.1 * result.z / (1 + result.z) + mean)
        variances.append(covariance.diagonal())
    np.testing.assert_allclose(result.w, np.mean(means, axis=0))
    np.testing.assert_allclose(result.sigma**2, np.var(means, axis=0) + np.mean(variances, axis=0))
    assert result.facts["simulated"]

    record = tmp_path / "run.updated.yaml"
    record.write_text(record.read_text().replace("+h", "+h0"))
    with pytest.raises(InputError, match="have changed"):
        reconstruct(tmp_path / "run")


def test_a_sampled_band_is_that_of_the_tables_which_the_theory_saw(tmp_path):
    theory = {FREE: {"modes": 2}, "camb": {"requires": ["wde_w_array"], "extra_args": TABLE}}
    model = short_run(tmp_path / "run", False, theory)
    result, rows, tables = reconstruct(tmp_path / "run"), load_chain(tmp_path / "run").rows, []
    for point in rows[["w", "dw_1", "dw_2"]].to_numpy():
        model.logpost(point)
        table = CubicSpline(A, model.theory[FREE].get_param("wde_w_array"))
        tables.append(table(1 / (1 + result.z)))
    np.testing.assert_allclose(result.w, np.average(tables, 0, rows["weight"]), atol=1e-4)
    assert abs(result.w - result.arrays["w0wa"]).max() > 0.01

    record = tmp_path / "run.updated.yaml"
    record.write_text(record.read_text().replace(FREE, "another.Theory"))
    with pytest.raises(InputError, match="does not record"):
        reconstruct(tmp_path / "run")


def test_an_ordinary_run_has_its_w0wa_band_if_it_varies_w(tmp_path):
    short_run(tmp_path / "a" / "run", False)
    result, rows = reconstruct(tmp_path / "a" / "run"), load_chain(tmp_path / "a" / "run").rows
    assert result.w[0] == pytest.approx(np.average(rows["w"], weights=rows["weight"]))
    short_run(tmp_path / "run", False, w=-1, omch2={"prior": [0.1, 0.14], "proposal": 0.002})
    with pytest.raises(InputError, match="fixed"):
        reconstruct(tmp_path / "run")
