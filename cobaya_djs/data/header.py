"""The names of a text table's columns, from the lines above its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cobaya_djs.data.text import COMMENT, TextCells, could_be_row, is_number, split
from cobaya_djs.errors import InputError

Names = Sequence[str]  # what one column may be called, best first

LABEL_NAMES = ("name", "CID", "SNID", "id", "SN", "SN_name", "object", "index")
_BRACKETS = re.compile(r"\s*(\[[^\]]*\]|\([^)]*\)|%)")
_GLUE = "\ue000"  # holds the words in brackets together while a line is cut into cells
_PROSE = {"the", "of", "and", "for", "from", "with", "by", "is", "are"}
# Units and remarks under which a column is not the plain value, or its 1 sigma error.
RESCALED = re.compile(
    r"%|per[\s_]*cent|\brel\b|relative|\bfrac|1[\s_]*\+[\s_]*z|z[\s_]*\+[\s_]*1|\bdex\b|\blog"
    r"|mmag|mag\^?2|\bvar|[2-9][\s_-]*(sig|\N{GREEK SMALL LETTER SIGMA})"
    r"|littleh|[\[(].*(?<![a-z])(?-i:h)(?!\s*=|(?!km)[a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    """What the columns of a table of measurements may be called."""

    roles: tuple[str, str]  # the position and the value, in the words of a message
    position: Names
    value: Names
    own_error: Names  # which say whose error they are
    plain_error: Names  # which do not, so that their place must tell
    rivals: Names = ()  # other measured columns, which may have errors too
    second: int = 2  # so many numbers side by side could be a second measurement

    @property
    def wanted(self) -> tuple[Names, Names, Names]:
        return self.position, self.value, (*self.plain_error, *self.own_error)


def key(name: str) -> str:
    """A column name without its case, unit and punctuation. Arithmetic stays: -dDl, H/H0."""
    spelled = _BRACKETS.sub("", name).lower().replace("\N{GREEK SMALL LETTER SIGMA}", "sigma")
    spelled = re.sub("[\N{GREEK SMALL LETTER MU}\N{MICRO SIGN}]", "mu", spelled)
    return re.sub(r"[^\w+/*-]|_|(?<=\w)-", "", spelled)


def _cells(line: str, separator: str | None) -> list[str]:
    """The cells of a line above the rows. A unit in brackets stays with its name."""
    comment = COMMENT.match(line)
    bare = line[comment.end() :].lstrip("#").rstrip('"') if comment else line
    bare = _BRACKETS.sub(lambda match: re.sub(r"[\s,;|]", _GLUE, match[1]), bare)
    marks = (mark for mark in (separator, *";|,") if mark and mark in bare)
    return [cell.replace(_GLUE, " ") for cell in split(bare, next(marks, None))]


def _count(names: Sequence[str], wanted: Sequence[Names]) -> int:
    keys = set(map(key, names))
    return sum(not keys.isdisjoint(map(key, column)) for column in wanted)


def _align(names: list[str], cells: TextCells, wanted: Sequence[Names]) -> list[str]:
    """The names over their columns: less a tag as in `#CC z H sigma`, or after unnamed labels."""
    known = [index for index, name in enumerate(names) if _count([name], wanted)]
    if not known:
        return names
    tags = 0 if key(names[0]) in map(key, LABEL_NAMES) else known[0]
    for shift in [*range(0, -tags - 1, -1), *range(1, cells.width - len(names) + 1)][:10]:
        if all(cells.holds_numbers(index + shift) for index in known):
            return names[-shift:] if shift < 0 else [""] * shift + names
    return names


def _best_line(cells: TextCells, wanted: Sequence[Names], table: str) -> tuple[int, list[str]]:
    """The number and the names of the line that names most of the `wanted` columns."""
    candidates, misfit = [], None
    numeric = sum(map(cells.holds_numbers, range(cells.width))) if wanted else 0
    spare = numeric > len(wanted)  # so that reading by position would be a guess
    for number, line in cells.preamble.items():
        names, comment = _cells(line, cells.separator), bool(COMMENT.match(line))
        if not names or (comment and ("=" in line or any(map(is_number, names)))):
            continue  # prose about a column, such as "Column 1 = multipole"
        names = _align(names, cells, wanted)
        count, surplus = _count(names, wanted), len(names) - cells.width
        # Published supernova tables name one column more than they hold, and notes may be blank.
        fits = surplus <= 1 or not comment
        unknown = spare and len(names) in (numeric, cells.width) and _PROSE.isdisjoint(names)
        if (count > 1 and fits) or (surplus == 0 and (count or not comment)) or unknown:
            candidates.append((bool(count) and not comment, count, number, names))
        elif count > 2:
            misfit = f"{table}, line {number}: {len(names)} names for {cells.width} columns."
    if candidates:
        return max(candidates)[2:]
    if misfit and spare:
        raise InputError(f"{misfit} Give each column one name, without spaces.")
    return 0, []


def find_header(cells: TextCells, wanted: Sequence[Names], table: str) -> list[str]:
    """The names of the columns with their units, however far up. Empty if there are none."""
    header, names = _best_line(cells, wanted, table)
    for number, line in cells.preamble.items():
        if number <= header:
            continue
        if could_be_row(line):
            raise InputError(
                f"{table}, line {number}: this could be a row, yet text follows it. Mend the row, "
                "or start titles and notes with #."
            )
        units, comment = _cells(line, cells.separator), COMMENT.match(line)
        bracketed = all(unit[:1] in "[(-" for unit in units)
        if (bracketed or not comment) and (cells.separator or len(units) == len(names)):
            pairs = zip(names, units + [""] * len(names), strict=False)
            names = [f"{name} [{unit.strip('[]()')}]" if unit else name for name, unit in pairs]
        elif names and (bracketed or not comment) and RESCALED.search(f"[{line}]"):
            raise InputError(
                f"{table}, line {number}: these units are scaled. Give plain values, and 1 sigma "
                "errors in the same units. If the line is a note, start it with #."
            )
    return names[: cells.width]
