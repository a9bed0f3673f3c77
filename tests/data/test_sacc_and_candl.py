"""Made-up sets of two patches, written by sacc or read by candl for comparison."""

import sys

import numpy as np
import pytest
import yaml

from cobaya_djs import InputError
from cobaya_djs.components.sky import load_sky
from cobaya_djs.data.calibration import Calibration
from cobaya_djs.data.catalogue import named_set
from cobaya_djs.data.simulated_sky import mock_bands
from cobaya_djs.emulator.reference import fiducial_spectra

sacc, candl = pytest.importorskip("sacc"), pytest.importorskip("candl")

ELL, CENTRES = np.arange(2, 1001), np.arange(400, 900, 100)
WINDOWS = (abs(ELL[:, None] - CENTRES) <= 40) / 81
SPECTRA = dict(zip(("TT", "TE", "EE"), fiducial_spectra()[:, ELL], strict=True))
SERIES = [("EE", "deep"), ("TT", "deep"), ("TT", "wide"), ("TE", "wide")]  # not in our order
MODEL = np.concatenate([SPECTRA[name] @ WINDOWS for name, _ in SERIES])
SIGMA = np.repeat([2.0, 150, 100, 8], len(CENTRES))
COVARIANCE = np.outer(SIGMA, SIGMA) * (0.1 + 0.9 * np.eye(len(SIGMA)))
DATA = np.random.default_rng(0).multivariate_normal(MODEL, COVARIANCE)


def chi2(bands, model):
    return np.sum(bands.covariance.whiten(bands.values - model) ** 2)


def write_sacc(path, frequencies=(150, 150), windows=True, covariance=True):
    file = sacc.Sacc()
    for patch, nu in zip(("deep", "wide"), frequencies, strict=True):
        band = {"nu": np.array([nu - 1.0, nu + 1]), "bandpass": np.ones(2)}
        file.add_tracer(
            "NuMap", patch, quantity="cmb_temperature", spin=0, ell=ELL, beam=ELL * 0 + 1.0, **band
        )
    for (name, patch), values in zip(SERIES, np.split(DATA, len(SERIES)), strict=True):
        kind = {"TT": "cl_00", "TE": "cl_0e", "EE": "cl_ee"}[name]
        window = sacc.BandpowerWindow(ELL, windows * WINDOWS) if windows else None
        file.add_ell_cl(kind, patch, patch, CENTRES, values, window=window)
    if covariance:
        file.add_covariance(COVARIANCE)
    file.save_fits(str(path))
    return path


def test_a_sacc_file_keeps_its_patches_and_its_covariance(tmp_path):
    bands = load_sky(write_sacc(tmp_path / "sky.sacc"))
    expected = (DATA - MODEL) @ np.linalg.solve(COVARIANCE, DATA - MODEL)
    assert chi2(bands, bands.bin(fiducial_spectra())) == pytest.approx(expected)
    assert list(np.unique(bands.series, return_counts=True)[1]) == [5] * 4


def test_mocks_of_two_patches_have_modes_of_their_own(tmp_path):
    bands, rng = load_sky(write_sacc(tmp_path / "sky.fits"), "TT"), np.random.default_rng(0)
    mocks = [mock_bands(bands, bands.values, rng, wishart=True) for _ in range(500)]
    assert np.diag(np.corrcoef(np.transpose(mocks)), 5) == pytest.approx(0.1, abs=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequencies": (90, 150)}, "foregrounds need a model"),
        ({"windows": False}, "no band-power windows"),
        ({"windows": 0.8}, "sum to 0.8,"),
        ({"covariance": False}, "and their covariance"),
    ],
)
def test_a_sacc_file_that_cannot_serve_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        load_sky(write_sacc(tmp_path / "sky.fits", **options))


def test_a_sacc_file_that_was_cut_short_is_refused(tmp_path):
    path = write_sacc(tmp_path / "sky.fits")
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(InputError, match="sacc cannot read"):
        load_sky(path)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"nuisances": {"A": {"powers": {"TT north": -2}}}}, "no patch .*deep x deep, wide x wide"),
        ({"beside": {"Planck": {"TT": 1000}}}, "each of TT, TE and EE"),
        ({"parts": ["act_dr6"]}, "go together"),
        ({"reader": "parts", "parts": ["spt"]}, "`spt` cannot be in `parts`"),
    ],
)
def test_a_bad_description_of_patches_is_refused(tmp_path, entries, message):
    files = {"path": write_sacc(tmp_path / "sky.fits").name}
    block = {"kind": "cmb", "reader": "sacc", "files": files, "measures": ["mine"], **entries}
    (tmp_path / "sky.yaml").write_text(yaml.safe_dump(block))
    with pytest.raises(InputError, match=message):
        load_sky(tmp_path / "sky.yaml")


