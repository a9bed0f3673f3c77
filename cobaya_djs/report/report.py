"""Tables for the terminal, for spreadsheets and for papers."""

import re
from pathlib import Path

import pandas as pd

from cobaya_djs.storage import write_text

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def latex_text(text: str) -> str:
    """A user's text as LaTeX must be given it to show it as it is."""
    return re.sub(r"[\\~^<>|&%$#_{}]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), text)


def as_text(table: pd.DataFrame) -> str:
    return str(table.to_string(index=False, float_format="{:.5g}".format, na_rep="-"))


def write_csv(path: Path, table: pd.DataFrame, simulated: bool = False) -> None:
    """A CSV file in which no text becomes a spreadsheet's formula."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    if simulated:
        table = table.assign(data="simulated")
    write_text(
        path, table.map(inert).rename(columns=inert).to_csv(index=False, float_format="%.8g")
    )
