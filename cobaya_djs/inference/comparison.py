"""Chains side by side: their limits, their shifts, and whether chance explains those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from cobaya.tools import str_to_list
from getdist import MCSamples

from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.errors import InputError
from cobaya_djs.inference.chains import FEW_ROWS, NOT_CONVERGED, Chain, recentred
from cobaya_djs.inference.hausman import Hausman, hausman
from cobaya_djs.inference.summary import as_text

_USUAL = ("ombh2", "omch2", "ns", "tau", "H0", "sigma8", *CPL.defaults)
_FEWEST_ROWS = 3  # effective ones; fewer span no area to draw
_LIMITS = {"lower95": 0.025, "lower68": 0.16, "upper68": 0.84, "upper95": 0.975}
_SPIKE = 0.39  # of the weight at one value; GetDist measures a width over four deciles


@dataclass(frozen=True)
class Constraints:
    """Shifts and width ratios are against the first chain that has the parameter."""

    samples: list[MCSamples]
    table: pd.DataFrame
    tests: Mapping[str, Hausman | None]
    notes: tuple[str, ...]  # what was read, and what was left out
    shown: tuple[str, ...]  # the parameters to draw
    labels: Mapping[str, str]  # each parameter's, in LaTeX
    simulated: bool

    def summary(self) -> str:
        first = self.samples[0].label
        lines = [as_text(self.table.drop(columns=["lower95", "upper95", "converged"])), ""]
        lines += self.notes
        for label, test in self.tests.items():
            verdict = test or "not made: it needs long chains of the same data and parameters"
            lines.append(f"Hausman test, {label} against {first}: {verdict}.")
        return "\n".join(lines)


def _lined_up(chains: Sequence[Chain]) -> tuple[list[Chain], dict[str, str]]:
    """The chains with one name for each parameter, and that name for each of its `renames`."""
    common: dict[str, str] = {}
    lined_up = []
    for chain in chains:
        params = chain.info["params"]
        renamed: dict[str, str] = {}
        for name in chain.parameters:
            aliases = [name, *str_to_list((params[name] or {}).get("renames") or [])]
            known = next((common[alias] for alias in aliases if alias in common), name)
            is_taken = known in params or known in renamed.values()
            renamed[name] = chosen = name if is_taken else known
            common = dict.fromkeys(aliases, chosen) | common | {chosen: chosen}
        info = chain.info | {"params": {renamed.get(name, name): params[name] for name in params}}
        parts = tuple(part.rename(columns=renamed) for part in chain.parts)
        lined_up.append(replace(chain, info=info, parts=parts))
    return lined_up, common


def _notes(chain: Chain) -> list[str]:
    notes, rows = [chain.describe()], chain.rows
    left_out = [name for name in chain.parameters if name not in chain.varying]
    broken = [name for name in left_out if not np.isfinite(rows[name]).all()]
    if constant := [name for name in left_out if name not in broken]:
        notes.append(f"  Left out as constant: {', '.join(constant)}.")
    if broken:
        notes.append(f"  Left out as NaN or infinite in some rows: {', '.join(broken)}.")
    return notes


def _legend(chains: list[Chain], given: Sequence[str] | None) -> list[str]:
    names = [chain.name for chain in chains]
    if len(set(names)) < len(names):
        names = [str(chain.root) for chain in chains]
    names = list(given or names)
    if len(set(names)) != len(chains) or len(names) != len(chains):
        raise InputError(f"Give {len(chains)} different chains, and one label for each or none.")
    for index, chain in enumerate(chains):
        if chain.simulated:
            names[index] += " (simulated)"
        if not chain.converged:
            names[index] += f" ({NOT_CONVERGED})"
    return names


def _usual(first: Chain, known: list[str]) -> list[str]:
    """The parameters that papers draw, or else as many sampled ones."""
    usual = [name for name in _USUAL if name in known]
    sampled = [name for name in first.sampled if name in known] or known
    return usual if len(usual) > 1 else sampled[: len(_USUAL)]


def _samples(chain: Chain, label: str, shown: list[str]) -> MCSamples:
    """GetDist's samples, smoothed by Scott's rule where its own search for a width would fail."""
    samples, rows = chain.to_getdist(label), chain.rows
    shares = rows["weight"] / rows["weight"].sum()
    spikes = (shares.groupby(rows[name]).sum().max() for name in shown if name in chain.varying)
    if chain.effective_rows < FEW_ROWS or max(spikes, default=0) >= _SPIKE:
        width = chain.effective_rows ** (-1 / 6)  # N^(-1 / (d + 4)) sigma, in d = 2 dimensions
        samples.updateSettings({"smooth_scale_1D": width, "smooth_scale_2D": width})
    return samples


def _tabulate(
    chains: list[Chain],
    samples: list[MCSamples],
    names: list[str],
    tests: Mapping[str, Hausman | None],
) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for chain, each in zip(chains, samples, strict=True):
        rminus1, test = chain.rminus1(), tests.get(each.label)
        for name in (name for name in chain.measured if name in names):
            mean, sigma = each.mean(name), each.std(name)
            limits = each.confidence(name, np.array(list(_LIMITS.values())))
            row = {"parameter": name, "chain": each.label, "mean": mean, "sigma": sigma}
            row |= dict(zip(_LIMITS, limits, strict=True))
            row |= dict.fromkeys(["shift", "width_ratio", "hausman"], np.nan)
            first = next((earlier for earlier in rows if earlier["parameter"] == name), None)
            if first and name != "djs":  # each weighting has a `djs` of its own
                row["shift"] = round((mean - first["mean"]) / first["sigma"], 3)
                row["width_ratio"] = round(sigma / first["sigma"], 3)
                if test:
                    row["hausman"] = round(test.shifts.get(name, np.nan), 2)
            rows.append(row | {"R-1": float(f"{rminus1:.2g}"), "converged": chain.converged})
    return pd.DataFrame(sorted(rows, key=lambda row: names.index(row["parameter"])))


def compare_chains(
    chains: Sequence[Chain],
    params: Sequence[str] | None = None,
    legend: Sequence[str] | None = None,
) -> Constraints:
    """Without `params`, the table has every parameter and `shown` the usual ones."""
    chains, common_name = _lined_up(chains)
    chains = recentred(chains)
    labels: dict[str, str] = {}
    for chain in chains:
        if not chain.measured or chain.effective_rows < _FEWEST_ROWS:
            raise InputError(
                f"{chain.root} has hardly moved, or has nearly all its weight in a few rows. Let "
                "the run go on; if it was reweighted, sample the new posterior itself."
            )
        labels |= {name: chain.label(name) for name in chain.measured if name not in labels}
    known = list(labels)
    names = list(dict.fromkeys(common_name.get(name, name) for name in params)) if params else known
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"In every chain, {', '.join(unknown)} is missing, constant or not finite. "
            f"Choose from: {', '.join(known)}."
        )
    first, legend = chains[0], _legend(chains, legend)
    shown = names if params else _usual(first, known)
    samples = [_samples(chain, label, shown) for chain, label in zip(chains, legend, strict=True)]
    tests = {
        label: hausman(first, chain, [name for name in first.measured if name in chain.measured])
        for chain, label in zip(chains[1:], legend[1:], strict=True)
    }
    table = _tabulate(chains, samples, names, tests)
    notes = tuple(note for chain in chains for note in _notes(chain))
    simulated = any(chain.simulated for chain in chains)
    return Constraints(samples, table, tests, notes, tuple(shown), labels, simulated)
