"""The plot of a reconstruction: the band of w(z), over the data's residuals from LCDM."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.data.expansion import ExpansionData
from cobaya_djs.data.supernovae import Supernovae
from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.reconstruction.result import Reconstruction
from cobaya_djs.report import style
from cobaya_djs.storage import Array

BINS = 20
_BLUE, _ORANGE = style.COLOURS[:2]
_POINTS = {"fmt": "o", "color": "k", "markersize": 2, "linewidth": 0.6}


def _band(axes: Any, result: Reconstruction) -> None:
    z, w, sigma = result.z, result.w, result.sigma
    free = result.facts.get("free_form", True)
    label = "Free form" if free else "$w_0 w_a$"
    for count, alpha in (2, 0.15), (1, 0.3):
        axes.fill_between(z, w - count * sigma, w + count * sigma, color=_BLUE, alpha=alpha, lw=0)
    axes.plot(z, w, color=_BLUE, label=rf"{label}, $\pm1\sigma$ and $\pm2\sigma$")
    if free and result.arrays.get("w0wa_covariance", np.zeros(1)).any():
        mean, width = result.arrays["w0wa"], result.arrays["w0wa_covariance"].diagonal() ** 0.5
        axes.plot(z, mean, "--", color=_ORANGE, label=r"Its $w_0 w_a$ part, $\pm1\sigma$")
        edges = z, mean - width, mean + width
        axes.fill_between(*edges, facecolor="none", edgecolor=_ORANGE, lw=0.6, ls=":")
    axes.axhline(-1, color="k", linewidth=0.6, linestyle="-.", label=r"$\Lambda$")
    title = "\n".join(textwrap.wrap(result.facts["source"], 45, max_lines=2))
    axes.set(ylabel="$w(z)$", title=style.plain(title))
    axes.legend(loc="lower left")


def binned_residuals(data: Supernovae, models: Array) -> tuple[Array, Array, Array]:
    """Redshift, data - model for each column of `models`, and errors, in bins and less M."""
    x = np.log1p(data.z)
    if len(x) > 3 * BINS:
        x = np.minimum(np.floor(BINS * (x - x.min()) / np.ptp(x)), BINS - 1)
    average = (np.unique(x)[:, None] == x) / data.covariance.sigma**2
    average /= average.sum(axis=1, keepdims=True)
    residuals = data.values[:, None] - models
    ones = data.covariance.whiten(np.ones(len(x)))
    offsets = ones @ data.covariance.whiten(residuals) / (ones @ ones)
    variance = np.sum(average.T * (data.covariance.matrix @ average.T), axis=0) - 1 / (ones @ ones)
    return average @ data.z, average @ residuals - offsets, np.sqrt(variance.clip(0))


def _residuals(axes: Any, data: Supernovae | ExpansionData, fit: Estimator, points: Any) -> None:
    backgrounds = fit.background(np.array(points))
    if isinstance(data, Supernovae):
        knots = np.linspace(0, data.z.max(), 400)
        distances = CubicSpline(knots, backgrounds.transverse_distance(knots), axis=1)(data.z)
        z, residuals, sigma = binned_residuals(data, data.predict(distances).T)
        axes.errorbar(z, residuals[:, 0], sigma, **_POINTS)
        axes.plot(z, residuals[:, 0] - residuals[:, 1], color=_BLUE)
        axes.set_ylabel(r"$\mu - \mu_\Lambda$ [mag]")
    else:
        lengths = backgrounds.transverse_distance(data.z), C_KM_S / backgrounds.hubble(data.z)
        lcdm, free = data.predict(*lengths, fit.nuisance(np.array(points))[2][:, None])
        axes.errorbar(data.z, (data.values - lcdm) / data.covariance.sigma, 1, **_POINTS)
        axes.plot(data.z, (free - lcdm) / data.covariance.sigma, "_", color=_BLUE, markersize=7)
        name = "BAO" if data.powers[2].all() else "BAO, $H$" if data.powers[2].any() else "$H$"
        axes.set_ylabel(rf"{name} $-\,\Lambda$ [$\sigma$]")
    axes.axhline(0, color="k", linewidth=0.6, linestyle="-.")


def plot_reconstruction(result: Reconstruction, fit: Estimator | None, stem: Path) -> None:
    sets = fit.probes.sets if fit else []
    ratios = [2.2] + [1] * len(sets)
    options = {"sharex": True, "squeeze": False, "height_ratios": ratios}
    figure, grid = style.new_figure(len(ratios), 1, style.COLUMN, 0.5 + sum(ratios), **options)
    _band(grid[0, 0], result)
    if fit:
        for axes, data in zip(grid[1:, 0], sets, strict=True):
            _residuals(axes, data, fit, [result.arrays["lcdm_point"], result.arrays["free_point"]])
    grid[-1, 0].set(xlabel="Redshift $z$", xlim=(0, result.z[-1] * (1.02 if fit else 1)))
    style.save_figure(figure, stem, result.facts["simulated"])
