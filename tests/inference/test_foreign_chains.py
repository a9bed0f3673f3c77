"""Chains whose names, neighbours or history could mislead. Cobaya or GetDist writes each."""

import logging

import cobaya
import numpy as np
import pytest
from cobaya.log import LoggedError
from cobaya.model import get_model
from getdist import MCSamples

from cobaya_djs import InputError, compare, reconstruct, verify
from cobaya_djs.inference.chains import load_chain

W = {"prior": [-1.3, -0.7], "ref": -0.9, "proposal": 0.02}
SLOPE = {"prior": [-1, -0.3], "ref": -0.5, "proposal": 0.05}
BACKGROUND = {"ombh2": 0.0224, "omch2": 0.12, "H0": 67.3, "w": W}
HUBBLE = {"class": "cobaya_djs.Expansion", "hubble": "chronometers_30"}
PPF = {"dark_energy_model": "ppf"}


def export(root, columns, weights=None, index=None, labels=None):
    values = np.column_stack(list(columns.values()))
    names = list(columns)
    samples = MCSamples(
        samples=values, weights=weights, loglikes=0 * values[:, 0], names=names, labels=labels
    )
    samples.saveAsText(str(root), chain_index=index)
    root.with_name(f"{root.name}.properties.ini").write_text("burn_removed=T\n")
    return root


def cosmological(root, likelihood, camb=None, **params):
    info = {"theory": {"camb": {"extra_args": PPF} | (camb or {})}, "likelihood": likelihood}
    info["params"] = BACKGROUND | params
    sampler = {"mcmc": {"max_samples": 12, "seed": 1, "measure_speeds": False}}
    cobaya.run(info | {"sampler": sampler, "output": str(root)})
    return info


@pytest.mark.parametrize(
    ("camb", "params", "slope"),
    [
        ({"renames": {"slope": "wa"}}, {"slope": SLOPE}, lambda rows: rows["slope"]),
        ({"renames": {"slope": "wa"}}, {"slope": -0.4}, lambda rows: -0.4),
        ({"extra_args": PPF | {"wa": -0.4}}, {}, lambda rows: -0.4),
        (
            {},
            {
                "k": {"value": 1.5, "drop": True},
                "wa": {"value": "lambda w, k: -k * (1 + w)", "derived": False},
            },
            lambda rows: -1.5 * (1 + rows["w"]),
        ),
        ({}, {"w_a": {"derived": "lambda w: w"}}, lambda rows: 0),
    ],
)
def test_the_band_has_the_wa_that_the_theory_saw(tmp_path, camb, params, slope):
    cosmological(tmp_path / "run", {"h": HUBBLE}, camb, **params)
    result, rows = reconstruct(tmp_path / "run"), load_chain(tmp_path / "run").rows
    exact = [rows["w"] + slope(rows) * z / (1 + z) for z in result.z]
    np.testing.assert_allclose(result.w, np.average(exact, 1, rows["weight"]))


def test_a_python_function_that_left_no_column_is_refused(tmp_path):
    wa = {"value": lambda w: -1 - w, "derived": False}
    cosmological(tmp_path / "run", {"h": HUBBLE}, wa=wa)
    with pytest.raises(InputError, match=r"no column `wa`.*derived: true"):
        reconstruct(tmp_path / "run")


@pytest.mark.parametrize("other", ["omegabh2", "Om"])
def test_cosmomc_spellings_of_w0_and_wa(tmp_path, other):
    w, wa, x = np.random.default_rng(0).normal([-0.9, -0.5, 0], 0.05, (200, 3)).T

    def band(names, labels=None):
        columns = dict(zip(names, (w, wa), strict=True)) | {other: x}
        return reconstruct(export(tmp_path / "run", columns, labels=labels))

    spellings = ("w", "wa"), ("w0", "wa"), ("w", "w_a"), ("w0_fld", "wa_fld"), ("w_0", "wa_DE")
    for result in *map(band, spellings), band(("p1", "p2"), ["w_0", "w_{a}", "x"]):
        exact = w.mean() + wa.mean() * result.z / (1 + result.z)
        np.testing.assert_allclose(result.w, exact, rtol=1e-6)
    faults = {("w", "w0"): "each could be", ("w0", "w1"): "samples `w1`", ("a", "b"): "unknown"}
    for names, message in faults.items():
        with pytest.raises(InputError, match=message):
            band(names)


