"""The one reader of text tables and matrices, as people and spreadsheets save them."""

import csv
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike

MAX_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000

_SAMPLE = 21  # the last lines show the layout: titles and headers are at the other end
_COMMENT = re.compile(r"""\s*["']?(#(?!N/A|VALUE|DIV/|REF!|NUM!|NAME\?|##)|%|//)""")
_CONTENT = re.compile(r"""[^\s,;|"'`=_#-]""")
_UNIT = re.compile(r"\s*(\[[^\]]*\]|\([^)]*\))")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([ed][-+]?\d+)?|nan|[-+]?inf", re.IGNORECASE)
_POINT, _COMMA = re.compile(r"(?<![\w:])\d+\.\d"), re.compile(r"\d,\d")


def checked_path(path: PathLike) -> Path:
    """The path of a file that exists and is within the size limit."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}. Paths are relative to the working directory.")
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_BYTES >> 20} MB. Bin the data first.")
    return file


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.replace('"', " ").split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numeric(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _separator(sample: Sequence[str]) -> str | None:
    """The separator that leaves the least text outside numbers; white space is None."""

    def loose_text(separator: str | None) -> int:
        cells = [cell for line in sample for cell in _split(line, separator)]
        return sum(len(cell) for cell in cells if not _NUMBER.fullmatch(cell))

    present = [
        mark for mark in (";", "\t", "|", ",") if 2 * sum(mark in s for s in sample) > len(sample)
    ]
    return min([*present, None], key=loose_text)


@dataclass(frozen=True)
class _Layout:
    path: Path
    separator: str | None
    preamble: list[str]  # titles, comments and headers
    lines: list[str]
    line_numbers: list[int]
    decimal_comma: bool

    @classmethod
    def read(cls, path: PathLike, max_lines: int) -> "_Layout":
        file = checked_path(path)
        try:
            text = file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from error
        if text.count("\n") > max_lines:
            raise InputError(f"{file} is over the limit of {max_lines:,} rows. Bin the data first.")
        every = text.replace("\N{MINUS SIGN}", "-").split("\n")
        used = [
            i for i, line in enumerate(every) if _CONTENT.search(line) and not _COMMENT.match(line)
        ]
        sample = [every[i] for i in used[len(used) // 2 :][-_SAMPLE:]]
        try:
            separator = _separator(sample)
        except csv.Error as error:
            raise InputError(f"{file} is not a table ({error}). Save it as CSV UTF-8.") from error
        rows = [_split(line, separator) for line in sample]
        if not any(map(_numeric, rows)):
            raise InputError(f"{file} holds no rows of numbers. Give a table, one row a line.")
        width = statistics.median_high(map(len, rows))
        numbers = statistics.median_high(map(_numeric, rows))

        def is_data(index: int) -> bool:
            # Generous, so that a damaged first row is reported and not taken for a title.
            cells = _split(every[index], separator)
            found = _numeric(cells)
            return (
                0 < found == len(cells)
                or (2 * found > numbers and len(cells) <= width)
                or (found > 0 and len(cells) == width and bool(_NUMBER.fullmatch(cells[0])))
            )

        first = next((n for n, index in enumerate(used) if is_data(index)), 0)
        lines = [every[index] for index in used[first:]]
        body = "\n".join(lines) if separator != "," else ""
        comma = bool(_COMMA.search(body)) and not _POINT.search(body)
        preamble = [line for line in every[: used[first]] if _CONTENT.search(line)]
        return cls(file, separator, preamble, lines, [i + 1 for i in used[first:]], comma)

    def convert(self, cells: Sequence[str], line_numbers: Sequence[int]) -> Array:
        values = np.empty(len(cells))
        for index, cell in enumerate(cells):
            plain = cell.replace(",", ".") if self.decimal_comma else cell
            try:
                values[index] = float(plain.replace("D", "e"))
            except ValueError:
                values[index] = np.nan
        for index in np.flatnonzero(~np.isfinite(values))[:1]:
            raise InputError(
                f"{self.path}, line {line_numbers[index]}: {cells[index]!r} is not a finite "
                "number. Write it plainly, like 1234.5, or remove the row."
            )
        return values


def _key(name: str) -> str:
    """A column name without its case, unit and punctuation. A sign stays: -dDl, +dDl."""
    return re.sub(r"[^\w+-]|_|(?<=\w)-", "", _UNIT.sub("", name).lower())


class Table:
    """Rows of text, whose columns are found by name or, without a header, by position."""

    def __init__(self, path: PathLike) -> None:
        layout = self._layout = _Layout.read(path, MAX_ROWS)
        self.path = layout.path
        self.line_numbers = layout.line_numbers
        self._rows = [_split(line.partition(" #")[0], layout.separator) for line in layout.lines]
        self.width: int = statistics.median_high(map(len, self._rows))
        for row, number in zip(self._rows, self.line_numbers, strict=True):
            # With a separator, a short row has blank cells, which matter only when read.
            if len(row) > self.width or (len(row) < self.width and layout.separator is None):
                raise InputError(
                    f"{self.path}, line {number}: {len(row)} values where other rows have "
                    f"{self.width}. Mend the row, or start it with # if it is a note."
                )
            row.extend([""] * (self.width - len(row)))
        self._headers: list[list[str]] = []
        self._named = False
        for line in reversed(layout.preamble[-_SAMPLE:]):
            comment = _COMMENT.match(line)
            bare = _UNIT.sub("", line[comment.end() :] if comment else line)
            cells = _split(bare, layout.separator)
            if comment and ("=" in bare or _numeric(cells)):
                continue  # prose about a column, such as "Column 1 = multipole"
            names = [_key(cell) for cell in cells]
            # Published supernova tables name one column more than they hold.
            if 0 <= len(names) - self.width <= (1 if comment else len(names)):
                self._headers.append(names[: self.width])
                self._named |= not comment and len(names) == self.width

    def __len__(self) -> int:
        return len(self._rows)

    def find(self, names: Sequence[str]) -> int | None:
        """The column of the first of `names` that the header has."""
        for header in self._headers:
            for key in map(_key, names):
                if header.count(key) > 1:
                    raise InputError(f"{self.path} has two columns named {key}. Keep one.")
                if key in header:
                    return header.index(key)
        return None

    def locate(self, *columns: Sequence[str]) -> list[int]:
        """The columns that go by these names; without a header, the first columns of numbers."""
        found = [self.find(names) for names in columns]
        if None not in found:
            return [index for index in found if index is not None]
        sample = zip(*self._rows[-_SAMPLE:], strict=True)
        places = [i for i, cells in enumerate(sample) if 2 * _numeric(cells) >= len(cells)]
        if found.count(None) == len(found) and not self._named and len(places) >= len(columns):
            return places[: len(columns)]
        if not self._headers:
            wanted = ", ".join(names[0] for names in columns)
            raise InputError(f"{self.path} has too few columns of numbers. Give: {wanted}.")
        missing = columns[found.index(None)]
        raise InputError(
            f"{self.path} has no column {missing[0]}. "
            f"In the header, name it one of: {', '.join(missing)}."
        )

    def text(self, column: int) -> list[str]:
        return [row[column] for row in self._rows]

    def numbers(self, column: int) -> Array:
        return self._layout.convert(self.text(column), self.line_numbers)

    def require(self, good: Array, fault: str) -> None:
        """Stop at the first row that is not `good`, naming its line."""
        for index in np.flatnonzero(~good)[:1]:
            raise InputError(f"{self.path}, line {self.line_numbers[index]}: {fault}")


def read_numbers(path: PathLike) -> Array:
    """Every number of a .npy file, or of a text file below its title, in one row."""
    if Path(path).suffix.lower() == ".npy":
        try:
            return np.asarray(np.load(checked_path(path), allow_pickle=False), dtype=float).ravel()
        except (ValueError, EOFError) as error:
            raise InputError(f"Cannot read {path} ({error}). Save it with numpy.save.") from error
    layout = _Layout.read(path, MAX_BYTES)
    marks = str.maketrans({'"': " ", layout.separator or " ": " "})
    try:
        values = np.array(" ".join(layout.lines).translate(marks).split(), dtype=float)
        if np.all(np.isfinite(values)):
            return values
    except ValueError:
        pass  # cell by cell, which reads decimal commas and finds the line at fault
    rows = [line.translate(marks).split() for line in layout.lines]
    numbers = np.repeat(layout.line_numbers, [len(row) for row in rows])
    return layout.convert([cell for row in rows for cell in row], numbers.tolist())
