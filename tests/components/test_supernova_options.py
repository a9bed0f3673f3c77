"""Calibrators, Mb, cuts, the offset and the robust statistic, against plain linear algebra."""

import camb
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from cobaya import run
from cobaya.log import LoggedError
from cobaya.model import get_model

import cobaya_djs
from cobaya_djs.cli import main
from cobaya_djs.inference.data_names import data_of

OURS, EXPANSION = "cobaya_djs.LinearResponse", "cobaya_djs.Expansion"
POINT = {"H0": 72, "ombh2": 0.0224, "omch2": 0.13}
BACKGROUND = camb.get_background(camb.set_params(**POINT))
RNG = np.random.default_rng(0)
Z = np.geomspace(0.005, 1.2, 300)
MODULUS = 5 * np.log10(BACKGROUND.luminosity_distance(Z)) + 25
SHARED = RNG.normal(0, 0.01, (300, 3))
COVARIANCE = 0.12**2 * np.eye(300) + SHARED @ SHARED.T
MB = RNG.multivariate_normal(MODULUS - 19.25, COVARIANCE, method="cholesky")
HOSTS = np.arange(300) < 20
CEPHEIDS = MODULUS + 0.1
SIMULATED = {"supernovae": {"z": Z, "mb": MB}, "supernovae_covariance": COVARIANCE}


def info(likelihood, **params):
    return {"theory": {"camb": None}, "likelihood": likelihood, "params": POINT | params}


def chi2(options, name=OURS, **params):
    options = {"free_form": False, **options} if name == OURS else options
    return -2 * get_model(info({name: options}, **params)).loglike({}, return_derived=False)


def least_chi2(misfit, keep, *free):
    """Of the rows to `keep`, with any multiple of each `free` column taken off."""
    root = np.linalg.cholesky(COVARIANCE[keep][:, keep])
    white = np.linalg.solve(root, np.column_stack([misfit, *free])[keep])
    return np.sum((white[:, 0] - white[:, 1:] @ np.linalg.lstsq(white[:, 1:], white[:, 0])[0]) ** 2)


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    """A description of the simulated supernovae, the first 20 of which are calibrators."""
    folder = tmp_path_factory.mktemp("ladder")
    rows = np.column_stack([Z, MB, HOSTS, np.where(HOSTS, CEPHEIDS, -9)])
    np.savetxt(folder / "sn.txt", rows, header="z mb IS_CALIBRATOR CEPH_DIST")
    np.save(folder / "cov.npy", COVARIANCE)
    entries = {"kind": "supernovae", "reader": "table", "options": {"calibrators": True}}
    entries |= {"files": {"table": "sn.txt", "covariance": "cov.npy"}, "measures": []}
    (folder / "ladder.yaml").write_text(yaml.safe_dump(entries))
    return str(folder / "ladder.yaml")


def test_cuts_and_the_offset():
    cuts = {"supernovae_zmin": 0.02, "supernovae_zmax": 1, "supernovae_exclude": [0.3, 0.5]}
    keep = (Z > 0.02) & (Z <= 1) & ~((Z > 0.3) & (Z <= 0.5))
    expected = least_chi2(MB - MODULUS, keep, Z**0, Z <= 0.1)
    found = chi2(SIMULATED | cuts | {"supernovae_offset_below": 0.1})
    assert found == pytest.approx(expected, abs=0.005)


def test_calibrators_outlast_cuts_and_share_mb_and_the_offset(ladder):
    misfit, keep = MB - np.where(HOSTS, CEPHEIDS, MODULUS), HOSTS | (Z > 0.023)
    options = {"supernovae": ladder, "supernovae_zmin": 0.023}
    assert chi2(options) == pytest.approx(least_chi2(misfit, keep, Z**0), abs=0.005)
    options |= {"use_abs_mag": True, "supernovae_offset_below": 0.1}
    expected = least_chi2(misfit + 19.3, keep, Z <= 0.1)
    assert chi2(options, Mb=-19.3) == pytest.approx(expected, abs=0.005)


