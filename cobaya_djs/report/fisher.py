"""A run's best fit, the Hessian of D_JS there, and the calibrated covariance."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi
from getdist.gaussian_mixtures import GaussianND

from cobaya_djs.components.cmb import JensenShannon
from cobaya_djs.inference.chains import is_simulated
from cobaya_djs.inference.fitting import Fit, best_fit, split_likelihoods
from cobaya_djs.inference.runs import Run, build_model, load_run, run_name
from cobaya_djs.report.band_plot import plot_shares
from cobaya_djs.report.report import as_text, write_csv
from cobaya_djs.report.style import figure_files, save_figure, styled
from cobaya_djs.report.triangle import triangle
from cobaya_djs.storage import Array, PathLike, atomic, refuse_overwrite, together


@dataclass(frozen=True)
class Forecast:
    """`hessian` is that of D_JS, if the run has it. Its inverse is not a covariance."""

    table: pd.DataFrame
    covariance: pd.DataFrame
    hessian: pd.DataFrame | None
    notes: list[str]

    def summary(self) -> str:
        parts = [as_text(self.table)]
        if self.hessian is not None:
            parts.append("Hessian of D_JS:\n" + as_text(self.hessian.reset_index(names="")))
        return "\n\n".join(parts + self.notes)


class _Ellipses(GaussianND):
    """GetDist draws each panel from a million points, which takes gigabytes in all."""

    def marginalizedMixture(self, *args: Any, **options: Any) -> Any:
        mixture = super().marginalizedMixture(*args, **options)
        mixture.density2D = partial(mixture.density2D, num_points=200)
        return mixture


def divergence_hessian(model: Any, likelihood: JensenShannon, fit: Fit) -> Array:
    """(1/4) sum dF_a dF_b / F, the curvature of D_JS about a perfect fit.

    This is the term that eqs. 10 and 11 of Stephens, Vannah & Gleiser 2020 leave out.
    """

    def bands(point: Array) -> Array:
        model.logposterior(point)
        return likelihood.model_bands()

    inward = np.sign([pdf.mean() for pdf in model.prior.pdf] - fit.point + 1e-300)
    steps = 0.01 * inward * np.diag(np.linalg.inv(fit.covariance)) ** -0.5
    moved = np.array([bands(fit.point + step) for step in np.diag(steps)])
    centre = bands(fit.point)
    djs, changes = likelihood.statistic.with_data(centre).djs, moved - centre
    products = [[djs(centre + a + b) - djs(centre + a - b) for a in changes] for b in changes]
    return np.asarray((products + np.transpose(products)) / 4 / np.outer(steps, steps))


def _notes(model: Any, fit: Fit, names: list[str]) -> list[str]:
    notes = []
    if others := split_likelihoods(model)[1]:
        notes.append(f"Gaussian stand-ins were fitted to: {', '.join(others)}.")
    room = np.abs(model.prior.bounds() - fit.point[:, None]).min(axis=1)
    if cut := [name for name, near in zip(names, room < 2 * fit.sigma, strict=True) if near]:
        notes.append(
            f"The prior cuts {', '.join(cut)} within 2 sigma, so these errors need a chain."
        )
    if fit.misfit > 0.3:
        notes.append("The posterior is far from Gaussian, so these errors need a chain.")
    return notes


def fisher(
    run: Run, output: PathLike | None = None, packages_path: str | None = None, force: bool = False
) -> Forecast:
    """Fit a run. With `output`, write tables, ellipses, the band diagnostic and a .covmat."""
    info, name = load_run(run), run_name(run)
    suffixes = ("csv", "hessian.csv", "covmat", "ellipses", "bands")
    table_file, hessian_file, covmat, *plots = (Path(output or "", f"{name}.{s}") for s in suffixes)
    if output:
        figures = [file for stem in plots for file in figure_files(stem)]
        refuse_overwrite([table_file, hessian_file, covmat, *figures], force)
    model = build_model(info, packages_path)
    fit, names = best_fit(model), list(model.parameterization.sampled_params())
    cmb = next(
        (each for each in model.likelihood.values() if isinstance(each, JensenShannon)), None
    )
    hessian = pd.DataFrame(divergence_hessian(model, cmb, fit), names, names) if cmb else None
    table = pd.DataFrame({"parameter": names, "best_fit": fit.point, "sigma": fit.sigma})
    covariance = pd.DataFrame(fit.covariance, names, names)
    if output and mpi.is_main_process():
        simulated = is_simulated(info)
        labels = [model.parameterization.labels()[each] for each in names]
        gaussian = _Ellipses(fit.point, fit.covariance, names=names, labels=labels)
        with together(), styled():
            write_csv(table_file, table, simulated)
            with atomic(covmat) as scratch:
                np.savetxt(scratch, fit.covariance, header=" ".join(names))
            save_figure(triangle([gaussian], names, [name]).fig, plots[0], simulated)
            if cmb and hessian is not None:
                write_csv(hessian_file, hessian.reset_index(names="parameter"), simulated)
                bands = cmb.model_bands()
                shares = cmb.statistic.shares(bands)
                save_figure(plot_shares(cmb.bands, bands, shares), plots[1], simulated)
    return Forecast(table, covariance, hessian, _notes(model, fit, names))
