"""Chains side by side: a triangle plot and a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi
from cobaya.tools import str_to_list
from getdist import MCSamples

from cobaya_djs.errors import InputError
from cobaya_djs.inference.chains import FEW_ROWS, NOT_CONVERGED, Chain, load_chain, recentred
from cobaya_djs.inference.hausman import Hausman, hausman
from cobaya_djs.report.report import as_text, latex_text, write_csv
from cobaya_djs.report.style import figure_files, save_figure, styled
from cobaya_djs.report.triangle import triangle
from cobaya_djs.storage import PathLike, refuse_overwrite, together, write_text

_PREFERRED = ("ombh2", "omch2", "ns", "tau", "H0", "sigma8", "w", "wa")
_FEWEST_ROWS = 3  # effective ones; fewer span no area to draw
_LIMITS = {"lower95": 0.025, "lower68": 0.16, "upper68": 0.84, "upper95": 0.975}


@dataclass(frozen=True)
class Comparison:
    """Shifts and width ratios are against the first chain that has the parameter."""

    samples: list[MCSamples]
    plotter: Any
    table: pd.DataFrame
    tests: dict[str, Hausman | None]
    notes: list[str]  # what was read, and what was left out

    def summary(self) -> str:
        first = self.samples[0].label
        lines = [as_text(self.table.drop(columns=["lower95", "upper95", "converged"])), ""]
        lines += self.notes
        for label, test in self.tests.items():
            verdict = test or "not made: it needs long chains of the same data and parameters"
            lines.append(f"Hausman test, {label} against {first}: {verdict}.")
        return "\n".join(lines)


def _varying(chain: Chain) -> list[str]:
    return [name for name in chain.varying if not name.startswith("chi2")]


def _lined_up(chains: list[Chain]) -> tuple[list[Chain], dict[str, str]]:
    """The chains with one name for each parameter, and that name for each of its `renames`."""
    common: dict[str, str] = {}
    found = []
    for chain in chains:
        params = chain.info["params"]
        new: dict[str, str] = {}
        for name in chain.parameters:
            aliases = [name, *str_to_list((params[name] or {}).get("renames") or [])]
            known = next((common[alias] for alias in aliases if alias in common), name)
            new[name] = name if known in params or known in new.values() else known
            common = dict.fromkeys(aliases, new[name]) | common | {new[name]: new[name]}
        info = chain.info | {"params": {new.get(name, name): params[name] for name in params}}
        found.append(replace(chain, info=info, parts=[p.rename(columns=new) for p in chain.parts]))
    return found, common


def _notes(chain: Chain) -> list[str]:
    notes, rows = [chain.describe()], chain.rows
    left_out = [name for name in chain.parameters if name not in chain.varying]
    broken = [name for name in left_out if not np.isfinite(rows[name]).all()]
    if constant := [name for name in left_out if name not in broken]:
        notes.append(f"  Left out as constant: {', '.join(constant)}.")
    if broken:
        notes.append(f"  Left out as NaN or infinite in some rows: {', '.join(broken)}.")
    return notes


def _labels(chains: list[Chain], labels: Sequence[str] | None) -> list[str]:
    names = [chain.name for chain in chains]
    names = list(
        labels or (names if len(set(names)) == len(names) else (str(c.root) for c in chains))
    )
    if len(set(names)) != len(chains) or len(names) != len(chains):
        raise InputError(f"Give {len(chains)} different chains, and one label for each or none.")
    return [
        name + " (simulated)" * c.simulated + f" ({NOT_CONVERGED})" * (not c.converged)
        for name, c in zip(names, chains, strict=True)
    ]


def _samples(chain: Chain, label: str, shown: list[str]) -> MCSamples:
    """GetDist's samples, smoothed by Scott's rule where its own search for a width would fail.

    That is with few rows, or with one value that fills four deciles of a parameter.
    """
    samples, rows = chain.to_getdist(label), chain.rows
    shares = rows["weight"] / rows["weight"].sum()
    spikes = (shares.groupby(rows[name]).sum().max() for name in shown if name in chain.varying)
    if chain.effective_rows < FEW_ROWS or max(spikes, default=0) >= 0.39:
        width = chain.effective_rows ** (-1 / 6)  # in units of sigma
        samples.updateSettings({"smooth_scale_1D": width, "smooth_scale_2D": width})
    return samples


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
            rows.append(row | {"R-1": float(f"{rminus1:.2g}"), "converged": chain.converged})
    return pd.DataFrame(sorted(rows, key=lambda row: names.index(row["parameter"])))


def _latex(table: pd.DataFrame, chains: list[Chain]) -> str:
    lines = [r"\begin{tabular}{llccrrr}", r"\hline"]
    lines.append(r"Parameter & Chain & Mean, 68\% & 95\% & Shift$/\sigma$ & Width ratio & $R-1$ \\")
    for name, group in table.groupby("parameter", sort=False):
        symbol = next(chain.label(name) for chain in chains if name in chain.varying).strip("$")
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
    """Compare Cobaya or CosmoMC chains, and write the plot and the tables to `output` if given.

    Without `params`, the table has every parameter and the plot the usual ones.
    """
    files = comparison_files(output) if output else []
    refuse_overwrite(files, force)
    paths = [roots] if isinstance(roots, str | Path) else roots
    chains, common = _lined_up([load_chain(root, burn_in) for root in paths])
    chains = recentred(chains)
    for chain in chains:
        if not _varying(chain) or chain.effective_rows < _FEWEST_ROWS:
            raise InputError(
                f"{chain.root} has hardly moved, or has nearly all its weight in a few rows. Let "
                "the run go on; if it was reweighted, sample the new posterior itself."
            )
    known = list(dict.fromkeys(name for chain in chains for name in _varying(chain)))
    names = list(dict.fromkeys([common.get(name, name) for name in params or ()] or known))
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"In every chain, {', '.join(unknown)} is missing, constant or not finite. "
            f"Choose from: {', '.join(known)}."
        )
    usual = [name for name in _PREFERRED if name in known]
    sampled = [name for name in chains[0].sampled if name in known] or known
    shown = names if params else usual if len(usual) > 1 else sampled[:8]
    samples = [
        _samples(c, label, shown) for c, label in zip(chains, _labels(chains, labels), strict=True)
    ]
    tests = {
        each.label: hausman(
            chains[0], chain, [n for n in _varying(chains[0]) if n in _varying(chain)]
        )
        for chain, each in zip(chains[1:], samples[1:], strict=True)
    }
    table = _tabulate(chains, samples, names, tests)
    legend = [each.label.replace(f" ({NOT_CONVERGED})", f"\n({NOT_CONVERGED})") for each in samples]
    plotter = triangle(samples, shown, legend)
    if output and mpi.is_main_process():
        with together(), styled():
            write_csv(files[0], table)
            write_text(files[1], _latex(table, chains))
            save_figure(plotter.fig, Path(output, "triangle"), any(c.simulated for c in chains))
    notes = [note for chain in chains for note in _notes(chain)]
    return Comparison(samples, plotter, table, tests, notes)
