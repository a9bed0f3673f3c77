"""Do a run's error bars hold? Fit mocks of its data and count."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cobaya import mpi
from matplotlib.figure import Figure
from scipy import stats
from threadpoolctl import threadpool_limits

from cobaya_djs.components.cmb import Gaussian
from cobaya_djs.errors import InputError
from cobaya_djs.inference.fitting import Fit, best_fit, refit, split_likelihoods
from cobaya_djs.inference.parallel import parallel_map
from cobaya_djs.inference.runs import Run, SharedModel, build_model, load_run, run_name
from cobaya_djs.inference.stores import job_key, resumable
from cobaya_djs.report.report import as_text, write_csv
from cobaya_djs.report.style import PAGE, drawable, figure_files, new_figure, save_figure, styled
from cobaya_djs.storage import Array, PathLike, fingerprint, refuse_overwrite, together

_BATCH = 20
_IDEALS = {"bias": 0.0, "scatter": 1.0, "cover68": 0.68, "cover95": 0.95}


@dataclass(frozen=True)
class Coverage:
    """`bias` and `scatter` are in units of the quoted error; `_err` are sampling errors."""

    table: pd.DataFrame
    description: str

    def summary(self) -> str:
        rounded = self.table.round(dict.fromkeys(self.table.columns[3:], 3))
        return f"{self.description}\n\n{as_text(rounded)}"


@dataclass(frozen=True)
class _Campaign:
    model: SharedModel
    truth: Fit
    wishart: bool
    seed: int

    def batch(self, index: int) -> dict[str, Array]:
        model, truth, fits = self.model.get(), self.truth, []
        for number in range(index * _BATCH, (index + 1) * _BATCH):
            rng = np.random.default_rng([self.seed, number])
            model.logposterior(truth.point, cached=False)
            for likelihood in split_likelihoods(model)[0]:
                sky = isinstance(likelihood, Gaussian)
                (partial(likelihood.mock, wishart=self.wishart) if sky else likelihood.mock)(rng)
            target = truth.matrix @ truth.point + rng.standard_normal(len(truth.target))
            fits.append(refit(model, replace(truth, target=target)))
        return {
            "point": np.array([f.point for f in fits]),
            "sigma": np.array([f.sigma for f in fits]),
        }


def _tabulate(names: list[str], truth: Array, points: Array, sigmas: Array) -> pd.DataFrame:
    count, errors = len(points), points - truth
    quoted = np.sqrt(np.mean(sigmas**2, axis=0))
    scatter = errors.std(axis=0, ddof=1) / quoted
    columns = {"parameter": names, "truth": truth, "sigma": quoted}
    columns |= {"bias": errors.mean(axis=0) / quoted, "bias_err": scatter / np.sqrt(count)}
    columns |= {"scatter": scatter, "scatter_err": scatter / np.sqrt(2 * count - 2)}
    for key in ("cover68", "cover95"):
        level = _IDEALS[key]
        columns[key] = np.mean(abs(errors) < stats.norm.ppf(0.5 + level / 2) * sigmas, axis=0)
        columns[f"{key}_err"] = np.sqrt(level * (1 - level) / count)
    return pd.DataFrame(columns)


def _plot(table: pd.DataFrame, labels: dict[str, str]) -> Figure:
    figure, axes = new_figure(1, 4, PAGE, 0.8 + 0.22 * len(table), sharey=True)
    titles = ("Bias / error", "Scatter / error", "Coverage of 68%", "Coverage of 95%")
    for panel, (key, ideal), title in zip(axes, _IDEALS.items(), titles, strict=True):
        panel.axvline(ideal, color="0.5", lw=0.8, ls="--")
        panel.errorbar(table[key], range(len(table)), xerr=table[f"{key}_err"], fmt="o", ms=3)
        panel.set_xlabel(title)
    ticks = [f"${drawable(labels[name], name)}$" for name in table["parameter"]]
    axes[0].set_yticks(range(len(table)), ticks)
    axes[0].invert_yaxis()
    return figure


def coverage(
    run: Run,
    mocks: int = 1000,
    noise: str = "gaussian",
    seed: int = 0,
    output: PathLike = "results/coverage",
    packages_path: str | None = None,
    processes: int | None = None,
    force: bool = False,
) -> Coverage:
    """Draw mocks about the run's best fit, fit each, and set the results beside the truth.

    A mock's quoted error is that of the Gaussian about its own best fit.
    """
    if noise not in ("gaussian", "wishart") or mocks < 2:
        raise InputError("`noise` is gaussian or wishart, and `mocks` at least 2.")
    info, name = load_run(run), run_name(run)
    stem, table_file = Path(output, f"{name}.{noise}"), Path(output, f"{name}.{noise}.csv")
    refuse_overwrite([table_file, *figure_files(stem)], force)
    model = build_model(info, packages_path)
    mocked, others = split_likelihoods(model)
    if not mocked:
        raise InputError("None of the run's likelihoods can draw mocks. Use those of cobaya_djs.")
    with threadpool_limits(1):
        truth = mpi.share(best_fit(model))
        loglikes = model.loglikes(truth.point, return_derived=False, cached=False)
    # Outside likelihoods record no hash of their data, but the fit and their values show a change.
    job = {"info": model.info(), "noise": noise, "seed": seed, "loglikes": loglikes.tolist()}
    key = job_key(job | {"truth": fingerprint(truth.point, truth.matrix, truth.target)})
    store, count = Path(output, "work", key), -(-mocks // _BATCH)
    campaign = _Campaign(SharedModel(info, packages_path), truth, noise == "wishart", seed)
    with resumable(store, key, force):
        batches = parallel_map(campaign.batch, count, "Batches of mocks", store, processes)
        points, sigmas = (np.vstack([b[n] for b in batches])[:mocks] for n in ("point", "sigma"))
        names = list(model.parameterization.sampled_params())
        table = _tabulate(names, truth.point, points, sigmas)
        if mpi.is_main_process():
            with together(), styled():
                write_csv(table_file, table, simulated=True)
                save_figure(_plot(table, model.parameterization.labels()), stem, simulated=True)
    description = (
        f"{mocks} simulated data sets for {name}, with {noise.title()} noise in the CMB bands.\n"
        f"Mocked: {', '.join(each.get_name() for each in mocked)}.\n"
        f"Gaussian stand-in: {', '.join([*others, 'the priors'])}."
    )
    return Coverage(table, description)
