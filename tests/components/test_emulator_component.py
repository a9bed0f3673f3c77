import numpy as np
import pytest
from cobaya.likelihood import Likelihood

from cobaya_djs import InputError
from cobaya_djs.cosmology.parameters import BEST_FIT
from cobaya_djs.inference.runs import EMULATOR, build_model, with_camb

Z = np.array([0.0, 0.5, 2.3])
NEEDS = {
    "Cl": {"tt": 2500, "PP": 2500},
    **{
        name: {"z": Z}
        for name in ("Hubble", "angular_diameter_distance", "comoving_radial_distance")
    },
}
DERIVED = dict.fromkeys(["omegam", "omegal", "rdrag", "sigma8", "thetastar", "zdrag"])


class Sky(Likelihood):
    """Stands for any likelihood of CMB spectra."""

    def get_requirements(self):
        return {"Cl": {"tt": 2000}}

    def logp(self, **_):
        return 0.0


def bare(params=None, /, **options):
    params = {
        name: value for name, value in {**BEST_FIT, **(params or {})}.items() if value != "omit"
    }
    return {"theory": {EMULATOR: options}, "likelihood": {"one": None}, "params": params}


def evaluated(info, needs=NEEDS):
    model = build_model(info)
    model.add_requirements(needs)
    return model.provider, model.logposterior({}).derived


@pytest.mark.parametrize(("omch2", "calls", "tolerance"), [(0.12, 0, 0.01), (0.16, 1, 1e-6)])
def test_it_is_a_drop_in_for_camb_inside_its_domain_and_out(omch2, calls, tolerance, caplog):
    info = bare(
        {"omch2": "omit", "omegach2": omch2, "w": -0.9, "wa": -0.3, "nnu": 3.044, **DERIVED}
    )
    (ours, derived), (theirs, expected) = evaluated(info), evaluated(with_camb(info))
    assert derived == pytest.approx(expected, rel=tolerance / 30)
    for units in ("1", "K2", "FIRASmuK2"):
        for ell_factor in (True, False):
            got, want = ours.get_Cl(ell_factor, units), theirs.get_Cl(ell_factor, units)
            for name in ("tt", "ee", "pp"):
                assert got[name][:800] == pytest.approx(want[name][:800], rel=tolerance, abs=0)
    for getter, options in [
        ("Hubble", {}),
        ("Hubble", {"units": "1/Mpc"}),
        ("angular_diameter_distance", {}),
        ("comoving_radial_distance", {}),
    ]:
        for z in (Z, 0.5):
            got, want = (getattr(each, f"get_{getter}")(z, **options) for each in (ours, theirs))
            assert got.shape == want.shape
            assert got == pytest.approx(want, rel=3e-5, abs=1e-9)
    emulator = ours.model.theory[EMULATOR]
    with caplog.at_level("INFO"):
        emulator.close()
    assert f"CAMB calls outside the domain: {calls}." in caplog.text


def test_it_serves_cobayas_own_likelihoods_as_camb_does(packages, shipped):
    info = shipped("joint_planck")
    ours, theirs = build_model(info), build_model(with_camb(info))
    point = [0.0224, 0.1195, 0.054, 3.043, 0.966, 1.0409, -0.67, -1.1, 1.0005]
    assert ours.loglikes(point)[0] == pytest.approx(theirs.loglikes(point)[0], abs=0.05)


