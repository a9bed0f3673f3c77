"""Finished chains: read whole, with burn-in removed once and convergence measured."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya.yaml import yaml_load_file
from getdist import MCSamples, chains
from getdist.cobaya_interface import get_range

from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike

BURN_IN = 0.3
CONVERGED = 0.01
TRIMMED_MARK = "# Burn-in removed."  # first line of the .updated.yaml of a thinned chain
_SPLIT = 4


@dataclass(frozen=True)
class Chain:
    """The rows after burn-in, under Cobaya's column names, and the run that made them."""

    root: Path
    info: dict[str, Any]
    parts: list[pd.DataFrame]  # one for each process

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self.parts, ignore_index=True)

    @property
    def sampled(self) -> list[str]:
        return sampled_parameters(self.info)

    @property
    def simulated(self) -> bool:
        return is_simulated(self.info)

    def draw(self, count: int) -> pd.DataFrame:
        """`count` equally weighted rows, spread evenly through the chain."""
        rows = self.rows
        edges = rows["weight"].cumsum().to_numpy()
        marks = (np.arange(count) + 0.5) * edges[-1] / count
        return rows.iloc[np.searchsorted(edges, marks)].assign(weight=1.0).reset_index(drop=True)

    def rminus1(self) -> float:
        """Gelman and Rubin's R-1 in the worst direction, over four pieces or more."""
        cuts = -(-_SPLIT // len(self.parts))
        columns = ["weight", *self.sampled]
        pieces = [p for part in self.parts for p in np.array_split(part[columns].to_numpy(), cuts)]
        if min(map(len, pieces)) <= 2 * len(columns):
            return np.inf
        means = [np.average(piece[:, 1:], axis=0, weights=piece[:, 0]) for piece in pieces]
        within = np.mean([weighted_covariance(p[:, 1:], p[:, 0]) for p in pieces], axis=0)
        between = np.atleast_2d(np.cov(np.transpose(means)))
        try:
            return float(np.linalg.eigvals(np.linalg.solve(within, between)).real.max())
        except np.linalg.LinAlgError:  # a parameter that never moved
            return np.inf

    def to_getdist(self, label: str | None = None) -> MCSamples:
        rows = self.rows
        params = {name: block for name, block in self.info["params"].items() if name in rows}
        chains.print_load_details = False
        return MCSamples(
            samples=[part[list(params)].to_numpy() for part in self.parts],
            weights=[part["weight"].to_numpy() for part in self.parts],
            loglikes=[part["minuslogpost"].to_numpy() for part in self.parts],
            names=[name + "*" * (name not in self.sampled) for name in params],
            labels=[block.get("latex", name.replace("_", r"\_")) for name, block in params.items()],
            ranges={name: get_range(block) for name, block in params.items()},
            label=label or self.name,
            ignore_rows=0,
        )


def weighted_covariance(values: Array, weights: Array) -> Array:
    return np.atleast_2d(np.cov(values.T, aweights=weights, ddof=0))


def sampled_parameters(info: dict[str, Any]) -> list[str]:
    params = info["params"].items()
    return [name for name, block in params if isinstance(block, dict) and "prior" in block]


def is_simulated(info: dict[str, Any]) -> bool:
    """Whether any likelihood of a run has `simulated` for its data."""
    options = (value for block in info["likelihood"].values() for value in (block or {}).values())
    return any(isinstance(value, str) and value.lower() == "simulated" for value in options)


def chain_root(path: PathLike) -> Path:
    """The root of a chain, from the root itself or from any of its files."""
    return Path(re.sub(r"\.(\d+\.txt|(updated|input)\.yaml)$", "", str(path)))


def _read_part(path: Path) -> pd.DataFrame:
    # A last line without its end was still being written.
    text = path.read_bytes().rpartition(b"\n")[0].lstrip(b"#")
    try:
        return pd.read_csv(io.BytesIO(text), sep=r"\s+", dtype=float)
    except ValueError as error:
        raise InputError(f"{path} is empty or damaged ({error}). Resume or redo the run.") from None


def load_chain(path: PathLike, burn_in: float | None = None) -> Chain:
    """Read a Cobaya chain. By default 30% is burn-in, unless that was removed before."""
    root = chain_root(path)
    folder, prefix = (
        (root, "") if (root / "updated.yaml").is_file() else (root.parent, f"{root.name}.")
    )
    record, pattern = folder / f"{prefix}updated.yaml", re.compile(re.escape(prefix) + r"\d+\.txt")
    files = sorted(file for file in folder.glob("*.txt") if pattern.fullmatch(file.name))
    if not record.is_file() or not files:
        raise InputError(f"There is no chain at {root}. Give the `output` of a finished run.")
    text = record.read_text(encoding="utf-8")
    info = yaml_load_file(str(record), text)
    if not Path(info.get("packages_path") or "").is_dir():  # that of another machine
        del info["packages_path"]
    if burn_in is None:
        trimmed = text.startswith(TRIMMED_MARK) or (info.get("post") or {}).get("skip")
        burn_in = 0 if trimmed else BURN_IN
    if not 0 <= burn_in < 1:
        raise InputError("Burn-in is a fraction of the chain, from 0 to below 1.")
    options = next(iter((info.get("sampler") or {"": {}}).values())) or {}
    if (options.get("temperature") or 1) != 1 and "post" not in info:
        raise InputError(f"{root} was sampled at a temperature. Cool it with Cobaya's `post`.")
    parts = [part.iloc[round(burn_in * len(part)) :] for part in map(_read_part, files)]
    if min(map(len, parts)) < 2:
        raise InputError(f"{root} has too few rows after burn-in. Let the run go on.")
    return Chain(root, info, parts)
