"""Chains side by side: a triangle plot and a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi
from getdist import MCSamples

from cobaya_djs.analysis.chains import CONVERGED, Chain, load_chain
from cobaya_djs.analysis.hausman import Hausman, hausman
from cobaya_djs.analysis.report import as_text, latex_text, write_csv
from cobaya_djs.analysis.style import figure_files, save_figure, styled
from cobaya_djs.analysis.triangle import triangle
from cobaya_djs.errors import InputError
from cobaya_djs.storage import PathLike, refuse_overwrite, write_text

_PREFERRED = ("ombh2", "omch2", "ns", "tau", "H0", "sigma8", "w", "wa")
_LIMITS = {"lower95": 0.025, "lower68": 0.16, "upper68": 0.84, "upper95": 0.975}


@dataclass(frozen=True)
class Comparison:
    """Shifts and width ratios are against the first chain that has the parameter."""

    samples: list[MCSamples]
    plotter: Any
    table: pd.DataFrame
    tests: dict[str, Hausman | None]

    def summary(self) -> str:
        first = self.samples[0].label
        lines = [as_text(self.table.drop(columns=["lower95", "upper95", "converged"])), ""]
        for label, test in self.tests.items():
            verdict = test or "not made: it needs long chains of the same data and parameters"
            lines.append(f"Hausman test, {label} against {first}: {verdict}.")
        return "\n".join(lines)


def _varying(chain: Chain) -> list[str]:
    rows = chain.rows
    names = (name for name in chain.info["params"] if name in rows and not name.startswith("chi2"))
    return [name for name in names if rows[name].std() > 0]


def _labels(chains: list[Chain], labels: Sequence[str] | None) -> list[str]:
    names = [chain.name for chain in chains]
    names = list(
        labels or (names if len(set(names)) == len(names) else (str(c.root) for c in chains))
    )
    if len(set(names)) != len(chains) or len(names) != len(chains):
        raise InputError(f"Give {len(chains)} different chains, and one label for each or none.")
    return [
        name + " (simulated)" * c.simulated + " (NOT CONVERGED)" * (not c.rminus1() < CONVERGED)
        for name, c in zip(names, chains, strict=True)
    ]


def _tabulate(
    chains: list[Chain],
    samples: list[MCSamples],
    names: list[str],
    tests: dict[str, Hausman | None],
) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for chain, each in zip(chains, samples, strict=True):
        rminus1, test = chain.rminus1(), tests.get(each.label)
        for name in (name for name in _varying(chain) if name in names):
            mean, sigma = each.mean(name), each.std(name)
            # Each weighting has a `djs` of its own, so that a shift in it means nothing.
            base = next((row for row in rows if row["parameter"] == name != "djs"), None)
            limits = each.confidence(name, np.array(list(_LIMITS.values())))
            row = {"parameter": name, "chain": each.label, "mean": mean, "sigma": sigma}
            row |= dict(zip(_LIMITS, limits, strict=True))
            row["shift"] = round((mean - base["mean"]) / base["sigma"], 3) if base else np.nan
            row["width_ratio"] = round(sigma / base["sigma"], 3) if base else np.nan
            row["hausman"] = round(test.shifts.get(name, np.nan), 2) if test and base else np.nan
            rows.append(row | {"R-1": float(f"{rminus1:.2g}"), "converged": rminus1 < CONVERGED})
    return pd.DataFrame(sorted(rows, key=lambda row: names.index(row["parameter"])))


def _latex(table: pd.DataFrame, samples: list[MCSamples]) -> str:
    lines = [r"\begin{tabular}{llccrrr}", r"\hline"]
    lines.append(r"Parameter & Chain & Mean, 68\% & 95\% & Shift$/\sigma$ & Width ratio & $R-1$ \\")
    for name, group in table.groupby("parameter", sort=False):
        symbol = next(s.paramNames.parWithName(name).label for s in samples if name in s.index)
        lines.append(r"\hline")
        for number, row in enumerate(group.to_dict("records")):
            digits = max(0, 1 - int(np.floor(np.log10(row["sigma"]))))
            mean, up, down = row["mean"], row["upper68"] - row["mean"], row["lower68"] - row["mean"]
            cells = [
                f"${symbol}$" * (number == 0),
                latex_text(row["chain"]),
                f"${mean:.{digits}f}^{{{up:+.{digits}f}}}_{{{down:+.{digits}f}}}$",
                f"$[{row['lower95']:.{digits}f}, {row['upper95']:.{digits}f}]$",
                *(
                    f"${row[key]:.2f}$" * bool(np.isfinite(row[key]))
                    for key in ("shift", "width_ratio")
                ),
                f"{row['R-1']:g}",
            ]
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def comparison_files(output: PathLike) -> list[Path]:
    return [
        Path(output, "table.csv"),
        Path(output, "table.tex"),
        *figure_files(Path(output, "triangle")),
    ]


def compare(
    roots: Sequence[PathLike] | Path,
    params: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    burn_in: float | None = None,
    output: PathLike | None = None,
    force: bool = False,
) -> Comparison:
    """Compare Cobaya chains, and write the plot and the tables to `output` if one is given.

    Without `params`, the table has every parameter and the plot the usual ones.
    """
    files = comparison_files(output) if output else []
    refuse_overwrite(files, force)
    paths = [roots] if isinstance(roots, str | Path) else roots
    chains = [load_chain(root, burn_in) for root in paths]
    known = list(dict.fromkeys(name for chain in chains for name in _varying(chain)))
    if unknown := [name for name in params or () if name not in known]:
        raise InputError(f"No chain varies {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    names = list(dict.fromkeys(params or known))
    usual = [name for name in _PREFERRED if name in known]
    shown = names if params else usual if len(usual) > 1 else chains[0].sampled[:8]
    samples = [
        c.to_getdist(label) for c, label in zip(chains, _labels(chains, labels), strict=True)
    ]
    tests = {
        each.label: hausman(
            chains[0], chain, [n for n in _varying(chains[0]) if n in _varying(chain)]
        )
        for chain, each in zip(chains[1:], samples[1:], strict=True)
    }
    table = _tabulate(chains, samples, names, tests)
    plotter = triangle(samples, shown, [each.label for each in samples])
    if output and mpi.is_main_process():
        write_csv(files[0], table)
        write_text(files[1], _latex(table, samples))
        with styled():
            save_figure(plotter.fig, Path(output, "triangle"), any(c.simulated for c in chains))
    return Comparison(samples, plotter, table, tests)
