import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from cobaya_djs import InputError, scan
from cobaya_djs.cli import main
from cobaya_djs.inference.parallel import parallel_map

PUBLISHED = {67.32: (-1.061, -5.792, -4.750), 74.03: (-1.013, -6.518, -6.467)}


def test_one_command_gives_both_papers(packages, tmp_path):
    result = CliRunner().invoke(main, ["figures", "-o", str(tmp_path), "-j", "1"])
    assert "CAMB was called at 0 points" in result.output
    assert len(list(tmp_path.glob("*/*.pdf"))) == 9
    valleys = pd.read_csv(tmp_path / "stephens/valleys.csv").query("-1.3 <= w <= -0.7")
    for H0, valley in valleys.groupby("surface"):
        assert valley["wa"].to_numpy() == pytest.approx(
            np.polyval(PUBLISHED[H0], valley["w"]), abs=0.05
        )
    best = pd.read_csv(tmp_path / "stephens/expansion.csv").set_index(["surface", "data"])
    assert best.loc[67.32, "hubble_38"]["w"] == pytest.approx(
        -0.90, abs=0.03
    )  # the paper's Table 2


def test_the_band_of_a_simulated_sky_holds_the_truth(tmp_path):
    result = scan(
        ("ns", 0.95606, 0.98606),
        ("H0", 66.4, 68.2),
        7,
        data="simulated",
        output=tmp_path,
        processes=1,
    )
    row = result.valleys.iloc[2]
    assert row["x"] == pytest.approx(0.96606)
    assert abs(67.32 - row["y"]) < 1.5 * (row["upper68"] - row["lower68"]) < 1


def test_camb_takes_over_outside_the_domain(tmp_path, monkeypatch):
    from cobaya_djs.emulator.reference import fiducial_spectra
    from cobaya_djs.papers import valley

    monkeypatch.setattr(valley, "run_camb", lambda point: {"spectra": fiducial_spectra()})
    result = scan(
        ("logA", 3.0, 3.33),
        ("thetastar", 0.0105, 0.0106),
        4,
        data="simulated",
        output=tmp_path,
        processes=1,
    )
    assert "CAMB was called at 4 points" in result.summary()
    assert "no valley" in result.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": ("w0", -2, 0)}, "Choose from: w, wa"),
        ({"fixed": {"w": -1}}, "each parameter once"),
        ({"y": ("wa", 1, 0)}, "LOW < HIGH"),
        ({"points": 10**6}, "4 to 2000"),
        ({"theory": "class"}, "emulator or camb"),
    ],
)
def test_bad_grids_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        scan(**options)


def test_a_stopped_map_computes_only_what_is_missing(tmp_path):
    calls = []

    def square(index):
        calls.append(index)
        if len(calls) == 4:
            raise RuntimeError
        return {"square": index**2}

    with pytest.raises(RuntimeError):
        parallel_map(square, 6, "squares", tmp_path, processes=1)
    assert [r["square"] for r in parallel_map(square, 6, "squares", tmp_path, processes=1)] == [
        0,
        1,
        4,
        9,
        16,
        25,
    ]
    assert calls == [0, 1, 2, 3, 3, 4, 5]
