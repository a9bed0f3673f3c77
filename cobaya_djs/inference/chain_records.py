"""What Cobaya and CosmoMC record beside a chain's rows, in one form."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cobaya.yaml import InputImportError, InputSyntaxError, yaml_load_file
from getdist import IniFile, ParamNames
from getdist.inifile import IniError
from getdist.parampriors import ParamBounds

from cobaya_djs.errors import InputError
from cobaya_djs.storage import PathLike

BURN_IN = 0.3  # GetDist's usual fraction
CONVERGED = 0.01  # R-1, at which Cobaya's `mcmc` stops by default
TRIMMED_MARK = "# Burn-in removed."  # first line of the .updated.yaml of a thinned chain
_INDEPENDENT = ("nested", "uncorrelated", "polychord")  # samplers that make no Markov chain
# CosmoMC's names that differ from those in Cobaya's cosmological runs.
_COBAYA_NAMES = {
    "omegabh2": "ombh2",
    "omegach2": "omch2",
    "theta": "theta_MC_100",
    "omegak": "omk",
    "omegal": "omega_de",
    "calPlanck": "A_planck",
}


@dataclass(frozen=True)
class Record:
    """`info` is the run in Cobaya's terms. `burn_in` is a fraction, or from 1 up a row count."""

    root: Path
    files: list[Path]
    info: dict[str, Any]
    burn_in: float  # still to be removed
    markov: bool
    temperature: float
    columns: list[str] | None = None  # None if the files name their own
    converged_at: float = np.inf  # the rows that the sampler had when it met a strict enough rule
    post: bool = False
    source: "Record | None" = None  # of the chain that `post` read


def _beside(root: Path, ending: str) -> Path:
    """One of Cobaya's files for an `output`, which may be a folder."""
    return root / ending if (root / "updated.yaml").is_file() else Path(f"{root}.{ending}")


