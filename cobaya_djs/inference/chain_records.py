"""What Cobaya and CosmoMC record beside a chain's rows, in one form."""

import re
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


def _beside(root: Path, ending: str) -> Path:
    """One of Cobaya's files for an `output`, which may be a folder."""
    return root / ending if (root / "updated.yaml").is_file() else Path(f"{root}.{ending}")


def _numbered(prefix: Path, marks: str) -> list[Path]:
    """The files PREFIX.1.txt and so on, with any of `marks` before the number, or PREFIX.txt."""
    pattern = re.compile(re.escape(prefix.name) + rf"[{marks}]\d+\.txt")
    files = sorted(file for file in prefix.parent.glob("*.txt") if pattern.fullmatch(file.name))
    single = Path(f"{prefix}.txt")
    return [single] if not files and single.is_file() else files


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


def _cobaya(root: Path) -> Record:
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
    if post and (source := _source(root, given)):
        markov, trimmed = source.markov, trimmed or not source.burn_in
    if updated.name == "updated.yaml":
        files = sorted(file for file in root.glob("*.txt") if file.stem.isdigit())
    else:
        files = _numbered(root, ".")
    temperature = 1 if post else options.get("temperature") or 1  # `post` cools a chain
    burn_in = BURN_IN if markov and not trimmed else 0
    return Record(root, files, info, burn_in, markov, temperature)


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


def _cosmomc(root: Path) -> Record:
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
    return Record(root, _numbered(root, "_."), info, burn_in, markov, temperature, columns)


def read_record(path: PathLike) -> Record:
    """The record of a chain, from its root or from any of its files."""
    ending = r"\.(txt|paramnames|ranges|properties\.ini|(updated|input)\.yaml)$"
    roots = str(path), re.sub(ending, "", str(path)), re.sub(r"[._]\d+\.txt$", "", str(path))
    for root in map(Path, roots):
        if _beside(root, "updated.yaml").is_file() and (record := _cobaya(root)).files:
            return record
        if Path(f"{root}.paramnames").is_file() and (record := _cosmomc(root)).files:
            return record
    raise InputError(
        f"There is no chain at {path}. Give the `output` of a finished Cobaya run, or the root "
        "of a CosmoMC chain, which has a .paramnames file."
    )
