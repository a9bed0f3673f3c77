"""`train`, which writes the file of a new emulator, or of a run's correction."""

from pathlib import Path

from cobaya import mpi
from threadpoolctl import threadpool_limits

from cobaya_djs.components.corrections import bare_correction
from cobaya_djs.components.emulator import Emulator
from cobaya_djs.emulator.training.fit import fit_model
from cobaya_djs.errors import InputError
from cobaya_djs.inference.runs import Run, build_model, load_run, run_name
from cobaya_djs.inference.training_set import is_current, training_key, training_set
from cobaya_djs.report.resuming import resumable, set_aside
from cobaya_djs.storage import PathLike, load_arrays, refuse_overwrite


def _emulator_file(output: PathLike, points: int, force: bool) -> Path:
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
    target, key = _emulator_file(output, points, force), training_key()
    refuse_overwrite([target], force)
    with resumable(Path(output, "training", key), key, force) as store:
        if not mpi.share(is_current(store, points, processes)):
            set_aside(store)
        samples = training_set(points, store, processes)
        if mpi.is_main_process():
            with threadpool_limits(1):
                fit_model(samples).save(target)
    return target


def train_correction(
    run: Run,
    output: PathLike = "results/emulator",
    packages_path: str | None = None,
    force: bool = False,
) -> tuple[Path, str]:
    """Learn what a run adds to the emulator, as `cobaya-run` would, and save that correction.

    Returns the file, and what it holds in words.
    """
    target, info = Path(output, f"{run_name(run)}.correction.npz"), load_run(run)
    refuse_overwrite([target], force)
    model = build_model(info, packages_path, quiet=False)
    for theory in model.theory.values():
        if isinstance(theory, Emulator):
            if theory.correction is False:
                raise InputError("The run has `correction: false`. Remove that to learn one.")
            correction = theory.fitted or bare_correction(theory, [])
            if mpi.is_main_process():
                correction.save(target)
            return target, correction.summary()
    raise InputError("The run has no emulator. Replace `camb:` by `cobaya_djs.Emulator:`.")