def _file_sets(prefix: Path, marks: str, named: Path | None) -> list[list[Path]]:
    """PREFIX.1.txt and so on, for each of `marks` before the number, and PREFIX.txt.

    If a file is `named`, only its own set counts. One with its own .paramnames is another chain.
    """
    files = sorted(prefix.parent.glob("*.txt"))
    parts = [file for file in files if not file.with_suffix(".paramnames").is_file()]
    patterns = (re.escape(prefix.name + mark) + r"\d+" for mark in marks)
    sets = [[file for file in parts if re.fullmatch(each, file.stem)] for each in patterns]
    sets.append([file for file in files if file.stem == prefix.name])
    return [each for each in sets if each and named in (None, *each)]


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        info = yaml_load_file(str(path))
    except (OSError, UnicodeDecodeError, InputImportError, InputSyntaxError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if not isinstance(info, dict) or not {"params", "likelihood"} <= set(info):
        raise InputError(f"{path} is empty or damaged. Resume or redo the run.")
    return info


def _source(root: Path, given: dict[str, Any]) -> Record | None:
    """The chain that `post` read, if it lies beside the one that `post` wrote."""
    source = root.with_name(root.name.rpartition(".post.")[0] or root.name)
    if source == root or not _beside(source, "updated.yaml").is_file():
        return None
    record = _cobaya(source)
    return record if set(record.info["likelihood"]) == set(given["likelihood"]) else None


def _converged_at(root: Path, sampler: str, options: dict[str, Any]) -> float:
    """The sampler's rows when it converged; infinite if it did not, or had a lax rule."""
    with suppress(OSError, ValueError, LookupError, TypeError, InputSyntaxError):
        state = yaml_load_file(str(_beside(root, "checkpoint")))["sampler"][sampler]
        if state["converged"] and options["Rminus1_stop"] <= CONVERGED:
            tested = float(_beside(root, "progress").read_text().splitlines()[-1].split()[0])
            # A lone chain is tested in pieces, and one more before them is not counted.
            pieces = options["Rminus1_single_split"]
            return tested if state["mpi_size"] > 1 else float(tested / pieces * (pieces + 1))
    return np.inf


def _cobaya(root: Path, named: Path | None = None) -> Record:
    updated, original = _beside(root, "updated.yaml"), _beside(root, "input.yaml")
    info = given = _read_yaml(updated)
    if (packages := info.get("packages_path")) and not Path(packages).is_dir():  # another machine's
        del info["packages_path"]
    if "sampler" not in info and original.is_file():
        given = _read_yaml(original)  # only here does `post` record itself and the sampler
    sampler, options = next(iter((given.get("sampler") or {"mcmc": {}}).items()))
    options, post = options or {}, given.get("post") or {}
    markov = (options.get("sampler_type") or sampler) not in _INDEPENDENT
    trimmed = updated.read_bytes().startswith(TRIMMED_MARK.encode()) or post.get("skip")
    source = _source(root, given) if post else None
    if source:
        markov, trimmed = source.markov, trimmed or not source.burn_in
    if updated.name == "updated.yaml":
        files = sorted(file for file in root.glob("*.txt") if file.stem.isdigit())
    else:
        files = next(iter(_file_sets(root, ".", named)), [])
    temperature = 1 if post else options.get("temperature") or 1  # `post` cools a chain
    burn_in = BURN_IN if markov and not trimmed else 0
    rows, by_post = _converged_at(root, sampler, options), bool(post) or "sampler" not in info
    return Record(root, files, info, burn_in, markov, temperature, None, rows, by_post, source)


def _cosmomc_params(names: ParamNames, bounds: ParamBounds) -> dict[str, Any]:
    """A `params` block, with the chain's columns first and the fixed parameters after them."""
    params: dict[str, Any] = {}
    for each in names.names:
        limits = {"min": bounds.lower.get(each.name, -np.inf)}
        limits["max"] = bounds.upper.get(each.name, np.inf)
        block = {"derived": True, **limits} if each.isDerived else {"prior": limits}
        params[each.name] = block | {"latex": each.label, "periodic": each.name in bounds.periodic}
    fixed = bounds.fixedValueDict().items()
    return params | {name: {"value": value} for name, value in fixed if name not in params}


def _cosmomc(root: Path, named: Path | None) -> Record:
    files, *others = _file_sets(root, "_.", named) or [[]]
    if others:
        raise InputError(
            f"{root} could mean {files[0]} or {others[0][0]}. Give the file that you want."
        )
    ranges, ini = Path(f"{root}.ranges"), Path(f"{root}.properties.ini")
    try:
        names = ParamNames(f"{root}.paramnames")
        params = _cosmomc_params(names, ParamBounds(str(ranges) if ranges.is_file() else None))
        properties = IniFile(str(ini) if ini.is_file() else None)
        markov = properties.string("sampler", "mcmc") not in _INDEPENDENT
        trimmed = properties.bool("burn_removed", False) or not markov
        burn_in = 0 if trimmed else properties.float("ignore_rows", BURN_IN)
        temperature = properties.float("temperature", 1.0)
    except (OSError, ValueError, IniError) as error:
        raise InputError(
            f"Cannot read the .paramnames, .ranges or .properties.ini of {root}: {error}"
        ) from None
    info: dict[str, Any] = {"params": params, "likelihood": {}}
    if "omegabh2" in params:  # other programs write this format too, and may mean another theta
        ours = {name: new for name, new in _COBAYA_NAMES.items() if new not in params}
        info["params"] = {
            ours.get(name, name): block | {"renames": [name]} for name, block in params.items()
        }
        info["theory"] = {"camb": {}}
    columns = ["weight", "minuslogpost", *list(info["params"])[: len(names.names)]]
    return Record(root, files, info, burn_in, markov, temperature, columns)


def read_record(path: PathLike) -> Record:
    """The record of a chain, from its root or from any of its files."""
    ending = r"\.(txt|paramnames|ranges|properties\.ini|(updated|input)\.yaml)$"
    roots = str(path), re.sub(ending, "", str(path)), re.sub(r"[._]\d+\.txt$", "", str(path))
    for root in map(Path, roots):
        named = Path(path) if str(path).endswith(".txt") and root != Path(path) else None
        if _beside(root, "updated.yaml").is_file() and (record := _cobaya(root, named)).files:
            return record
        if Path(f"{root}.paramnames").is_file() and (record := _cosmomc(root, named)).files:
            return record
    raise InputError(
        f"There is no chain at {path}. Give the `output` of a finished Cobaya run, or the root "
        "of a CosmoMC chain, which has a .paramnames file."
    )
