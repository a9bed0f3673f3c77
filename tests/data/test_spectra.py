import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cobaya_djs import InputError
from cobaya_djs.components.sky import load_sky
from cobaya_djs.data.simulated_sky import mock_bands
from cobaya_djs.emulator.reference import fiducial_spectra

ELL = np.arange(30, 90)
D = fiducial_spectra()[0, ELL].round(3)
SIGMA = (D * np.sqrt(2 / ELL)).round(3)


def write(path, columns, header="l Dl sigma", separator=" "):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]))
    return str(path)


@pytest.mark.parametrize(
    ("header", "separator", "order"),
    [
        ("", " ", (0, 1, 2)),
        ("# l Dl sigma", "\t", (0, 1, 2)),
        ("My spectrum, 2024\n\nELL,D_ell [muK^2],Error", ",", (0, 1, 2)),
        ("sigma;TT;multipole", ";", (2, 1, 0)),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, header, separator, order):
    bands = load_sky(
        write(tmp_path / "tt.csv", [(ELL, D, SIGMA)[i] for i in order], header, separator)
    )
    assert bands.values.tolist() == D.tolist()
    assert bands.covariance.sigma == pytest.approx(SIGMA)
    assert bands.modes == pytest.approx(2 * ELL + 1)


@pytest.mark.parametrize(
    ("columns", "header", "message"),
    [
        ((ELL, D / ELL**2 * 6.28, SIGMA / ELL**2 * 6.28), "", "multiply C_l"),
        ((ELL, D * 1e-12, SIGMA * 1e-12), "", "K\\^2 by 1e12"),
        ((ELL, D, SIGMA), "l Cl sigma", "holds C_l"),
        ((ELL, D, SIGMA / 1000), "", "far below cosmic variance"),
        ((ELL, np.where(ELL == 40, np.nan, D), SIGMA), "", "line 12: 'nan'"),
        ((ELL, np.where(ELL == 40, 0, D), SIGMA), "", "line 12: 0 is a placeholder"),
        ((ELL, np.where(ELL == 40, -9999, D), SIGMA), "", "line 12: -9999 is a placeholder"),
        ((ELL, np.where(ELL == 40, 1e30, D), SIGMA), "", "line 12: this band power is far off"),
        ((ELL, D, 1 / SIGMA), "", "line 2: the TT error is far below"),
        ((ELL, D, 1e6 * SIGMA), "", "dwarf"),
        ((ELL, D, 0 * SIGMA), "", "errors must be positive"),
        ((ELL // 2, D, SIGMA), "", "came before"),
        ((ELL * 10, D, SIGMA), "", "lmin and lmax"),
        ((-ELL, D, SIGMA), "", "l must lie"),
        ((ELL, D, D, SIGMA), "# l Dl model spread", "no column for the error of Dl"),
        ((ELL, D), "", "too few columns of numbers. Give: multipole, band power, error"),
    ],
)
def test_bad_tables_name_their_fault(tmp_path, columns, header, message):
    with pytest.raises(InputError, match=message):
        load_sky(write(tmp_path / "tt.txt", columns, header))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lmin": 900, "lmax": 800}, "No TT band lies"),
        ({"spectra": "BB"}, "any of TT, TE and EE"),
        ({"lmax": "high"}, "must be numbers"),
        ({"lmin": True}, "must be numbers"),
        ({"data": "planck"}, "neither a file nor.*plik_lite"),
        ({"data": {"BB": "file"}}, "name a file for TT"),
        ({"data": "plik_lite", "packages_path": "nowhere"}, "cobaya-install"),
    ],
)
def test_bad_options_name_their_mend(options, message):
    with pytest.raises(InputError, match=message):
        load_sky(**{"data": "simulated", **options})


def test_users_windows_and_covariance_give_the_same_bands(tmp_path):
    sky = load_sky("simulated", "TT EE", lmax=300)
    files = {"covariance": tmp_path / "cov.txt", "windows": {}}
    np.savetxt(files["covariance"], sky.covariance.matrix.toarray())
    for name, index in (("TT", 0), ("ee", 2)):
        own = np.flatnonzero(sky.spectrum == index)
        files[name] = write(tmp_path / name, (sky.ell[own], sky.values[own]), "l Dl")
        files["windows"][name] = write(
            tmp_path / f"w{name}", (range(320), *sky.windows[own][:, :320].toarray()), ""
        )
    read = load_sky(files)
    assert read.bin(fiducial_spectra()) == pytest.approx(sky.bin(fiducial_spectra()))
    assert read.covariance.matrix == pytest.approx(sky.covariance.matrix.toarray())
    with pytest.raises(InputError, match="in the order TT, TE, EE"):
        load_sky({"ee": files["ee"], **files})
    columns = (sky.ell[own], sky.values[own], 2 * sky.covariance.sigma[own])
    with pytest.raises(InputError, match=r"0\.5 times those in"):
        load_sky({**files, "ee": write(tmp_path / "errors", columns)})
    with pytest.raises(InputError, match="The data have no TE"):
        load_sky(files, "TE")
    with pytest.raises(InputError, match="one column for each of"):
        load_sky({**files, "windows": files["TT"]})


@pytest.mark.parametrize("lmin", [30, 1500])
@pytest.mark.parametrize("third", [0, 2])
def test_a_spectrum_is_not_taken_for_errors(lmin, third):
    spectra = fiducial_spectra()[:, lmin:2500]
    with pytest.raises(InputError, match=r"row \d+: the errors are the (TT|EE) spectrum"):
        load_sky((np.arange(lmin, 2500), spectra[0], spectra[third]))


def test_zeros_are_placeholders_unless_rounding_explains_them():
    ell, rng = np.arange(1500, 2500), np.random.default_rng(0)
    values, sigma = fiducial_spectra()[1, ell] + rng.normal(0, 30, 1000), np.full(1000, 30)
    rounded = load_sky((ell, values.round(), sigma), "TE")
    assert np.count_nonzero(rounded.values == 0) > 5
    with pytest.raises(InputError, match="row 991: 0 is a placeholder"):
        load_sky((ell, np.where(ell < 2490, values.round(3), 0), sigma), "TE")


def test_python_objects_and_noise_free_forecasts_are_read():
    frame = pd.DataFrame({"sigma": D / np.sqrt(ELL + 0.5), "ell": ELL, "TT": D})
    matrices = {"covariance": np.diag(frame["sigma"] ** 2), "windows": np.c_[ELL, np.eye(60)]}
    for data in frame, frame.to_dict("list"), {"TT": frame}, {"TT": (ELL, D), **matrices}:
        bands = load_sky(data)
        assert bands.values.tolist() == D.tolist()
        assert bands.covariance.sigma == pytest.approx(frame["sigma"].to_numpy())


def test_band_edges_give_the_mean_over_the_band(tmp_path):
    means = D.reshape(-1, 10).mean(axis=1)
    columns = (ELL[::10] + 4.5, means, SIGMA[::10] / 3, ELL[::10], ELL[9::10])
    bands = load_sky(write(tmp_path / "tt", columns, "l Dl sigma lmin lmax"))
    assert bands.bin(fiducial_spectra()) == pytest.approx(means, abs=1e-3)


@pytest.mark.parametrize("wishart", [False, True])
def test_mocks_have_the_covariance_and_only_wishart_ones_are_skewed(wishart):
    sky, rng = load_sky("simulated", lmax=35), np.random.default_rng(0)
    draws = np.array([mock_bands(sky, sky.values, rng, wishart) for _ in range(6000)])
    assert np.cov(sky.covariance.whiten((draws - sky.values).T)) == pytest.approx(
        np.eye(3), abs=0.06
    )
    assert stats.skew(draws[:, 0]) == pytest.approx(wishart * np.sqrt(8 / (0.55 * 325)), abs=0.08)


def test_archive_windows_reproduce_its_binned_best_fit(packages):
    folder = packages / "data/planck_2018_pla_spectra"
    theory = np.pad(np.loadtxt(next(folder.glob("*theory*"))).T[1:4], ((0, 0), (2, 0)))
    bands = load_sky("pla_binned", packages_path=packages)
    files = (next(folder.glob(f"*{name}-binned*")) for name in ("TT", "TE", "EE"))
    published = np.concatenate([np.loadtxt(file)[:, 4] for file in files])
    assert abs((bands.bin(theory) - published) / bands.covariance.sigma).max() < 0.15


@pytest.mark.parametrize("spectra", ["TT TE EE", "TT TE", "TE EE"])
def test_correlation_inferred_from_errors_is_that_of_plik_lite(packages, spectra):
    def correlation(data):
        bands = load_sky(data, spectra, 300, 900, packages)
        matrix = bands.covariance.matrix / np.outer(bands.covariance.sigma, bands.covariance.sigma)
        half = np.count_nonzero(bands.spectrum == bands.spectrum[0])
        return bands.ell[:half], matrix.diagonal(half)[:half]

    ell, published = correlation("plik_lite")
    assert np.interp(ell, *correlation("pla")) == pytest.approx(published, abs=0.12)


def test_wmap_reads_with_its_total_errors(samples):
    path = samples / "wmap_tt_spectrum_9yr_v5.txt"
    bands, expected = load_sky(path), np.loadtxt(path)[28:]
    assert np.column_stack([bands.ell, bands.values, bands.covariance.sigma]) == pytest.approx(
        expected[:, :3]
    )


@pytest.mark.parametrize("name", ["sigma_EE", "err", "sigma"])
def test_each_spectrum_of_a_wide_table_has_its_own_errors(tmp_path, name):
    ee = fiducial_spectra()[2, ELL]
    path = write(tmp_path / "wide", (ELL, D, SIGMA, ee, ee / 2), f"l TT sigma EE {name}")
    assert load_sky(path, "TT").covariance.sigma == pytest.approx(SIGMA)
    assert load_sky(path, "EE").covariance.sigma == pytest.approx(ee / 2)
    with pytest.raises(InputError, match="no column for the error of EE"):
        load_sky(write(tmp_path / "wide", (ELL, D, SIGMA, ee), "l TT sigma EE"), "EE")


@pytest.mark.parametrize("extra", [(34.51, 30, 39), (33, 32, 34)])
def test_no_band_lies_in_another(extra):
    ell, first, last = np.transpose([(34.5, 30, 39), (44, 39, 49), extra])
    table = pd.DataFrame({"l": ell, "Dl": 1200, "sigma": 200, "lmin": first, "lmax": last})
    assert len(load_sky(table[:2]).ell) == 2
    with pytest.raises(InputError, match="row 3: a band above has the same multipoles"):
        load_sky(table)


@pytest.mark.parametrize(("rows", "message"), [(np.s_[:-1], "59: .* 6"), (np.s_[1:], "1: .* 1")])
def test_a_window_that_is_cut_off_is_refused(rows, message):
    windows = np.c_[ELL, np.repeat(np.eye(6), 10, axis=0) / 10]
    table = ELL[::10] + 4.5, D @ windows[:, 1:], SIGMA[::10]
    assert len(load_sky({"TT": table, "windows": windows}).ell) == 6
    with pytest.raises(InputError, match=f"row {message} is cut off"):
        load_sky({"TT": table, "windows": windows[rows]})


def test_spts_bands_read_with_their_windows_and_covariance(samples):
    folder = samples / "spt3g_2018_lite"
    values = np.loadtxt(folder / "spt3g_2018_ttteee_bdp_lite.txt")
    matrix = np.loadtxt(folder / "spt3g_2018_ttteee_cov_lite.txt")
    data, windows, start = {}, {}, 0
    for name in "TT", "TE", "EE":
        windows[name] = folder / f"windows/{name}_lxl_window_functions.txt"
        ell, *weights = np.loadtxt(windows[name]).T
        data[name] = np.array(weights) @ ell, values[start : (start := start + len(weights))]
    bands = load_sky({**data, "windows": windows, "covariance": matrix})
    assert bands.values.tolist() == values.tolist()
