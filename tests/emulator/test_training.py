import numpy as np
import pytest

from cobaya_djs import InputError
from cobaya_djs.analysis.train import train
from cobaya_djs.cosmology.boltzmann import BEST_FIT, DERIVED
from cobaya_djs.emulator import design
from cobaya_djs.emulator.network import fit_network
from cobaya_djs.emulator.polynomial import fit_polynomial
from cobaya_djs.emulator.surrogate import Surrogate
from cobaya_djs.emulator.universe import OutsideDomain
from cobaya_djs.emulator.weights import read_weights

POINTS = np.column_stack([np.ones(300), np.random.default_rng(0).uniform(2, 5, (300, 3))])


def test_a_sparse_polynomial_is_recovered_from_the_known_entries():
    _, x, y, z = POINTS.T
    values = np.column_stack([x**3 * y - z, 2 + y * z])
    known = np.column_stack([x > 0, x < 4])
    fitted = fit_polynomial(POINTS, np.eye(4), values * known, 30, known=known)
    assert fitted(np.array([1, 4.5, 3, 2.5]))[0] == pytest.approx(4.5**3 * 3 - 2.5)
    assert fitted(np.array([1, 3.0, 3, 2.5]))[1] == pytest.approx(9.5, abs=2)


def test_the_network_learns_an_oscillation():
    values = np.sin(3 * POINTS[:, [1]]) * POINTS[:, [2]]
    network = fit_network(POINTS[50:], np.eye(4), values[50:], np.array([0.01]), 12, 1500)
    assert np.std(network(POINTS[:50]) - values[:50]) < 0.05


def test_train_resumes_and_learns_its_teacher(tmp_path, monkeypatch):
    """The shipped emulator stands in for CAMB, whose calls would take minutes."""
    import camb

    teachers, calls = (Surrogate(), Surrogate(table_a=design.TABLE_A)), []

    def teach(point):
        calls.append(point)
        teacher = teachers["wde_a_array" in point]
        try:
            universe = teacher.universe(point)
            found = teacher.predict(universe, point)
        except OutsideDomain:
            raise camb.CAMBError from None
        spectra = np.vstack([found.cmb(), found.potential()])
        return {
            "spectra": spectra,
            "sigma8": found.sigma8,
            **{n: getattr(universe, n) for n in DERIVED},
        }

    monkeypatch.setattr(design, "run_camb", teach)
    with pytest.raises(InputError, match="Raise --points"):
        train(tmp_path, 12, processes=1)
    pupil = Surrogate(read_weights(train(tmp_path, 240, processes=1)))
    assert len(calls) == 240
    for H0 in (67.32, 75):
        tt = [each.spectra({**BEST_FIT, "H0": H0})[0, 30:2000] for each in (pupil, teachers[0])]
        assert tt[0] == pytest.approx(tt[1], rel=0.02)
    with pytest.raises(InputError, match="--force"):
        train(tmp_path, 240)
