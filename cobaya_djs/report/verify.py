"""Check a chain made with the emulator against CAMB."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi
from threadpoolctl import threadpool_limits

from cobaya_djs.errors import InputError
from cobaya_djs.inference.chains import Chain, load_chain, mean_and_sigma, recentred, wrapped
from cobaya_djs.inference.parallel import parallel_map
from cobaya_djs.inference.runs import SharedModel, with_camb
from cobaya_djs.inference.stores import job_key, resumable
from cobaya_djs.report.report import as_text, write_csv
from cobaya_djs.storage import Array, PathLike, refuse_overwrite, together


@dataclass(frozen=True)
class Verification:
    """`points` has each point's chi2 differences (CAMB less chain) and importance weight."""

    points: pd.DataFrame
    shifts: pd.DataFrame
    description: str  # of the chain, with its convergence

    def summary(self) -> str:
        weights = self.points["weight"]
        differences = self.points.filter(like="dchi2").replace(np.inf, np.nan)
        spread = differences.agg(["mean", "std", "min", "max"]).T.reset_index(names="CAMB - chain")
        worst = self.shifts.loc[self.shifts["shift"].abs().idxmax()]
        return "\n\n".join(
            [
                self.description,
                as_text(spread),
                f"Importance weights: {weights.min():.3f} to {weights.max():.3f}, worth "
                f"{weights.sum() ** 2 / (weights**2).sum():.1f} of {len(weights)} points. "
                f"CAMB rejects {(weights == 0).sum()}.",
                as_text(self.shifts),
                f"The largest shift is {worst['shift']:+.4f} sigma, in {worst['parameter']}.",
            ]
        )


def _recompute(model: SharedModel, points: Array, index: int) -> dict[str, Any]:
    loglikes, derived = model.get().loglikes(points[index], cached=False)
    return {"chi2": -2 * loglikes, "derived": derived}


def _first_chi2(model: SharedModel, points: Array) -> list[float]:
    """At the first point that CAMB accepts. It shows a change in data that record no hash."""
    with threadpool_limits(1):
        for index in range(len(points)):
            if np.isfinite(chi2 := _recompute(model, points, index)["chi2"]).all():
                return list(chi2)
    raise InputError("CAMB rejects every point. Check that the run file works with `camb:`.")


def _reweight(
    chain: Chain, rows: pd.DataFrame, results: list[dict[str, Array]], derived: list[str]
) -> Verification:
    names = list(chain.info["likelihood"])
    differences = [r["chi2"] for r in results] - rows[[f"chi2__{n}" for n in names]].to_numpy()
    total = np.nan_to_num(differences.sum(axis=1), nan=np.inf, posinf=np.inf)
    kept, weights = total < np.inf, np.exp((total.min() - total) / 2)
    points = rows[chain.sampled].assign(
        **{f"dchi2__{n}": differences[:, i] for i, n in enumerate(names)}
    )
    points = points.assign(dchi2=total, weight=weights / weights.mean())

    exact = rows.assign(
        **dict(zip(derived, np.transpose([r["derived"] for r in results]), strict=True))
    )
    [centred] = recentred([chain])
    shown = [name for name in chain.varying if not name.startswith("chi2")]
    before, after = (wrapped(table, centred.windows)[shown].to_numpy() for table in (rows, exact))
    whole = centred.rows
    mean, sigma = mean_and_sigma(whole[shown].to_numpy(), whole["weight"].to_numpy())
    moved = np.average(after[kept], axis=0, weights=weights[kept]) - before.mean(axis=0)
    shifts = pd.DataFrame(
        {"parameter": shown, "mean": mean, "sigma": sigma, "shift": moved / sigma}
    )
    return Verification(points, shifts, chain.describe())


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
    if not set(loaded.sampled) & set(loaded.varying):
        raise InputError(f"{loaded.root} has not moved. Let the run go on.")
    model, rows = SharedModel(info, packages_path), loaded.draw(points)
    where = rows[loaded.sampled].to_numpy()
    job = {"info": model.get().info(), "points": where.tolist(), "chi2": _first_chi2(model, where)}
    key = job_key(job)
    store = Path(output, "work", key)
    with resumable(store, key, force):
        results = parallel_map(partial(_recompute, model, where), points, "CAMB", store, processes)
        derived = list(model.get().parameterization.derived_params())
        result = _reweight(loaded, rows, results, derived)
        if mpi.is_main_process():
            with together():
                for file, table in zip(files, (result.points, result.shifts), strict=True):
                    write_csv(file, table.assign(converged=loaded.converged), loaded.simulated)
    return result
