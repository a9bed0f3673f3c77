"""Rebuild the emulator from CAMB."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi
from threadpoolctl import threadpool_limits

from cobaya_djs.emulator.training.design import DESIGN, draw, training_sample
from cobaya_djs.emulator.training.fit import fit_model
from cobaya_djs.inference.parallel import parallel_map, task_file
from cobaya_djs.inference.stores import job_key, resumable, set_aside
from cobaya_djs.storage import Array, PathLike, load_arrays, refuse_overwrite

# Of an array's largest value: CAMB's own numerical accuracy, to which machines may differ.
_SAME = 1e-4


def _holds(stored: Mapping[str, Array], expected: Mapping[str, Any]) -> bool:
    """Whether `stored` has each expected array, compared row by row."""

    def same(found: Array, value: Array) -> bool:
        scale = abs(np.nan_to_num(value)).max(axis=-1, keepdims=True)
        return found.shape == value.shape and bool(
            np.isclose(found, value, rtol=0, atol=_SAME * scale, equal_nan=True).all()
        )

    return all(
        name in stored and same(np.atleast_1d(stored[name]), np.atleast_1d(value).astype(float))
        for name, value in expected.items()
    )


def _check_point(store: Path, indices: list[int], number: int) -> dict[str, bool]:
    stored = load_arrays(task_file(store, indices[number]), "task")[0]
    return {"drawn": _holds(stored, draw(indices[number])), "computed": "spectra" in stored}


def _is_current(store: Path, points: int, processes: int | None) -> bool:
    """Whether the stored points are the design's, and one of them has the outputs of today."""
    indices = mpi.share([index for index in range(points) if task_file(store, index).exists()])
    if not indices:
        return True
    task = partial(_check_point, store, indices)
    checks = parallel_map(task, len(indices), "Stored points", processes=processes)
    if not all(check["drawn"] for check in checks):
        return False
    computed = [index for index, check in zip(indices, checks, strict=True) if check["computed"]]
    return all(
        _holds(load_arrays(task_file(store, i), "task")[0], training_sample(i))
        for i in computed[:1]
    )


def _weights_file(output: PathLike, points: int, force: bool) -> Path:
    """weights.npz, unless it holds a fit to fewer points, which chains may rest on."""
    first = Path(output, "weights.npz")
    if force or not first.is_file():
        return first
    about = load_arrays(first, "emulator")[1]["about"]
    fitted = about["points"] + about.get("failed", 0)
    return first.with_name(f"weights.{points}.npz") if points > fitted else first


def train(
    output: PathLike = "results/emulator",
    points: int = 3600,
    processes: int | None = None,
    force: bool = False,
) -> Path:
    """Run CAMB at `points` points, fit, and return the path of the weights.

    The training set stays beside them, and a second call goes on from it. With more points,
    that call writes weights.POINTS.npz. `force` computes a new set, and keeps the old one too.
    """
    target = _weights_file(output, points, force)
    refuse_overwrite([target], force)
    key = job_key({"camb": version("camb"), "settings": DESIGN.settings, "box": DESIGN.box})
    store = Path(output, "training", key)
    with resumable(store, key, force):
        if not mpi.share(_is_current(store, points, processes)):
            set_aside(store)
        samples = parallel_map(training_sample, points, "CAMB", store, processes)
        if mpi.is_main_process():
            with threadpool_limits(1):
                fit_model(samples).save(target)
    return target
