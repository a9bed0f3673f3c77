import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from cobaya_djs.cli import main

PUBLISHED = {67.32: (-1.061, -5.792, -4.750), 74.03: (-1.013, -6.518, -6.467)}


def test_one_command_gives_both_papers(packages, tmp_path):
    result = CliRunner().invoke(main, ["figures", "-o", str(tmp_path), "-j", "1"])
    assert "CAMB computed 0 points" in result.output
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
