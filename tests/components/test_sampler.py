import cobaya
import numpy as np
import pytest
from cobaya.yaml import yaml_dump_file

from cobaya_djs.analysis.chains import load_chain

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
