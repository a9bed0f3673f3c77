import pytest

from cobaya_djs import InputError, Surrogate, scan
from cobaya_djs.cosmology.parameters import BEST_FIT
from cobaya_djs.emulator.reference import shipped_surrogate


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
    once = shipped_surrogate().exact(BEST_FIT)
    monkeypatch.setattr(Surrogate, "exact", lambda *_: once)
    result = scan(
        ("logA", 3.0, 3.33),
        ("thetastar", 0.0105, 0.0106),
        4,
        data="simulated",
        output=tmp_path,
        processes=1,
    )
    assert "CAMB computed 4 points" in result.summary()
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
