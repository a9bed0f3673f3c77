import cobaya
import numpy as np
import pytest
from cobaya.yaml import yaml_dump_file

from cobaya_djs.inference.chains import load_chain

# A gamma distribution of shape 3 in x, and a unit normal about x in y: skewed and correlated.
SKEWED = {
    "likelihood": {"skewed": "lambda x, y: 2 * np.log(x) - x - (y - x) ** 2 / 2"},
    "params": {
        "x": {"prior": [0, 60], "ref": 3, "proposal": 1},
        "y": {"prior": [-20, 80], "ref": 3, "proposal": 1},
    },
}


def skewed(**options):
    return {**SKEWED, "sampler": {"cobaya_djs.FastMCMC": {"seed": 3, "Rminus1_stop": 0, **options}}}


@pytest.mark.parametrize("temperature", [1, 2])
def test_it_samples_a_skewed_posterior(temperature):
    rows = cobaya.run(skewed(max_samples=15000, learn_every=1000, temperature=temperature))[
        1
    ].collection
    shape = 1 + 2 / temperature
    variance = shape * temperature**2
    assert rows.mean(tempered=True) == pytest.approx([shape * temperature] * 2, rel=0.03)
    expected = [[variance, variance], [variance, variance + temperature]]
    assert rows.cov(tempered=True) == pytest.approx(np.array(expected), rel=0.08)


def test_it_resumes_past_half_written_files(tmp_path):
    root, file = str(tmp_path / "run"), tmp_path / "run.1.txt"
    cobaya.run(skewed(max_samples=500), output=root)
    whole = file.read_text()
    file.write_text(whole[:-30])
    (tmp_path / "run.updated.yaml").write_text("")
    cobaya.run(skewed(max_samples=600), output=root, resume=True)
    assert file.read_text().splitlines()[:500] == whole.splitlines()[:500]
    assert np.loadtxt(file).shape == (600, 8)
    file.write_text("#  weig")
    assert len(cobaya.run(skewed(max_samples=50), output=root, resume=True)[1].collection) == 50


def test_two_ranks_converge_together(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(tmp_path / "in.yaml"), {**simulated_run, "output": str(tmp_path / "run")})
    assert "The run has converged" in mpiexec("-m", "cobaya", "run", tmp_path / "in.yaml")
    chain = load_chain(tmp_path / "run")
    assert len(chain.parts) == 2
    assert chain.rminus1() < 0.05


def sampled(density, size, seed, **options):
    names = [f"x{index}" for index in range(size)]
    info = {
        "likelihood": {
            "toy": {"external": lambda **p: density(np.array([*p.values()])), "input_params": names}
        },
        "params": {name: {"prior": [-50, 50], "ref": 0.1, "proposal": 1} for name in names},
        "sampler": {"cobaya_djs.FastMCMC": {"seed": seed, **options}},
    }
    rows = cobaya.run(info)[1].samples(skip_samples=0.3)
    return rows[names].to_numpy(), rows["weight"].to_numpy()


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_second_mode_seven_sigma_away(seed):
    points, weights = sampled(lambda x: np.logaddexp(0, 7 * x[0] - 24.5) - x @ x / 2, 3, seed)
    assert np.average(points[:, 0] > 3.5, weights=weights) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("seed", range(2))
def test_it_reaches_the_thin_tail_of_union3_in_w0wa(packages, seed):
    """The width and the limit are those of the grid in benchmarks/sampler.py."""
    params = {
        "omch2": {"prior": [0.001, 0.4], "ref": 0.14, "proposal": 0.005},
        "w": {"prior": [-3, 1], "ref": -0.95, "proposal": 0.02},
        "wa": {"prior": [-20, 2], "ref": -0.2, "proposal": 0.05},
    }
    info = {
        "theory": {"cobaya_djs.Emulator": None},
        "likelihood": {"cobaya_djs.LinearResponse": {"supernovae": "union3", "free_form": False}},
        "params": {"H0": 70, "ombh2": 0.0224, **params},
        "sampler": {"cobaya_djs.FastMCMC": {"seed": seed, "Rminus1_stop": 0.003}},
    }
    rows = cobaya.run(info)[1].samples(skip_samples=0.3)
    assert rows.cov()[0, 0] ** 0.5 == pytest.approx(0.0434, rel=0.07)
    assert np.average(rows["omch2"] < 0.078, weights=rows["weight"]) == pytest.approx(
        0.025, abs=0.01
    )


def test_jumps_take_no_more_than_their_share_of_slow_steps():
    calls = []
    info = {
        "likelihood": {
            "slow": {"external": lambda a: calls.append(a) or -(a**2) / 2, "speed": 1},
            "fast": {"external": lambda b, c: -(b**2 + c**2) / 2, "speed": 1000},
        },
        "params": {name: {"prior": [-9, 9], "ref": 0, "proposal": 1} for name in "abc"},
    }
    options = {"seed": 0, "measure_speeds": False, "max_samples": 1500, "Rminus1_stop": 0}
    run = cobaya.run({**info, "sampler": {"cobaya_djs.FastMCMC": options}})[1]
    assert len(calls) - len(run._scouted) < 0.2 * run.n_steps_raw
    assert run.collection.cov(first=300) == pytest.approx(np.eye(3), abs=0.12)


@pytest.mark.parametrize(
    ("periodic", "options", "reason"),
    [
        (True, {}, "periodic parameters (a)"),
        (False, {"drag": True, "blocking": [[1, ["a"]], [4, ["b"]]]}, "`drag` is on"),
        (False, {"learn_proposal": False}, "`learn_proposal` is off"),
    ],
)
def test_the_log_says_why_it_cannot_jump(periodic, options, reason, caplog):
    info = {
        "likelihood": {"slow": "lambda a: np.cos(a)", "fast": "lambda b: -b**2"},
        "params": {"a": {"prior": [0, 2 * np.pi], "periodic": periodic}, "b": {"prior": [-5, 5]}},
        "sampler": {"cobaya_djs.FastMCMC": {"seed": 0, "max_samples": 20, **options}},
    }
    cobaya.run(info)
    assert "No jumps" in caplog.text
    assert reason in caplog.text


@pytest.mark.parametrize("seed", [3, 5])
def test_it_weighs_a_narrow_mode_that_it_did_not_start_in(seed):
    def two_modes(x, y):
        narrow = np.log(0.3 / 0.09) - ((x - 7) ** 2 + (y - 3) ** 2) / 0.18
        return np.logaddexp(np.log(0.7) - (x**2 + y**2) / 2, narrow)

    params = {name: {"prior": [-20, 20], "ref": 0, "proposal": 1} for name in "xy"}
    info = {"likelihood": {"two": two_modes}, "params": params}
    rows = cobaya.run({**info, "sampler": {"cobaya_djs.FastMCMC": {"seed": seed}}})[1].samples(
        skip_samples=0.3
    )
    assert np.average(rows["x"] > 4.5, weights=rows["weight"]) == pytest.approx(0.3, abs=0.05)
