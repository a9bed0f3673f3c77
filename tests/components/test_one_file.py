"""A CMB data set and a statistic, each added from outside the package by one file."""

import cobaya
import numpy as np
import pytest
from cobaya.bib import get_bib_info
from cobaya.log import LoggedError

from cobaya_djs import InputError
from cobaya_djs.data.catalogue import named_set
from cobaya_djs.emulator.reference import fiducial_spectra
from cobaya_djs.inference.runs import build_model

GAUSSIAN, DJS = "cobaya_djs.Gaussian", "cobaya_djs.JensenShannon"
ELL = np.arange(600, 700)
POINT = {"ombh2": 0.0224, "omch2": 0.1195, "tau": 0.054, "logA": 3.043, "ns": 0.966}
DESCRIPTION = """
kind: cmb
title: My telescope
reader: tables
files: {TT: tt.txt, TE: te.txt, EE: ee.txt, covariance: covariance.npy}
measures: [my patch]
nuisances:
  A_mine:
    powers: {TT: -2, TE: -2, EE: -2}
    prior: {dist: norm, loc: 1, scale: 3e-3}
    proposal: 1e-3
  P_mine:
    powers: {TE: -1, EE: -2}
    prior: {min: 0.9, max: 1.1}
    ref: 1
    proposal: 0.01
bibtex: "@misc{Mine, note = {Simulated}}"
"""
STATISTIC = """
import numpy as np
from cobaya_djs import GaussianStatistic

class Cauchy(GaussianStatistic):
    def residuals(self, staged):
        x = super().residuals(staged)
        return np.sign(x) * np.sqrt(2 * np.log1p(x**2 / 2))

STATISTIC = Cauchy
"""


@pytest.fixture
def mine(tmp_path):
    """The description's path, and the simulated bands and covariance beside it."""
    values = fiducial_spectra()[:, ELL]
    sigma = 0.1 * np.concatenate([values[0], (values[0] * values[2]) ** 0.5, values[2]])
    index = np.arange(len(sigma))
    covariance = np.outer(sigma, sigma) * 0.3 ** abs(index[:, None] - index)
    for name, row in zip(("tt", "te", "ee"), values, strict=True):
        np.savetxt(tmp_path / f"{name}.txt", np.c_[ELL, row])
    np.save(tmp_path / "covariance.npy", covariance)
    (tmp_path / "set.yaml").write_text(DESCRIPTION)
    return str(tmp_path / "set.yaml"), values.ravel(), covariance


@pytest.fixture
def run_of(simulated_run):
    del simulated_run["params"]["A_planck"]
    simulated_run["sampler"] = {"mcmc": {"max_samples": 5, "seed": 1}}
    return lambda likelihood: {**simulated_run, "likelihood": likelihood}


def chi2(model, **nuisances):
    names = model.parameterization.sampled_params()
    point = dict(zip(names, model.prior.reference(random_state=0), strict=True))
    return -2 * model.loglike(point | POINT | nuisances, return_derived=False)


@pytest.mark.parametrize("name", [GAUSSIAN, DJS])
def test_nuisances_join_the_run_and_act_on_their_spectra(run_of, mine, name):
    path, data, covariance = mine
    model = build_model(run_of({name: {"data": path}}))
    assert model.prior.pdf[model.prior.params.index("A_mine")].std() == pytest.approx(0.003)
    found, like = chi2(model, A_mine=1.01, P_mine=0.95), model.likelihood[name]
    cl = model.provider.get_Cl(ell_factor=True)
    bands = np.concatenate([cl["tt"][ELL], cl["te"][ELL] / 0.95, cl["ee"][ELL] / 0.95**2]) / 1.01**2
    np.testing.assert_allclose(like.model_bands(), bands, rtol=1e-6)
    gaussian = (data - bands) @ np.linalg.solve(covariance, data - bands)
    expected = gaussian if name == GAUSSIAN else like.statistic.chi2(bands)
    assert found == pytest.approx(expected, rel=1e-5)


def test_the_run_may_fix_a_nuisance_or_switch_all_off(run_of, mine):
    off = build_model(run_of({GAUSSIAN: {"data": mine[0], "calibration": False}}))
    assert not {"A_mine", "P_mine"} & set(off.parameterization.input_params())
    info = run_of({GAUSSIAN: {"data": mine[0]}})
    info["params"] = info["params"] | {"A_mine": 1, "P_mine": 1}
    assert chi2(build_model(info)) == pytest.approx(chi2(off))


