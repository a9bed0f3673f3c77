"""Check a chain made with the emulator against CAMB."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi

from cobaya_djs.analysis.chains import load_chain
from cobaya_djs.analysis.parallel import parallel_map, work_folder
from cobaya_djs.analysis.report import as_text, write_csv
from cobaya_djs.analysis.runs import build_model, shared_model, with_camb
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike, refuse_overwrite


@dataclass(frozen=True)
class Verification:
    """`points` has each point's chi2 differences (CAMB less chain) and importance weight."""

    points: pd.DataFrame
    shifts: pd.DataFrame

    def summary(self) -> str:
        weights = self.points["weight"]
        differences = self.points.filter(like="dchi2").replace(np.inf, np.nan)
        spread = differences.agg(["mean", "std", "min", "max"]).T.reset_index(names="CAMB - chain")
        worst = self.shifts.loc[self.shifts["shift"].abs().idxmax()]
        return "\n\n".join(
            [
                as_text(spread),
                f"Importance weights: {weights.min():.3f} to {weights.max():.3f}, worth "
                f"{weights.sum() ** 2 / (weights**2).sum():.1f} of {len(weights)} points. "
                f"CAMB rejects {(weights == 0).sum()}.",
                as_text(self.shifts),
                f"The largest shift is {worst['shift']:+.4f} sigma, in {worst['parameter']}.",
            ]
        )


def _recompute(
    info: dict[str, Any], packages_path: str | None, job: str, points: Array, index: int
) -> Any:
    model = shared_model(info, packages_path, job)
    loglikes, derived = model.loglikes(points[index], cached=False)
    return {"chi2": -2 * loglikes, "derived": derived}


def verify(
    chain: PathLike,
    points: int = 200,
    burn_in: float | None = None,
    output: PathLike = "results/verify",
    packages_path: str | None = None,
    processes: int | None = None,
    force: bool = False,
) -> Verification:
    """Recompute `points` points of a chain with CAMB, and see how far each mean would move.

    The weights are paired with the points here. Cobaya's `post` pairs them by position, and
    so gives wrong ones after any point that CAMB rejects.
    """
    loaded = load_chain(chain, burn_in)
    files = [Path(output, f"{loaded.name}.{part}.csv") for part in ("points", "shifts")]
    refuse_overwrite(files, force)
    info = with_camb(loaded.info)
    if info["theory"] == loaded.info.get("theory", {}):
        raise InputError(
            f"{loaded.root} was not made with the emulator: there is nothing to verify."
        )
    model = build_model(info, packages_path)
    derived = list(model.parameterization.derived_params())
    rows = loaded.draw(points)
    where = rows[loaded.sampled].to_numpy()
    store = work_folder(Path(output, "work"), {"info": model.info(), "points": where.tolist()})
    task = partial(_recompute, info, packages_path, store.name, where)
    results = parallel_map(task, points, "CAMB", store, processes)

    names = list(info["likelihood"])
    differences = [r["chi2"] for r in results] - rows[[f"chi2__{n}" for n in names]].to_numpy()
    total = np.nan_to_num(differences.sum(axis=1), nan=np.inf, posinf=np.inf)
    if not (kept := total < np.inf).any():
        raise InputError("CAMB rejects every point. Check that the run file works with `camb:`.")
    weights = np.exp((total.min() - total) / 2)
    table = rows[loaded.sampled].assign(
        **{f"dchi2__{n}": differences[:, i] for i, n in enumerate(names)}
    )
    table = table.assign(dchi2=total, weight=weights / weights.mean())

    exact = rows.assign(
        **dict(zip(derived, np.transpose([r["derived"] for r in results]), strict=True))
    )
    whole, shifts = loaded.rows, []
    for name in (n for n in [*loaded.sampled, *derived] if not n.startswith("chi2")):
        mean = np.average(whole[name], weights=whole["weight"])
        sigma = np.average((whole[name] - mean) ** 2, weights=whole["weight"]) ** 0.5
        moved = np.average(exact[name][kept], weights=weights[kept]) - rows[name].mean()
        shifts.append(
            {
                "parameter": name,
                "mean": mean,
                "sigma": sigma,
                "shift": moved / sigma if sigma else 0,
            }
        )
    result = Verification(table, pd.DataFrame(shifts))
    if mpi.is_main_process():
        write_csv(files[0], result.points, loaded.simulated)
        write_csv(files[1], result.shifts, loaded.simulated)
    return result
