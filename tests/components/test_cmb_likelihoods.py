import cobaya
import numpy as np
import pytest
from cobaya.log import LoggedError
from cobaya.theory import Theory
from scipy.spatial.distance import jensenshannon

from cobaya_djs import InputError
from cobaya_djs.analysis.fitting import best_fit
from cobaya_djs.analysis.runs import build_model, with_camb
from cobaya_djs.emulator.reference import fiducial_spectra

DJS, PLIK = "cobaya_djs.JensenShannon", "planck_2018_highl_plik.TTTEEE_lite_native"
POINT = [0.0224, 0.1195, 0.054, 3.043, 0.966, 1.0409, 1.003]


def chi2(info, likelihood):
    return -2 * build_model({**info, "likelihood": likelihood}).loglike(POINT)[0]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"cobaya_djs.Gaussian": None}, {PLIK: None}),
        (
            {"cobaya_djs.Gaussian": {"spectra": "TT"}},
            {"planck_2018_highl_plik.TT_lite_native": None},
        ),
        (
            {"cobaya_djs.Gaussian": {"lmin": 200, "lmax": 900}},
            {PLIK: {"dataset_params": {"use_cl": "tt te ee", "bins_for_L_range": "200 900"}}},
        ),
        ({"cobaya_djs.LowE": None}, {"planck_2018_lowl.EE": None}),
        ({"cobaya_djs.Lensing": None}, {"planck_2018_lensing.native": None}),
    ],
)
def test_chi2_equals_cobayas_own(packages, shipped, ours, theirs):
    info = shipped("lcdm_djs")
    assert chi2(info, ours) == pytest.approx(chi2(info, theirs), abs=1e-6)


def test_a_number_for_scale_gives_the_published_statistic(packages, shipped):
    info = shipped("lcdm_djs")
    model = build_model(
        {**info, "likelihood": {DJS: {"data": "pla", "spectra": "TT", "scale": 1000}}}
    )
    found = model.logposterior(POINT, as_dict=True)
    ell, data = np.loadtxt(next(packages.glob("data/*/*TT-full*")))[28:, :2].T
    theory = model.provider.get_Cl(ell_factor=True)["tt"][ell.astype(int)]
    expected = jensenshannon(data[data > 0], theory[data > 0]) ** 2
    assert found["derived"]["djs"] == pytest.approx(expected, rel=1e-5)
    assert found["loglikes"][DJS] == pytest.approx(-1000 * expected, rel=1e-5)


class Rippled(Theory):
    """The fiducial spectra times an amplitude, with a ripple that no standard template has."""

    params = {"As": None, "ripple": None}  # noqa: RUF012

    def calculate(self, state, want_derived=True, As=1, ripple=0):
        spectra = fiducial_spectra() * As * (1 + ripple * np.sin(np.arange(2601) / 7))
        state["Cl"] = dict(zip(("tt", "te", "ee"), spectra, strict=True))

    def get_Cl(self, ell_factor=False):
        return self.current_state["Cl"]


def test_an_extra_parameter_gets_its_template_from_any_theory():
    def sigma(name):
        params = {
            "As": {"prior": [0.9, 1.1], "proposal": 1e-3},
            "ripple": {"prior": [-0.1, 0.1], "proposal": 1e-3},
        }
        info = {
            "theory": {"toy": Rippled},
            "likelihood": {name: {"data": "simulated"}},
            "params": params,
        }
        return best_fit(build_model(info)).sigma[1]

    assert 1 < sigma(DJS) / sigma("cobaya_djs.Gaussian") < 3