def test_a_described_sky_counts_once(run_of, mine, tmp_path):
    with pytest.raises(InputError, match="my patch TT at l = 600 to 699"):
        build_model(run_of({GAUSSIAN: {"data": mine[0]}, DJS: {"data": mine[0]}}))
    both = run_of({GAUSSIAN: {"data": mine[0]}, DJS: {"data": "simulated"}})
    assert np.isfinite(chi2(build_model(both)))
    (tmp_path / "set.yaml").write_text(DESCRIPTION.replace("my patch", "simulated"))
    with pytest.raises(InputError, match="counts one sky twice"):
        build_model(both)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("planck, plik_lite", ("Planck",)),
        ("Union3, Pantheon+, sn.desy5", ("the nearby supernovae",)),
        ("desi dr2, My  Patch", ("DESI", "my patch")),
    ],
)
def test_a_survey_is_known_under_any_spelling(mine, tmp_path, given, meant):
    (tmp_path / "set.yaml").write_text(DESCRIPTION.replace("my patch", given))
    assert named_set(mine[0], "cmb").measures == meant


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("A_mine", "tau", "Rename the nuisance"),
        ("EE: ee", "TT: ee", "`TT` comes a second time on line 5"),
        ("{TE: -1, EE", "{TE: -1, te", "`te` comes a second time"),
    ],
)
def test_a_name_cannot_serve_twice(run_of, mine, tmp_path, old, new, message):
    (tmp_path / "set.yaml").write_text(DESCRIPTION.replace(old, new))
    with pytest.raises(InputError, match=message):
        build_model(run_of({GAUSSIAN: {"data": mine[0]}}))


def test_a_nuisance_that_does_nothing_must_be_fixed(run_of, mine):
    info = run_of({GAUSSIAN: {"data": mine[0], "spectra": "TT"}})
    with pytest.raises(InputError, match="`P_mine` has no power on TT"):
        build_model(info)
    info["params"] = info["params"] | {"P_mine": 1, "A_mine": {"prior": [0.9, 1.1], "ref": 1.02}}
    prior = build_model(info).prior
    assert prior.reference()[prior.params.index("A_mine")] == 1.02


def test_a_described_set_is_cited(mine):
    text = get_bib_info({"likelihood": {DJS: {"data": mine[0]}}})[0]["likelihood"][DJS]
    assert r"My telescope \cite{Mine}" in text
    assert "@misc{Mine" in text
    assert "Aghanim" not in text


def test_a_chain_resumes_unless_the_description_changed(run_of, mine, tmp_path):
    def run(rows):
        info = run_of({DJS: {"data": mine[0]}})
        info["sampler"]["mcmc"]["max_samples"] = rows
        return len(cobaya.run(info, output=str(tmp_path / "run"), resume=True)[1].collection)

    assert (run(5), run(10)) == (5, 10)
    (tmp_path / "set.yaml").write_text(DESCRIPTION.replace("TE: -1", "TE: -2"))
    with pytest.raises(LoggedError, match="have changed since this run began"):
        run(15)


def test_a_fault_in_a_description_stops_the_run(run_of, mine, tmp_path):
    (tmp_path / "set.yaml").write_text(DESCRIPTION.replace("reader:", "raeder:"))
    with pytest.raises(InputError, match="no key `raeder`"):
        build_model(run_of({DJS: {"data": mine[0]}}))


@pytest.mark.parametrize(
    ("name", "options", "key", "plain"),
    [
        (DJS, {"data": "simulated"}, "weighting", GAUSSIAN),
        ("cobaya_djs.Expansion", {"bao": "bao_9"}, "statistic", "cobaya_djs.Expansion"),
    ],
)
def test_a_module_is_a_statistic(run_of, tmp_path, monkeypatch, name, options, key, plain):
    (tmp_path / "my_cauchy.py").write_text(STATISTIC)
    monkeypatch.syspath_prepend(tmp_path)
    gaussian = build_model(run_of({plain: options}))
    chi2(gaussian)
    expected = 2 * np.log1p(gaussian.likelihood[plain].residuals() ** 2 / 2).sum()
    model = build_model(run_of({name: {**options, key: "my_cauchy"}}))
    assert chi2(model) == pytest.approx(expected)