def test_sh0es_equals_cobayas_and_counts_once(packages):
    ours = {"supernovae": "pantheonplusshoes", "use_abs_mag": True}
    theirs = chi2({"use_abs_mag": True}, "sn.pantheonplusshoes", Mb=-19.3)
    assert chi2(ours, Mb=-19.3) == pytest.approx(theirs, abs=0.01)
    with pytest.raises(LoggedError, match="SH0ES, which would count twice"):
        get_model(info({OURS: ours, "H0.riess2020Mb": None}))


def test_reconstruct_measures_h0_with_calibrators(ladder):
    result = cobaya_djs.reconstruct(supernovae=ladder, nodes=5, mocks=20, omegam=(0.295, 0.01))
    H0 = 67.32 * np.exp(0.3 * result.arrays["lcdm_point"][-2])
    assert pytest.approx(72 * 10 ** (-0.1 / 5), rel=0.03) == H0
    expected = least_chi2(MB - MODULUS, Z > 0, Z**0, HOSTS)
    assert result.metadata["lcdm"]["chi2"] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("name", [OURS, EXPANSION])
def test_tracers_and_ranges_cut_bao_and_not_h(name):
    z, value = np.array([0.3, 0.5, 0.9, 1.4]), np.array([8.5, 13.5, 21, 29])
    bao = {"z": z, "value": value, "sigma": 0 * z + 0.5, "quantity": ["DM_over_rs"] * 4}
    hubble = {"z": z, "H": [80, 92, 120, 160], "sigma": [5] * 4}
    cuts = {"bao_exclude": ["b", [1, 2]], "hubble_zmin": 0.3}
    found = chi2({"bao": bao | {"tracer": list("ABCD")}, "hubble": hubble, **cuts}, name)
    ratio = BACKGROUND.comoving_radial_distance(z) / BACKGROUND.get_derived_params()["rdrag"]
    of_h = (BACKGROUND.hubble_parameter(z) - hubble["H"]) / 5
    of_bao = (ratio - value) / 0.5
    assert found == pytest.approx(np.sum(of_bao[::2] ** 2) + np.sum(of_h[1:] ** 2), abs=0.001)


def test_the_command_takes_cuts(tmp_path):
    line = "reconstruct --bao bao_9 --bao-exclude WiggleZ --bao-exclude 1,2 --nodes 4 --mocks 20"
    arguments = [*line.split(), "--omegam", "0.3", "0.01", "-o", str(tmp_path)]
    assert "keep 5 of the 9 rows" in CliRunner().invoke(main, arguments).output


def test_a_cut_makes_other_data_and_stops_a_resumed_run(tmp_path):
    whole, cut = (info({EXPANSION: {"bao": "bao_9", "bao_zmax": z}}) for z in (None, 1))
    assert data_of(whole) != data_of(cut)
    common = {"output": str(tmp_path / "run"), "sampler": {"mcmc": {"max_samples": 3}}}
    common["params"] = POINT | {"H0": {"prior": [60, 80], "ref": 70, "proposal": 0.3}}
    run(whole | common)
    with pytest.raises(LoggedError, match="changed since this run began"):
        run(cut | common, resume=True)