def test_without_spectra_it_takes_any_densities_curvature_and_neutrinos():
    params = {"omch2": 0.3, "tau": "omit", "omegak": -0.1, "nnu": 4, "rdrag": None, "omegal": None}
    info = bare(params, extra_args={"num_massive_neutrinos": 3})
    needs = {"angular_diameter_distance": {"z": Z}}
    (ours, derived), (theirs, expected) = evaluated(info, needs), evaluated(with_camb(info), needs)
    assert derived == pytest.approx(expected, rel=1e-4)
    distances = [each.get_angular_diameter_distance(Z) for each in (ours, theirs)]
    assert distances[0] == pytest.approx(distances[1], rel=1e-5)
    assert not ours.model.theory[EMULATOR].counts


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"nnu": {"prior": [2, 4]}}, {}, "not trained for the parameter `nnu`"),
        ({"Alens": 1.1}, {}, "not trained for `Alens: 1.1`"),
        ({"w": "omit", "w0": -0.9}, {}, "Rename the parameter `w0` to `w`"),
        ({"w": "omit", "w0": -0.9, "wa": "lambda w0: -1 - w0"}, {}, "Rename the parameter"),
        ({"thetastar": 0.0104}, {}, "exactly one of"),
        ({"ns": "omit", "sigma8": None}, {}, "needs ns"),
        ({}, {"extra_args": {"dark_energy_model": "fluid"}}, "only for ppf"),
        ({}, {"extra_args": {"halofit_version": "takahashi"}}, "not trained for `halofit_version"),
        ({}, {"extra_args": {"mnu": 0.1}}, "given twice"),
        ({}, {"extra_args": {"use_tabulated_w": True}}, "needs both"),
        ({}, {"extra_args": {"theta_H0_range": 40}}, "list of finite numbers"),
        ({}, {"path": "my_camb"}, "of your own"),
        ({"omegak": 0.05}, {}, "not trained for `omk: 0.05`"),
        ({"curvature": 0.05}, {"renames": {"curvature": "omk"}}, "not trained for `omk"),
        ({"omegabh2": 0.022}, {}, "`ombh2` is given twice"),
        ({"zrei": None}, {"params": {"zrei": {"derived": True}}}, "does not derive zrei"),
        ({}, {"extra_args": ["ppf"]}, "names and values"),
        ({"mnu": "omit"}, {"extra_args": {"mnu": "0.06 eV"}}, "must be a finite number"),
        ({}, {"extra_args": {"theta_H0_range": ["low", "high"]}}, "list of finite numbers"),
        ({}, {"extra_args": {"theta_H0_range": [100, 40]}}, "two rising values"),
        ({}, {"extra_args": {"use_tabulated_w": True, "wde_a_array": "all"}}, "list of finite"),
        ({}, {"extra_args": {"use_tabulated_w": "no", "wde_a_array": [0.1, 1]}}, "needs both"),
        ({}, {"weights": 3}, "path of an emulator file"),
    ],
)
def test_what_was_not_trained_is_refused_at_start_up(params, options, message):
    with pytest.raises(InputError, match=message):
        build_model({**bare(params, **options), "likelihood": {"sky": Sky, "one": None}})


@pytest.mark.parametrize("wanted", [{"bb": 100}, {"tt": 4000}])
def test_spectra_that_it_lacks_are_refused(wanted):
    with pytest.raises(Exception, match="use `camb:`"):
        evaluated(bare(), {"Cl": wanted})


def test_seeded_draws_over_the_prior_are_finite_or_excluded_without_camb(packages, shipped):
    model, rng = build_model(shipped("joint_djs")), np.random.default_rng(0)
    points = model.prior.sample(3000, ignore_external=True, random_state=rng)
    low, high = model.prior.bounds(confidence=0.9999).T
    edge = rng.random(points.shape)
    values = np.array(
        [model.logpost(p) for p in np.where(edge < 0.05, low, np.where(edge > 0.95, high, points))]
    )
    assert np.all(values < np.inf)
    assert np.isfinite(values).mean() > 0.2
    assert model.theory[EMULATOR].counts["CAMB"] == 0


def test_a_camb_in_the_packages_folder_is_not_passed_over(tmp_path):
    (tmp_path / "code/CAMB/camb").mkdir(parents=True)
    with pytest.raises(InputError, match="may be modified"):
        build_model(bare(), str(tmp_path))
    assert np.isfinite(
        build_model(bare({"omegam": None}, path="global"), str(tmp_path)).logpost({})
    )


@pytest.mark.parametrize("table", [{0.1: -0.7, 1: -0.8}, {0.01: -0.5, 0.3: -1.3, 0.6: -1, 1: -0.7}])
def test_a_coarse_table_is_read_as_camb_reads_it(table):
    extra_args = {"use_tabulated_w": True, "wde_a_array": list(table)}
    values = {"value": lambda: tuple(table.values()), "derived": False}
    info = bare({"w": "omit", "wa": "omit", "wde_w_array": values}, extra_args=extra_args)
    needs = {name: {"z": [0.3, 1, 2.3, 20]} for name in ("Hubble", "angular_diameter_distance")}
    ours, theirs = (evaluated(each, needs)[0] for each in (info, with_camb(info)))
    for name, options in needs.items():
        got, want = (getattr(each, f"get_{name}")(**options) for each in (ours, theirs))
        assert got == pytest.approx(want, rel=1e-4)
