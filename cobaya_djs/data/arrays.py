"""Tables that are in memory already: DataFrames, Astropy tables, arrays and dicts of columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cobaya_djs.data.files import as_floats
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array


def _named_columns(table: Any) -> list[tuple[Any, Any]]:
    if hasattr(table, "reset_index") and hasattr(table, "columns"):  # pandas
        return list((table.reset_index() if any(table.index.names) else table).items())
    if isinstance(table, Mapping) or hasattr(table, "colnames"):  # Astropy
        return list(table.items())
    if getattr(getattr(table, "dtype", None), "names", None):
        return [(name, table[name]) for name in table.dtype.names]
    if isinstance(table, list | tuple):
        rows = all(isinstance(item, list | tuple) for item in table)
        return list(enumerate(zip(*table, strict=True) if rows else table))
    return list(enumerate(np.asanyarray(table).T))


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


class ArrayCells:
    """Columns of equal length. `names` has their units in brackets, and is empty if unnamed."""

    def __init__(self, table: Any, name: str) -> None:
        try:
            named = _named_columns(table)
            self._columns = [column for _, column in named]
            (self._length,) = {len(column) for column in self._columns}
        except (TypeError, ValueError):
            self._length = 0
        if not self._length or any(isinstance(column, str) for column in self._columns):
            raise InputError(
                f"Cannot read {name} as a table. Give a path, a DataFrame, an Astropy table, "
                "an array with one row for each measurement, or a dict of equally long columns."
            )
        indices = [column.index for column in self._columns if hasattr(column, "reindex")]
        for index in indices:
            if not index.equals(indices[0]):
                raise InputError(
                    f"The Series in {name} have different indices, so their rows may not belong "
                    "together. Join them in a DataFrame, which pairs them by index."
                )
        self._name, self.width = name, len(named)
        self.names = [
            f"{key} [{column.unit}]"
            if str(getattr(column, "unit", "")) not in ("", "None")
            else str(key)
            for key, column in named
            if any(isinstance(key, str) for key, _ in named)
        ]

    def __len__(self) -> int:
        return self._length

    def place(self, row: int) -> str:
        return f"{self._name}, row {row + 1}"

    def holds_numbers(self, column: int) -> bool:
        return bool(np.isfinite(self._floats(column)).mean() >= 0.5)

    def text(self, column: int) -> list[str]:
        cells = self._columns[column]
        return [cell.decode("latin-1") if isinstance(cell, bytes) else str(cell) for cell in cells]

    def _floats(self, column: int) -> Array:
        try:
            return as_floats(self._columns[column]).reshape(len(self))
        except (TypeError, ValueError):
            return np.array([_number(cell) for cell in self.text(column)])

    def floats(self, columns: Sequence[int]) -> Array:
        """Shape (columns, rows), with NaN for each cell that is not a number."""
        return np.array([self._floats(column) for column in columns])
