"""The rows of one file of a chain. None is dropped but a last one that is unfinished."""

from pathlib import Path

import numpy as np
import pandas as pd

from cobaya_djs.errors import InputError


def _is_row(line: str, width: int) -> bool:
    try:
        return np.loadtxt([line], ndmin=2).shape == (1, width)
    except ValueError:
        return False


def _damaged(path: Path, number: int, fault: str) -> InputError:
    return InputError(
        f"Line {number} of {path} {fault}. A run that was killed and resumed can leave such a "
        "line: delete it. If there are many, redo the run."
    )


def read_rows(path: Path, columns: list[str] | None, sampled: list[str]) -> pd.DataFrame:
    """The file's rows, under `columns` or else the names in its first line."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    lines = text.split("\n")[:-1]  # a last line without its end was still being written
    if columns is None:
        columns = lines[0][1:].split() if lines and lines[0].startswith("#") else []
    rows = {n: line for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")}
    if not columns or not rows:
        raise InputError(f"{path} is empty or damaged. Resume or redo the run.")
    needed = ["weight", *sampled]
    if missing := [name for name in ("minuslogpost", *needed) if name not in columns]:
        raise InputError(f"{path} has no column {', '.join(missing)}. Is it from another run?")
    try:
        table = pd.DataFrame(np.loadtxt(list(rows.values()), ndmin=2), columns=columns)
    except ValueError:
        torn = [number for number, line in rows.items() if not _is_row(line, len(columns))]
        if len(torn) == len(rows):
            raise InputError(
                f"No row of {path} has the {len(columns)} numbers that its header or .paramnames "
                "names. Is it from another run?"
            ) from None
        raise _damaged(path, torn[0], f"is not a row of {len(columns)} numbers") from None
    sound = np.isfinite(table[needed]).all(axis=1) & (table["weight"] >= 0)
    if not sound.all():
        fault = "has a negative weight, or a weight or sampled value that is not finite"
        raise _damaged(path, list(rows)[sound.argmin()], fault)
    return table
