"""Files that are whole or absent, and the versioned array format of our own results."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobaya_djs.errors import InputError

Array = NDArray[Any]
PathLike = str | os.PathLike[str]

FORMAT_VERSION = 1


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".part{os.getpid()}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def refuse_overwrite(paths: Iterable[PathLike], force: bool) -> None:
    """Stop before any work is done if a result would be lost."""
    for path in paths:
        if Path(path).exists() and not force:
            raise InputError(f"{path} exists. Choose another --output, or add --force.")


def save_arrays(path: PathLike, kind: str, arrays: Mapping[str, Any], **about: Any) -> None:
    """Write arrays to an .npz file, with a JSON header that names its kind and format."""
    header = json.dumps({"kind": kind, "format": FORMAT_VERSION, **about}, sort_keys=True)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, header=header, **arrays)


def load_arrays(path: PathLike, kind: str) -> tuple[dict[str, Array], dict[str, Any]]:
    """Read the arrays and the header that `save_arrays` wrote."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        header = json.loads(str(arrays.pop("header")))
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a cobaya-djs {kind} file ({error}). "
            "Check the path, or make the file again."
        ) from error
    if header["kind"] != kind:
        raise InputError(f"{path} is a {header['kind']} file. Give a {kind} file.")
    if header["format"] > FORMAT_VERSION:
        raise InputError(f"{path} has the newer format {header['format']}. Upgrade cobaya-djs.")
    return arrays, header


def fingerprint(*parts: Array | str) -> str:
    """A short hash of arrays and texts."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).data)
    return digest.hexdigest()[:16]
