"""A checked covariance matrix: dense, or sparse with small blocks."""

import zipfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from cobaya_djs.data.tables import MAX_BYTES, Table, checked_path, read_numbers
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike

MAX_DENSE = 5000


def read_matrix(path: PathLike, size: int) -> Array:
    """A square matrix, saved as rows or flattened, with or without a leading size."""
    if size > MAX_DENSE:
        raise InputError(f"A covariance may have {MAX_DENSE} rows, not {size}. Bin the data first.")
    if Path(path).suffix.lower() == ".npz":
        return _read_packed_inverse(path, size)
    values = read_numbers(path)
    if values.size == size**2 + 1 and values[0] == size:
        values = values[1:]
    if values.size != size**2:
        raise InputError(
            f"The covariance {path} holds {values.size} numbers, but {size} data points need "
            f"{size} x {size}. Give the matrix of this table, without row or column labels."
        )
    return values.reshape(size, size)


def _read_packed_inverse(path: PathLike, size: int) -> Array:
    """DES's layout: `nsn`, and the upper triangle of the inverse covariance."""
    inverse = np.zeros((size, size))
    try:
        with np.load(checked_path(path), allow_pickle=False) as file:
            if sum(member.file_size for member in file.zip.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
            count, packed = (file[name] for name in file.files[:2])
        if count.size != 1 or count.item() != size or packed.shape != (size * (size + 1) // 2,):
            raise ValueError(f"it is not for {size} data points")
        inverse[np.triu_indices(size)] = packed
        return np.linalg.inv(inverse + np.triu(inverse, 1).T)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as DES's packed inverse covariance: {error}. "
            "Give the matrix of this table, as text or .npy if it is a plain covariance."
        ) from error


class Covariance:
    """Made from variances (1-D), a dense matrix or a SciPy sparse one, and checked at once."""

    def __init__(self, matrix: Any, name: str = "The covariance", hint: str = "") -> None:
        if not sparse.issparse(matrix):
            matrix = np.asarray(matrix, dtype=float)
            matrix = sparse.diags_array(matrix) if matrix.ndim == 1 else matrix
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
            raise InputError(f"{name} has the wrong size, {matrix.shape}. Give a square matrix.")
        self.dense = not sparse.issparse(matrix)
        matrix = matrix if self.dense else sparse.csr_array(matrix)
        if not np.all(np.isfinite(matrix if self.dense else matrix.data)):
            raise InputError(f"{name} holds NaN or infinity. Give finite numbers.")
        indefinite = InputError(
            f"{name} is not positive definite. Check that it holds the statistical errors too, "
            "that its rows are in the table's order, and that it was saved with all its digits."
            + hint
        )
        if not np.all(matrix.diagonal() > 0):
            raise indefinite
        self.sigma: Array = np.sqrt(matrix.diagonal())
        self._scale = sparse.diags_array(1 / self.sigma)
        # Published matrices are rounded, so that their halves differ a little.
        if abs(self._scale @ (matrix - matrix.T) @ self._scale).max() > 1e-3:
            raise InputError(f"{name} is not symmetric. Give the whole matrix, both triangles.")
        self.matrix = (matrix + matrix.T) / 2
        try:
            self._factor = self._blockwise(np.linalg.cholesky)
        except np.linalg.LinAlgError:
            raise indefinite from None

    def __len__(self) -> int:
        return len(self.sigma)

    def _blockwise(self, function: Callable[[Array], Array]) -> Any:
        """A function of the correlation matrix, taken block by block if it is sparse."""
        correlation = self._scale @ self.matrix @ self._scale
        if self.dense:
            return function(correlation)
        _, block = connected_components(correlation, directed=False)
        sizes = np.bincount(block)[block]
        result = sparse.csr_array(correlation.shape)
        for size in np.unique(sizes):
            found = np.flatnonzero(sizes == size)
            members = found[np.argsort(block[found], kind="stable")].reshape(-1, size)
            rows, columns = np.repeat(members, size), np.tile(members, size).ravel()
            blocks = function(correlation[rows, columns].reshape(-1, size, size))
            result += sparse.csr_array((blocks.ravel(), (rows, columns)), correlation.shape)
        return result

    @cached_property
    def whitener(self) -> Any:
        """W = R^(-1/2) / sigma, with the symmetric root of the correlation matrix R.

        Of all W with W'W = C^-1, this one keeps each element closest to its own datum.
        """

        def inverse_root(correlation: Array) -> Array:
            values, vectors = np.linalg.eigh(correlation)
            return np.asarray(vectors / np.sqrt(values)[..., None, :] @ vectors.swapaxes(-1, -2))

        return self._blockwise(inverse_root) @ self._scale

    def whiten(self, x: Array) -> Array:
        """y with y'y = x' C^-1 x, for a vector or for columns, without an eigensystem."""
        if not self.dense:
            return np.asarray(self.whitener @ x)
        return np.asarray(linalg.solve_triangular(self._factor, self._scale @ x, lower=True))

    def colour(self, white: Array) -> Array:
        """Noise with this covariance from unit noise, for a vector or for columns."""
        return np.asarray(((self._factor @ white).T * self.sigma).T)

    def select(self, keep: Array) -> "Covariance":
        index = np.flatnonzero(keep)
        return self if len(index) == len(self) else Covariance(self.matrix[index][:, index])


def require_errors(
    covariance: Covariance, table: Table, column: int | None, hint: str = ""
) -> None:
    """Stop if a total covariance contradicts the errors in a column of its table."""
    errors = np.zeros(1) if column is None else table.numbers(column)
    if np.all(errors > 0) and not 0.9 < (ratio := np.median(covariance.sigma / errors)) < 10:
        raise InputError(
            f"The errors in the covariance are {ratio:.2g} times those in {table.path}. Give the "
            f"total covariance, in the table's units, and not its inverse or correlations.{hint}"
        )
