"""CAMB's answers at the points of the emulator's design."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi

from cobaya_djs.emulator.training.design import DESIGN, draw, training_sample
from cobaya_djs.jobs.parallel import parallel_map
from cobaya_djs.jobs.stores import job_key, load_task, stored_tasks
from cobaya_djs.storage import Array

# Of a row's largest value: CAMB's own numerical accuracy, to which machines may differ.
_SAME = 1e-4


def training_key() -> str:
    return job_key({"camb": version("camb"), "settings": DESIGN.settings, "box": DESIGN.box})


def training_set(
    points: int, store: Path | None = None, processes: int | None = None
) -> list[dict[str, Array]]:
    return parallel_map(training_sample, points, "CAMB", store, processes)


def _same(stored: Array, expected: Any) -> bool:
    stored, expected = np.atleast_1d(stored), np.atleast_1d(expected).astype(float)
    if stored.shape != expected.shape:
        return False
    tolerance = _SAME * abs(np.nan_to_num(expected)).max(axis=-1, keepdims=True)
    return bool(np.isclose(stored, expected, rtol=0, atol=tolerance, equal_nan=True).all())


def _holds(stored: Mapping[str, Array], expected: Mapping[str, Any]) -> bool:
    return all(name in stored and _same(stored[name], value) for name, value in expected.items())


def _check_point(store: Path, indices: list[int], number: int) -> dict[str, bool]:
    stored = load_task(store, indices[number])
    return {"drawn": _holds(stored, draw(indices[number])), "computed": "spectra" in stored}


def is_current(store: Path, points: int, processes: int | None = None) -> bool:
    """Whether the stored points are the design's, and one of them has the outputs of today."""
    indices = mpi.share(stored_tasks(store, points))
    if not indices:
        return True
    task = partial(_check_point, store, indices)
    checks = parallel_map(task, len(indices), "Stored points", processes=processes)
    if not all(check["drawn"] for check in checks):
        return False
    computed = [index for index, check in zip(indices, checks, strict=True) if check["computed"]]
    return not computed or _holds(load_task(store, computed[0]), training_sample(computed[0]))