def test_mnu_gets_a_template_through_the_emulator(simulated_run):
    def scores(info):
        model = build_model(info)
        model.logposterior(model.prior.reference(random_state=1))
        return len(model.likelihood[DJS].residuals())

    before = scores(simulated_run)
    simulated_run["params"]["mnu"] = {"prior": [0, 0.4], "ref": 0.06, "proposal": 0.05}
    assert scores(simulated_run) > before == 18


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ({DJS: {"weighting": "flat"}}, "`power` or `modes`"),
        ({DJS: {"scale": -1}}, "positive number"),
        ({DJS: None, PLIK: None}, "counts one sky twice"),
        ({DJS: {"spectra": "TE"}, "planck_2018_highl_plik.TT_lite_native": None}, "TE and TT"),
        ({DJS: {"data": "pla", "spectra": "EE"}, "cobaya_djs.Gaussian": None}, "Planck EE"),
        (
            {DJS: {"data": "pla", "spectra": "EE", "lmin": 25}, "cobaya_djs.LowE": None},
            "l = 25 to 29",
        ),
        ({"cobaya_djs.Lensing": None, "planck_2018_lensing.native": None}, "Planck PP"),
    ],
)
def test_mistakes_stop_the_run_at_start_up(packages, shipped, likelihood, message):
    with pytest.raises(InputError, match=message):
        chi2(shipped("lcdm_djs"), likelihood)


def test_separate_multipoles_may_be_combined(packages, shipped):
    info, low = shipped("lcdm_djs"), {"cobaya_djs.Gaussian": {"lmax": 800}}
    high = {DJS: {"lmin": 801, "weighting": "modes"}}
    assert chi2(info, low | high) == pytest.approx(chi2(info, low) + chi2(info, high))


def test_post_sees_the_likelihoods_that_stay_in_the_chain(simulated_run, tmp_path):
    simulated_run["sampler"]["cobaya_djs.FastMCMC"]["max_samples"] = 20
    cobaya.run(simulated_run, output=(root := str(tmp_path / "run")))

    numbers = iter(range(9))

    def post(likelihood, **blocks):
        options = {"suffix": str(next(numbers)), "add": {"likelihood": likelihood}, **blocks}
        return cobaya.post({"output": root, "post": options})[1].samples(combined=True)

    with pytest.raises(LoggedError, match="counts one sky twice"):
        post({"cobaya_djs.Gaussian": {"data": "simulated"}})
    with pytest.raises(LoggedError, match="old `djs`"):
        post({DJS: {"data": "simulated", "weighting": "modes"}}, remove={"likelihood": {DJS: None}})
    name = "cobaya_djs.LinearResponse"
    default, kept, free = (
        list(
            post({name: {"supernovae": "simulated", "keep_last_scattering": keep}})[f"chi2__{name}"]
        )
        for keep in (None, True, False)
    )
    assert default == kept != free


def test_the_fluid_model_with_a_phantom_prior_is_refused(shipped):
    info = with_camb({**shipped("w0wa_djs"), "likelihood": {DJS: {"data": "simulated"}}})
    del info["theory"]["camb"]["extra_args"]["dark_energy_model"]
    with pytest.raises(InputError, match="dark_energy_model: ppf"):
        build_model(info)


@pytest.mark.parametrize("sampler", ["mcmc", "cobaya_djs.FastMCMC"])
def test_resume_refuses_changed_data_and_loses_nothing(simulated_run, tmp_path, sampler):
    ell = np.arange(30, 900)
    table = np.column_stack(
        [ell, fiducial_spectra()[0, ell], fiducial_spectra()[0, ell] / ell**0.5]
    )
    simulated_run["likelihood"][DJS]["data"] = str(tmp_path / "tt.txt")
    options = simulated_run["sampler"]["cobaya_djs.FastMCMC"]

    def run(rows, scale):
        np.savetxt(tmp_path / "tt.txt", table * [1, scale, 1])
        info = {**simulated_run, "sampler": {sampler: {**options, "max_samples": rows}}}
        return len(cobaya.run(info, output=str(tmp_path / "run"), resume=True)[1].collection)

    assert run(20, 1) == 20
    with pytest.raises(LoggedError, match="have changed since this run began"):
        run(30, 1.001)
    assert run(40, 1) == 40
