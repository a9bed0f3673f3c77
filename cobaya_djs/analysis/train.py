"""Rebuild the emulator from CAMB."""

from importlib.metadata import version
from pathlib import Path

from cobaya import mpi
from threadpoolctl import threadpool_limits

from cobaya_djs.analysis.parallel import parallel_map, work_folder
from cobaya_djs.cosmology.boltzmann import SETTINGS
from cobaya_djs.emulator.design import BOX, lesson
from cobaya_djs.emulator.fit import fit_weights
from cobaya_djs.storage import PathLike, refuse_overwrite


def train(
    output: PathLike = "results/emulator",
    points: int = 3600,
    processes: int | None = None,
    force: bool = False,
) -> Path:
    """Run CAMB at `points` points, fit, and return the path of the weights.

    The training set stays beside them, so a second call, with more points too, goes on from it.
    """
    target = Path(output, "weights.npz")
    refuse_overwrite([target], force)
    job = {"camb": version("camb"), "settings": SETTINGS, "box": BOX}
    lessons = parallel_map(
        lesson, points, "CAMB", work_folder(Path(output, "training"), job), processes
    )
    if mpi.is_main_process():
        with threadpool_limits(1):
            fit_weights(lessons).save(target)
    return target