def test_robust_names_impostors_and_is_not_dragged_by_them():
    faint = MB + 1.5 * np.isin(np.arange(300), [250, 270, 280, 290])

    def slope(magnitudes, statistic):
        """The change of chi2 across the truth, which is in proportion to the bias."""
        table = {"name": [f"sn{i}" for i in range(300)], "z": Z, "mb": magnitudes}
        options = SIMULATED | {"supernovae": table, "statistic": statistic, "free_form": False}
        model = get_model(info({OURS: options}, omch2={"prior": [0.1, 0.2]}))
        low, high = (model.loglike([omch2], return_derived=False) for omch2 in (0.125, 0.135))
        return high - low, model.likelihood[OURS].set_aside()

    (dragged, none), (held, aside) = slope(faint, "chi2"), slope(faint, "robust")
    assert abs(held - slope(MB, "robust")[0]) < abs(dragged - slope(MB, "chi2")[0]) / 5
    named = {aside.labels[i].split()[0] for i in aside.indices[:4]}
    assert none is None and named == {"sn250", "sn270", "sn280", "sn290"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"supernovae": "simulated", "statistic": "robust"}, "needs 240"),
        ({"supernovae": "simulated", "statistic": "djs"}, "chi2 or robust"),
        ({"bao": "bao_9", "statistic": "robust"}, "supernovae only"),
        ({"bao": "bao_9", "use_abs_mag": True}, "no data to act on"),
        ({"bao": "bao_9", "hubble_zmax": 1}, "no data to act on"),
        ({"supernovae": "simulated", "use_abs_mag": True}, "needs the parameter Mb"),
        ({"supernovae": "simulated", "supernovae_zmin": "0.1"}, "is a redshift"),
        ({"supernovae": "simulated", "supernovae_zmin": 1.69}, "one redshift only"),
        ({"supernovae": "simulated", "supernovae_offset_below": 0.01}, "both sides"),
        ({"supernovae": "simulated", "supernovae_exclude": [0.5, 0.3]}, "as \\[low, high\\]"),
        ({"bao": "bao_9", "bao_zmin": 2}, "leave nothing"),
        ({"bao": "bao_9", "bao_exclude": [[2, 3]]}, "no row has"),
        ({"bao": "bao_9", "bao_exclude": ["LRG"]}, "the tracers 6dFGS, SDSS_MGS"),
    ],
)
def test_bad_options_stop_at_start_up(options, message):
    with pytest.raises(LoggedError, match=message):
        chi2(options)


@pytest.mark.parametrize("name", ["use_abs_mag", "statistic", "bao_z_min"])
def test_reconstruct_refuses_by_name(name):
    with pytest.raises(cobaya_djs.InputError, match=f"no option `{name}`"):
        cobaya_djs.reconstruct(supernovae="simulated", **{name: True})


def robust_on(z, magnitudes, sigma=0.12):
    table = {"z": z, "mb": magnitudes, "sigma": np.full(len(z), sigma)}
    options = {"supernovae": table, "statistic": "robust", "free_form": False}
    return get_model(info({OURS: options})).likelihood[OURS].set_aside()


@pytest.mark.parametrize(("row", "shift"), [(-1, 2.5), (-1, -0.9), (-2, 2.5), (0, 2.5)])
def test_robust_finds_an_outlier_that_stands_alone(row, shift):
    z = np.r_[np.linspace(0.02, 1, 397), 1.3, 1.7, 2.2]
    magnitudes = 5 * np.log10(BACKGROUND.luminosity_distance(z))
    magnitudes[row] += shift
    aside = robust_on(z, magnitudes)
    assert list(aside.position[aside.indices]) == [z[row]]
    assert aside.residuals[aside.indices] == pytest.approx(shift / 0.12, rel=0.1)


@pytest.mark.parametrize(("step", "sigma"), [(1.5, 0.12), (0, 0.02)])
def test_robust_refuses_to_set_aside_over_a_third(step, sigma):
    with pytest.raises(LoggedError, match="too small, or they are not one population"):
        robust_on(Z, MB + step * (np.arange(300) % 2), sigma)


def test_an_offset_of_the_calibrators_alone_is_refused(ladder):
    with pytest.raises(LoggedError, match="leave H0 free"):
        chi2({"supernovae": ladder, "supernovae_zmin": 0.1, "supernovae_offset_below": 0.1})


def test_each_column_of_chi2_has_its_own_label():
    model = get_model(info({OURS: {"supernovae": "simulated", "bao": "bao_9"}}))
    labels = model.parameterization.labels()
    assert labels["chi2_dw"] != labels["chi2__dw"]
