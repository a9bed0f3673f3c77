"""A table from any source, whose columns are found by name and whose faults name their line."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cobaya_djs.data import files
from cobaya_djs.data.arrays import ArrayCells
from cobaya_djs.data.header import Names, find_header, key
from cobaya_djs.data.text import TextCells, not_a_number
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

MAX_ROWS = 1_000_000

log = logging.getLogger("tables")

# Units and remarks under which a column is not the plain value, or its 1 sigma error.
_RESCALED = re.compile(
    r"%|per[\s_]*cent|\brel\b|relative|\bfrac|1[\s_]*\+[\s_]*z|z[\s_]*\+[\s_]*1|\bdex\b|\blog"
    r"|mmag|mag\^?2|\bvar|[2-9][\s_-]*(sig|\N{GREEK SMALL LETTER SIGMA})",
    re.IGNORECASE,
)


class Table:
    """Columns by name or, without a header, by position.

    `wanted` lists the names of the columns that a header is known by, redshift or l first.
    """

    def __init__(
        self, source: files.Source, wanted: Sequence[Names] = (), name: str | None = None
    ) -> None:
        self.name = name or files.describe(source)
        content = files.load(source)
        self._cells: TextCells | ArrayCells
        if isinstance(content, Path):
            self._cells = TextCells(content, MAX_ROWS)
            self._names = find_header(self._cells, wanted, self.name)
        else:
            self._cells = ArrayCells(content, self.name)
            self._names = self._cells.names
        if len(self) > MAX_ROWS:
            raise InputError(f"{self.name} is over the limit of {MAX_ROWS:,} rows. Bin the data.")
        self.width = self._cells.width
        self.place, self.text = self._cells.place, self._cells.text
        self.holds_numbers = self._cells.holds_numbers

    def __len__(self) -> int:
        return len(self._cells)

    def find(self, names: Names) -> int | None:
        """The column of the first of `names` that the header has."""
        keys = list(map(key, self._names))
        for name in map(key, names):
            if keys.count(name) > 1:
                raise InputError(f"{self.name} has two columns named {name}. Keep one.")
            if name in keys:
                return keys.index(name)
        return None

    def locate(self, *columns: Names) -> list[int]:
        """The columns that go by these names; without a header, the first columns of numbers."""
        if not self._names:
            places = list(filter(self.holds_numbers, range(min(self.width, 100))))
            if len(places) < len(columns):
                wanted = ", ".join(names[0] for names in columns)
                raise InputError(f"{self.name} has too few columns of numbers. Give: {wanted}.")
            return places[: len(columns)]
        found = []
        for names in columns:
            if (column := self.find(names)) is None:
                raise InputError(
                    f"{self.name} has no column {names[0]} among {', '.join(self._names)[:200]}. "
                    f"In the header, name it one of: {', '.join(names)}."
                )
            found.append(column)
        return found

    def _title(self, column: int) -> str:
        return self._names[column] if column < len(self._names) else f"column {column + 1}"

    def columns(self, columns: Sequence[int]) -> Array:
        """Finite numbers, of shape (columns, rows)."""
        for title in filter(_RESCALED.search, map(self._title, columns)):
            raise InputError(
                f"{self.name}: the column {title} is scaled. Give plain values, and 1 sigma "
                "errors in the same units, and name the column so."
            )
        values = self._cells.floats(columns)
        for row, index in np.argwhere(~np.isfinite(values.T))[:1]:
            raise not_a_number(self.place(row), self.text(columns[index])[row])
        return values

    def numbers(self, column: int) -> Array:
        return np.asarray(self.columns([column])[0])

    def require(self, good: Array, fault: str) -> None:
        """Stop at the first row that is not `good`, naming its line."""
        for index in np.flatnonzero(~good)[:1]:
            raise InputError(f"{self.place(index)}: {fault}")

    def report(self, **roles: int | str | None) -> None:
        """Log the rows read, and the column or the other source that fills each role."""
        used = (
            f"{role} = {source if isinstance(source, str) else self._title(source)}"
            for role, source in roles.items()
            if source is not None
        )
        log.info("Read %d rows of %s: %s", len(self), self.name, ", ".join(used))
