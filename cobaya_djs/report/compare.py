"""`compare`, with its triangle plot and its tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cobaya import mpi

from cobaya_djs.inference.chains import NOT_CONVERGED, load_chain
from cobaya_djs.inference.comparison import Constraints, compare_chains
from cobaya_djs.inference.runs import quiet_cobaya
from cobaya_djs.report.style import figure_files, save_figure, styled
from cobaya_djs.report.tables import latex_text, write_csv
from cobaya_djs.report.triangle import triangle
from cobaya_djs.storage import PathLike, refuse_overwrite, together, write_text


@dataclass(frozen=True)
class PlottedConstraints(Constraints):
    plotter: Any  # GetDist's, holding the triangle


def _latex_cells(row: dict[str, Any]) -> list[str]:
    digits = max(0, 1 - math.floor(math.log10(row["sigma"])))  # two of them in the error
    mean = row["mean"]
    up, down = row["upper68"] - mean, row["lower68"] - mean
    ratios = row["shift"], row["width_ratio"]
    return [
        latex_text(row["chain"]),
        f"${mean:.{digits}f}^{{{up:+.{digits}f}}}_{{{down:+.{digits}f}}}$",
        f"$[{row['lower95']:.{digits}f}, {row['upper95']:.{digits}f}]$",
        *(f"${ratio:.2f}$" if math.isfinite(ratio) else "" for ratio in ratios),
        f"{row['R-1']:g}",
    ]


def latex_table(result: Constraints) -> str:
    lines = [r"\begin{tabular}{llccrrr}", r"\hline"]
    lines.append(r"Parameter & Chain & Mean, 68\% & 95\% & Shift$/\sigma$ & Width ratio & $R-1$ \\")
    for name, group in result.table.groupby("parameter", sort=False):
        symbol = f"${result.labels[name].strip('$')}$"
        lines.append(r"\hline")
        for row in group.to_dict("records"):
            lines.append(" & ".join([symbol, *_latex_cells(row)]) + r" \\")
            symbol = ""
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def comparison_files(output: PathLike) -> list[Path]:
    tables = [Path(output, "table.csv"), Path(output, "table.tex")]
    return tables + figure_files(Path(output, "triangle"))


def compare(
    roots: Sequence[PathLike] | Path,
    params: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    burn_in: float | None = None,
    output: PathLike | None = None,
    force: bool = False,
) -> PlottedConstraints:
    """Compare Cobaya or CosmoMC chains, and write the plot and the tables to `output` if given.

    Without `params`, the table has every parameter and the plot the usual ones.
    """
    if output:
        refuse_overwrite(comparison_files(output), force)
    paths = [roots] if isinstance(roots, str | Path) else roots
    chains = [load_chain(path, burn_in) for path in paths]
    mark = f"({NOT_CONVERGED})"  # gets a line of its own, to keep the legend clear of the panels
    with quiet_cobaya():  # GetDist logs to the same root, of weights that R-1 has judged already
        result = compare_chains(chains, params, labels)
        legend = [each.label.replace(f" {mark}", f"\n{mark}") for each in result.samples]
        plotter = triangle(result.samples, result.shown, legend)
    if output and mpi.is_main_process():
        with together(), styled():
            write_csv(Path(output, "table.csv"), result.table)
            write_text(Path(output, "table.tex"), latex_table(result))
            save_figure(plotter.fig, Path(output, "triangle"), result.simulated)
    return PlottedConstraints(**vars(result), plotter=plotter)
