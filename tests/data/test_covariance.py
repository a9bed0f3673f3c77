import numpy as np
import pytest
from scipy import linalg, sparse

from cobaya_djs import InputError
from cobaya_djs.data import covariance
from cobaya_djs.data.covariance import Covariance, read_matrix

MATRIX = linalg.block_diag([[4, 1], [1, 9]], [[0.25]], [[2, -1], [-1, 1]])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_whitening_and_colouring_invert_and_rebuild_the_matrix(form):
    made, unit = Covariance(form(MATRIX)), np.eye(5)
    for white in made.whiten(unit), made.whitener @ unit:
        np.testing.assert_allclose(white.T @ white, np.linalg.inv(MATRIX), atol=1e-12)
    np.testing.assert_allclose(made.colour(unit) @ made.colour(unit).T, MATRIX, atol=1e-12)
    np.testing.assert_allclose(made.select(np.arange(5) % 2 == 0).sigma ** 2, [4, 0.25, 1])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((2, 3)), "wrong size"),
        ([[1, np.nan], [np.nan, 1]], "NaN"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1, 2], [2, 1]], "not positive definite"),
        ([1, 0], "not positive definite"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(InputError, match=message):
        Covariance(matrix)


def test_layouts_of_files(tmp_path):
    np.savetxt(tmp_path / "square.csv", MATRIX, delimiter=",")
    np.savetxt(tmp_path / "flat.txt", np.append(5, MATRIX))
    np.savez(tmp_path / "des.npz", nsn=[5], cov=np.linalg.inv(MATRIX)[np.triu_indices(5)])
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_matrix(path, 5), MATRIX, atol=1e-12)
        with pytest.raises(InputError, match="4 data points"):
            read_matrix(path, 4)


def test_limits_and_foreign_archives(tmp_path, monkeypatch):
    path = tmp_path / "matrix.npz"
    np.savez_compressed(path, covariance=MATRIX)
    with pytest.raises(InputError, match="packed inverse"):
        read_matrix(path, 5)
    with pytest.raises(InputError, match="Bin the data"):
        read_matrix(path, covariance.MAX_DENSE + 1)
    monkeypatch.setattr(covariance, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to over"):
        read_matrix(path, 5)
