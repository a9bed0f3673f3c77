"""Run files: the shipped ones, users' ones, and Cobaya models made from them."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import cobaya
from cobaya import mpi
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.tools import deepcopy_where_possible
from cobaya.yaml import InputSyntaxError, yaml_load_file

from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.emulator.model import trained_model
from cobaya_djs.errors import InputError
from cobaya_djs.inference.parallel import parallel_map
from cobaya_djs.storage import PathLike, atomic, refuse_overwrite, together, writing

EMULATOR = "cobaya_djs.Emulator"
Run = PathLike | Mapping[str, Any]


def shipped_runs() -> Path:
    """The folder of run files: inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "yamls" if (package / "yamls").is_dir() else package.parent / "yamls"


def init(folder: PathLike, force: bool = False) -> list[Path]:
    """Copy the shipped run files to `folder`/yamls."""
    source = shipped_runs()
    copies = {
        Path(folder, "yamls", f.relative_to(source)): f for f in sorted(source.rglob("*.yaml"))
    }
    refuse_overwrite(copies, force)
    mpi.sync_processes()
    with together():
        for target, original in copies.items() if mpi.is_main_process() else ():
            with atomic(target) as scratch:
                shutil.copyfile(original, scratch)
    return list(copies)


def load_run(run: Run) -> dict[str, Any]:
    """A run's input, from a YAML file or a dictionary."""
    if isinstance(run, Mapping):
        return dict(deepcopy_where_possible(dict(run)))
    try:
        info = yaml_load_file(str(run))
    except (OSError, InputSyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the run file {run}: {error}") from None
    if not isinstance(info, dict) or "likelihood" not in info:
        raise InputError(f"{run} is not a Cobaya run file: it has no `likelihood` block.")
    return info


def run_name(run: Run) -> str:
    return Path(run.get("output") or "run").name if isinstance(run, Mapping) else Path(run).stem


@contextmanager
def quiet_cobaya() -> Iterator[None]:
    """Keep Cobaya's log out of a command's output, and pass its errors on as ours."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    except LoggedError as error:
        raise InputError(str(error)) from None
    finally:
        logging.disable(before)


def build_model(info: Mapping[str, Any], packages_path: str | None = None) -> Any:
    blocks = ("theory", "likelihood", "params", "prior", "packages_path")
    with quiet_cobaya():
        return get_model({k: info[k] for k in blocks if k in info}, packages_path=packages_path)


_shared: dict[str, Any] = {}


@dataclass(frozen=True)
class SharedModel:
    """`build_model`, done once in each process that takes tasks from one call of a command."""

    info: Mapping[str, Any]
    packages_path: str | None
    # Workers outlive a call, and the next may find other data under the same options.
    call: str = field(default_factory=lambda: uuid4().hex)

    def get(self) -> Any:
        if self.call not in _shared:
            _shared.clear()
            _shared[self.call] = build_model(self.info, self.packages_path)
        return _shared[self.call]


def with_camb(info: Mapping[str, Any]) -> dict[str, Any]:
    """The same run with CAMB in the emulator's place, under the settings that it emulates."""
    theory = {}
    for name, block in (info.get("theory") or {}).items():
        block = block or {}
        if EMULATOR in (name, block.get("class")):
            settings = trained_model(block.get("weights")).description.settings
            extra_args = {**settings, **(block.get("extra_args") or {})}
            extra_args = {k: v for k, v in extra_args.items() if k not in info["params"]}
            if "wde_a_array" in extra_args:  # or camb would take the parameters that made the table
                extra_args.update(CPL.defaults)
            shared = {key: block[key] for key in ("requires", "path") if block.get(key)}
            name, block = "camb", {"extra_args": extra_args, **shared}
        theory[name] = block
    return {**info, "theory": theory}


def _sample(runs: list[dict[str, Any]], index: int) -> dict[str, Any]:
    with quiet_cobaya(), writing(runs[index]["output"]):
        cobaya.run(runs[index], debug=logging.CRITICAL)
    return {}


def run_chains(runs: list[dict[str, Any]], processes: int | None = None) -> None:
    """Sample each run: side by side on local cores, or in turn with a chain on every MPI rank."""
    if mpi.more_than_one_process():
        for index in range(len(runs)):
            _sample(runs, index)
    else:
        parallel_map(partial(_sample, runs), len(runs), "Chains", processes=processes)
