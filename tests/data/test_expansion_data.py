import numpy as np
import pytest

from cobaya_djs import InputError
from cobaya_djs.data.expansion import load_expansion


def test_carried_tables_have_their_correlated_rows():
    data = load_expansion("bao_9", "hubble_38")
    assert len(data.z) == 9 + 38
    off_diagonal = np.triu(data.covariance.matrix, 1)
    first, second = np.nonzero(off_diagonal)
    assert set(data.z[np.union1d(first, second)]) == {0.44, 0.6, 0.73, 0.38, 0.51, 0.61}
    assert off_diagonal[first, second][3:].tolist() == [1.78, 0.93, 2.2]
    # The table's errors for WiggleZ are a record independent of its inverse covariance.
    np.testing.assert_allclose(data.covariance.sigma[[4, 6, 7]], [0.559, 0.677, 0.579], atol=1e-3)


def test_the_quasar_row_is_the_published_one():
    data = load_expansion("bao_9")  # Ata et al. 2018: 3843 +- 147 Mpc, for r_d = 147.78 Mpc
    in_mpc = 147.78 * np.array([data.values[-1], data.covariance.sigma[-1]])
    assert in_mpc == pytest.approx([3843, 147], abs=0.1)


def test_the_chronometers_are_hubble_38_without_its_bao():
    every, data = (load_expansion(hubble=name) for name in ("hubble_38", "chronometers_30"))
    keep = ~np.isin(every.z, [0.38, 0.51, 0.61, 0.44, 0.6, 0.73, 2.34, 2.36])
    np.testing.assert_array_equal(data.values, every.values[keep])
    np.testing.assert_array_equal(data.covariance.matrix, every.covariance.matrix[keep][:, keep])


def test_one_file_is_not_both_bao_and_hubble(tmp_path):
    (tmp_path / "h.txt").write_text("0.5 88 5 H\n0.9 115 9 H\n")
    with pytest.raises(InputError, match="count twice"):
        load_expansion(tmp_path / "h.txt", tmp_path / ".." / tmp_path.name / "h.txt")


def test_the_inverse_of_a_real_covariance_is_refused(packages):
    folder = packages / "data/bao_data"
    desi = str(folder / "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_{}.txt")
    boss = folder / "sdss_DR12Consensus_bao.dat", folder / "BAO_consensus_covtot_dM_Hz.txt"
    for table, matrix, rs_fid in (desi.format("mean"), desi.format("cov"), 1), (*boss, 147.78):
        with pytest.raises(InputError, match="inverse"):
            load_expansion(table, None, np.linalg.inv(np.loadtxt(matrix)), None, rs_fid)
    data = load_expansion(hubble="hubble_38")
    with pytest.raises(InputError, match="inverse"):
        load_expansion(None, (data.z, data.values), None, np.linalg.inv(data.covariance.matrix))


def test_a_noise_free_forecast_is_read():
    z = np.linspace(0.1, 2, 20)
    hubble = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    data = load_expansion(hubble=(z, hubble), hubble_covariance=np.diag(hubble / 1000) ** 2)
    np.testing.assert_allclose(data.covariance.sigma, hubble / 1000)


def test_each_quantity_follows_its_definition(tmp_path):
    z, dm, dh, rd, c = 0.5, 1950.0, 3350.0, 147.0, 299792.458
    dv = (z * dm**2 * dh) ** (1 / 3)
    values = {
        "DM_over_rs": dm / rd,
        "DA/rd": dm / (1 + z) / rd,
        "dh_over_rd": dh / rd,
        "DV_over_rs": dv / rd,
        "rs_over_DV": rd / dv,
        "bao_Hz_rs": c / dh * rd,
        "F_AP": dm / dh,
    }
    (tmp_path / "bao.txt").write_text(
        "".join(f"{z} {v} {v / 100} {k}\n" for k, v in values.items())
    )
    (tmp_path / "h.txt").write_text(f"0 {c / dh} 1\n")
    data = load_expansion(tmp_path / "bao.txt", tmp_path / "h.txt")
    np.testing.assert_allclose(data.predict(dm, dh, rd), data.values)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("bao", "0.5 13.5 DM_over_rs\n", "bao_covariance"),
        ("bao", "0.5 13.5 0.2 DM_over_rs\n0.5 0.45 0.1 f_sigma8\n", "line 2: give the row's"),
        ("bao", "0.5 1975 20 DM_over_rs\n", "bao_rs_fid"),
        ("bao", "0 13.5 0.2 DM_over_rs\n", "redshift"),
        ("hubble", "0.5 0.88 0.05\n", "km/s/Mpc"),
        ("bao", "0.5 13.5 13.4 DM_over_rs\n", "line 1: no survey has errors"),
        ("bao", "0.5 13.5 1e-6 DM_over_rs\n", "line 1: no survey has errors"),
        ("bao", "0.5 13.5 0.2 DM/rd one\n0.5 13.5 0.2 DM/rd two\n", "line 2: this row came"),
        ("hubble", "0.5 88 87\n0.9 115 117\n", "line 1: no survey has errors"),
        ("hubble", "0.5 88 -5\n", "positive"),
        ("hubble", "0.1 70 5\n0.3 80 6\n0.5 90 999\n", "line 3: .*placeholder"),
        ("bao", "0.5 DM/rd 13.2 0.3 DH/rd 23.0 0.5\n", "line 1: .*second measurement"),
        ("bao", "0.5 13.2 0.3 DM/rd 23.0 +- 0.5 DH/rd\n", "line 1: .*second measurement"),
        ("hubble", "0.1 70 5 1.1 118 7\n", "line 1: .*second measurement"),
        ("hubble", "z H sigma\n0.1 70 5 1.1 118 7\n", "line 2: .*after sigma"),
        ("hubble", "0.1 70 5 a 1.1 118 7 b\n0.3 80 6 a\n", "line 1: .*second measurement"),
        ("hubble", "0.5 88 5\n" * 1001, "limit of 1,000"),
    ],
    ids=lambda value: value[:15],
)
def test_bad_tables(tmp_path, kind, text, message):
    (tmp_path / "table.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        load_expansion(**{kind: tmp_path / "table.txt"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no data"),
        ({"bao": "hubble_38"}, "one of: bao_9, desi_dr2"),
        ({"bao": "desi_dr2"}, "cobaya-install bao.desi_dr2"),
        ({"bao": "bao_9", "hubble_covariance": "c.txt"}, "has no table"),
        ({"bao": "bao_9", "bao_rs_fid": 0}, "sound horizon"),
        ({"bao": "bao_9", "bao_rs_fid": True}, "not True"),
        ({"bao": "bao_9", "bao_rs_fid": "147"}, "not '147'"),
        ({"bao": "desi_dr2", "bao_rs_fid": 147.78}, "desi_dr2 holds plain ratios"),
        ({"hubble": "hubble_38", "bao_rs_fid": 147.78}, "`bao` is not set"),
        ({"bao": [[0.5, 0.58, 0.02, "F_AP"]], "bao_rs_fid": 147.78}, "No row of `bao`"),
        ({"hubble": True}, "`true` is no table"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        load_expansion(**options)