LABELS = [f"{name} {patch}x{patch}" for name, patch in SERIES]
GAINS = {"TT deepxdeep": ["A", "A"], "EE deepxdeep": ["A", "A", "P", "P"], "TE widexwide": ["B"]}
STEPS = [
    {"Module": "common.AberrationCorrection", "aberration_coefficient": -0.002},
    {"Module": "common.CalibrationAuto", "spec_param_dict": GAINS},
]


@pytest.fixture
def write_candl(tmp_path):
    np.savetxt(tmp_path / "bands.txt", DATA)
    np.savetxt(tmp_path / "covariance.txt", COVARIANCE)
    for label in LABELS:
        np.savetxt(
            tmp_path / f"{label.replace(' ', '_')}_window_functions.txt", np.c_[ELL, WINDOWS]
        )

    def write(**changes):
        block = {
            "name": "Mine",
            "band_power_file": "bands.txt",
            "covariance_file": "covariance.txt",
            "window_functions_folder": "./",
            "spectra_info": [{label: len(CENTRES)} for label in LABELS],
            "data_model": STEPS,
        }
        (tmp_path / "sky.yaml").write_text(yaml.safe_dump(block | changes))
        return str(tmp_path / "sky.yaml")

    return write


@pytest.mark.parametrize(
    "changes", [{}, {"hartlap_correction": {"N_sims": 100}}, {"data_selection": "ell>750 remove"}]
)
def test_each_patch_has_its_calibrations_and_aberration(write_candl, changes):
    path, gains = write_candl(**changes), {"A": 1.02, "B": 0.97, "P": 1.05}
    bands = load_sky(path)
    calibration = Calibration(named_set(path, "cmb").nuisances, bands)
    parts = calibration.split(np.asarray)(bands.bin(fiducial_spectra()))
    expected = candl.Like(path, feedback=False).chi_square({"Dl": SPECTRA, **gains})
    assert chi2(bands, calibration.combine(parts, gains.get)) == pytest.approx(expected)


def test_candls_priors_on_calibrations_are_kept_and_those_on_cosmology_left(write_candl):
    priors = [
        {"par_names": "tau", "central_value": 0.05, "prior_std": 0.01},
        {"par_names": "A", "central_value": 1.01, "prior_std": 0.004},
        {"par_names": "B", "prior_std": 0.1, "multiplicative_par": True},
    ]
    data_set = named_set(write_candl(priors=priors), "cmb")
    assert data_set.nuisances.keys() == {"A", "B", "P"}
    assert data_set.nuisances["A"].block["prior"] == {"dist": "norm", "loc": 1.01, "scale": 0.004}
    assert eval(data_set.priors["B"])(np.exp(0.2)) == pytest.approx(-2)


POISSON = {"Module": "common.PoissonPower", "spec_param_dict": {LABELS[1]: "N"}, "ell_ref": 3000}
CROSS = {"Module": "common.CalibrationCross", "spec_param_dict": {LABELS[3]: ["A", "B", "C", "D"]}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data_model": [POISSON]}, r"foregrounds to model \(PoissonPower\)"),
        ({"data_model": [CROSS]}, "no product of powers"),
        ({"likelihood_form": "gaussian_beam_detcov"}, "is not Gaussian"),
        ({"blinding": 7}, "is blinded"),
        ({"covariance_file": "gone.txt"}, "candl cannot read"),
    ],
)
def test_a_candl_set_that_cannot_serve_is_refused(write_candl, changes, message):
    with pytest.raises(InputError, match=message):
        load_sky(write_candl(**changes))


def test_a_missing_library_names_its_extra(write_candl, tmp_path, monkeypatch):
    for name, path in ("sacc", write_sacc(tmp_path / "sky.fits")), ("candl", write_candl()):
        monkeypatch.setitem(sys.modules, name, None)
        with pytest.raises(InputError, match=rf'pip install "cobaya-djs\[{name}\]"'):
            load_sky(path)
