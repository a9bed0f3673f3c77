"""The run files that come with the package."""

import shutil
from pathlib import Path

from cobaya import mpi

from cobaya_djs.storage import PathLike, atomic, refuse_overwrite, together


def shipped_runs() -> Path:
    """The folder of run files: inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "yamls" if (package / "yamls").is_dir() else package.parent / "yamls"


def init(folder: PathLike, force: bool = False) -> list[Path]:
    """Copy the shipped run files to `folder`/yamls."""
    source = shipped_runs()
    originals = sorted(source.rglob("*.yaml"))
    copies = [Path(folder, "yamls", file.relative_to(source)) for file in originals]
    refuse_overwrite(copies, force)
    mpi.sync_processes()
    if mpi.is_main_process():
        with together():
            for original, copy in zip(originals, copies, strict=True):
                with atomic(copy) as scratch:
                    shutil.copyfile(original, scratch)
    return copies
