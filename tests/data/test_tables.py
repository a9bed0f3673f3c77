import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobaya_djs import InputError
from cobaya_djs.data import tables
from cobaya_djs.data.tables import Table, read_numbers

ROWS = [[0.1, 69.5, 2.25], [0.5, -88.0, 3.5], [1.25, 150.75, 10.0]]
NAMES = ["z"], ["H"], ["sigma"]
PLAIN = "z,H,sigma\n0.1,69.5,2.25\n0.5,-88.0,3.5\n1.25,150.75,10.0\n"
BODY = PLAIN.partition("\n")[2].replace(",", " ")


def read(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    table = Table(path)
    return np.transpose([table.numbers(column) for column in table.locate(*NAMES)]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("-", "\N{MINUS SIGN}").replace("150.75", "1.5075D+02"),
        "Survey of 2024\n\n" + PLAIN.replace("\n", ",\n\n"),
        PLAIN.replace("z,H,sigma", '"Z","H [km/s/Mpc]"," Sigma"'),
        f"```csv\n{PLAIN}```\n",
        "# a note\n" + BODY,
        BODY.replace("\n", " # checked\n"),
        "".join(f"sn{line[2]}a {line}\n" for line in BODY.splitlines()),
        "# sigma z H\n" + "".join(f"{s} {z} {h}\n" for z, h, s in ROWS),
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(tmp_path, text):
    assert read(tmp_path / "table.txt", text) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("69.5", "NaN"), "line 2: 'NaN'"),
        (PLAIN.replace("3.5", ""), "line 3: ''"),
        (PLAIN.replace("0.5,", "#DIV/0!,"), "line 3: '#DIV/0!'"),
        (BODY.replace(" 3.5", ""), "line 2: 2 values"),
        (PLAIN.replace("sigma", "weight"), "no column sigma"),
        (PLAIN.replace("sigma", "H"), "two columns named h"),
        ("z,H,sigma\n", "no rows"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
        ("1," + "x" * 200_000, "not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "table.txt", text)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 3)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path / "table.txt", PLAIN)


def test_numbers_come_from_text_or_npy_but_not_pickles(tmp_path):
    np.save(tmp_path / "a.npy", ROWS)
    np.save(tmp_path / "pickle.npy", np.array([{}]))
    (tmp_path / "a.csv").write_text(PLAIN.replace(",", ";").replace(".", ","))
    for name in "a.npy", "a.csv":
        assert read_numbers(tmp_path / name).tolist() == np.ravel(ROWS).tolist()
    for name, message in ("pickle.npy", "Cannot read"), ("absent.txt", "no file"):
        with pytest.raises(InputError, match=message):
            read_numbers(tmp_path / name)


@given(
    st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 3), min_size=1, max_size=5),
    st.sampled_from([",", " ", "\t", ";", " | "]),
)
def test_any_floats_survive(tmp_path_factory, rows, separator):
    text = "\n".join(separator.join(map(str, row)) for row in [("z", "H", "sigma"), *rows])
    assert read(tmp_path_factory.getbasetemp() / "floats.txt", text) == [list(r) for r in rows]