@pytest.mark.parametrize(
    "kept",
    [
        HUBBLE,
        {"class": "cobaya_djs.LinearResponse", "hubble": "chronometers_30", "free_form": False},
        {"class": "cobaya_djs.LinearResponse", "supernovae": "simulated"},
    ],
)
def test_a_post_chain_is_refused_as_its_direct_run_is(tmp_path, kept):
    info = cosmological(tmp_path / "run", {"kept": kept})
    added = {"likelihood": {"added": HUBBLE}}
    cobaya.run({"output": str(tmp_path / "run"), "post": {"suffix": "more", "add": added}})
    with pytest.raises(LoggedError, match="twice") as direct:
        get_model(info | {"likelihood": {"kept": kept, "added": HUBBLE}})
    for command in lambda root, output: compare([root]), reconstruct, verify:
        with pytest.raises(InputError) as refusal:
            command(tmp_path / "run.post.more", output=tmp_path)
        assert str(direct.value) in str(refusal.value)


def test_a_sound_post_chain_opens_with_or_without_its_data(tmp_path):
    table, root = tmp_path / "h.txt", tmp_path / "run.post.more"
    table.write_text("z H sigma\n0.21 75 4\n0.93 115 9\n")
    cosmological(tmp_path / "run", {"kept": HUBBLE})
    added = {"likelihood": {"mine": HUBBLE | {"hubble": str(table)}}}
    cobaya.run({"output": str(tmp_path / "run"), "post": {"suffix": "more", "add": added}})
    assert "Not checked" not in load_chain(root).describe()
    table.unlink()
    assert "Not checked for data counted twice: mine" in load_chain(root).describe()


def test_cosmomc_neighbours_stay_apart(tmp_path):
    a, base = np.random.default_rng(0).standard_normal(50), tmp_path / "base"

    def centre(name):
        return round(load_chain(tmp_path / name).rows["a"].mean())

    export(base, {"a": a}, index=0)
    export(tmp_path / "base_2018", {"a": a + 10})
    assert [centre(name) for name in ("base", "base_2018", "base_2018.txt")] == [0, 10, 10]
    export(base, {"a": a + 20})
    assert [centre(name) for name in ("base.txt", "base_1.txt")] == [20, 0]
    for name, message in {"base": "could mean", "base_2019.txt": "no chain"}.items():
        with pytest.raises(InputError, match=message):
            centre(name)


def gaussian(root, seed, **options):
    wide = {"prior": [-20, 20], "ref": 0, "proposal": 1}
    info = {
        "likelihood": {"f": "lambda x, y: -(x**2 + y**2) / 2"},
        "params": {"x": wide, "y": wide},
    }
    sampler = {"cobaya_djs.FastMCMC": {"seed": seed, "measure_speeds": False, **options}}
    assert cobaya.run(info | {"sampler": sampler, "output": str(root)})[1].converged
    return load_chain(root)


def test_a_samplers_verdict_outlasts_noise_but_not_damage(tmp_path):
    chains = (gaussian(tmp_path / f"g{seed}", seed) for seed in range(30))
    noisy = next(chain for chain in chains if chain.rminus1() > 0.012)
    assert noisy.converged
    for suffix, prior in {"mild": "lambda x: 0", "harsh": "lambda x: 2 * x"}.items():
        block = {"suffix": suffix, "add": {"prior": {"p": prior}}}
        cobaya.run({"output": str(noisy.root), "post": block})
        assert load_chain(f"{noisy.root}.post.{suffix}").converged is (suffix == "mild")
    file = noisy.root.with_suffix(".1.txt")
    header, *lines = file.read_text().splitlines(keepends=True)
    drifting = sorted(lines, key=lambda line: float(line.split()[2]))
    for rows in lines[:-5], drifting:
        file.write_text("".join([header, *rows]))
        assert not load_chain(noisy.root).converged


def test_a_lax_rule_earns_no_allowance(tmp_path):
    chains = (gaussian(tmp_path / f"g{seed}", seed, Rminus1_stop=0.05) for seed in range(30))
    assert not next(chain for chain in chains if 0.01 < chain.rminus1() < 0.05).converged


def test_getdists_log_stays_out_of_the_output(tmp_path, caplog):
    a, b = np.random.default_rng(0).standard_normal((2, 2000))
    with caplog.at_level(logging.WARNING):
        root = export(tmp_path / "run", {"a": a, "b": b}, np.exp(a))
        assert "outlier fraction" in caplog.text
        caplog.clear()
        compare([root], output=tmp_path)
    assert not caplog.text
