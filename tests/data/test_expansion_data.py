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
    (tmp_path / "bao.txt").write_text("".join(f"{z} {v} 0.01 {k}\n" for k, v in values.items()))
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
        ("hubble", "0.5 88 -5\n", "positive"),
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
        ({"bao": "hubble_38"}, "one of: desi_dr2"),
        ({"bao": "desi_dr2"}, "cobaya-install bao.desi_dr2"),
        ({"bao": "bao_9", "hubble_covariance": "c.txt"}, "has no table"),
        ({"bao": "bao_9", "bao_rs_fid": 0}, "sound horizon"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        load_expansion(**options)
