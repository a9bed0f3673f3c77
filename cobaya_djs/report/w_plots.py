"""The plot of a reconstruction: the band of w(z), over the data's residuals from LCDM."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from cobaya_djs.cosmology.background import C_KM_S, Background
from cobaya_djs.data.expansion import ExpansionData
from cobaya_djs.data.supernovae import Supernovae
from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.reconstruction.result import Reconstruction
from cobaya_djs.report import style
from cobaya_djs.storage import Array

BINS = 20  # of supernovae, even in ln(1 + z), if there are over three for each
_KNOTS = 400  # of the spline that takes distances to any number of supernovae
_BAND_HEIGHT, _MARGINS = 2.2, 0.5  # in inches; a panel of residuals has 1
_TITLE_WIDTH = 45  # characters that fit in a column
_BLUE, _ORANGE = style.COLOURS[:2]
_POINTS = {"fmt": "o", "color": "k", "markersize": 2, "linewidth": 0.6}


def _band(axes: Any, result: Reconstruction) -> None:
    z, w, sigma = result.z, result.w, result.sigma
    free_form = result.metadata.get("free_form", True)
    family = result.metadata.get("family", "cpl")
    family = "$w_0 w_a$" if family.lower() == "cpl" else style.plain(family)
    label = "Free form" if free_form else family
    for count, alpha in (2, 0.15), (1, 0.3):
        axes.fill_between(z, w - count * sigma, w + count * sigma, color=_BLUE, alpha=alpha, lw=0)
    axes.plot(z, w, color=_BLUE, label=rf"{label}, $\pm1\sigma$ and $\pm2\sigma$")
    if free_form and result.arrays.get("w0wa_covariance", np.zeros(1)).any():
        mean, width = result.arrays["w0wa"], result.arrays["w0wa_covariance"].diagonal() ** 0.5
        axes.plot(z, mean, "--", color=_ORANGE, label=rf"Its {family} part, $\pm1\sigma$")
        edges = z, mean - width, mean + width
        axes.fill_between(*edges, facecolor="none", edgecolor=_ORANGE, lw=0.6, ls=":")
    axes.axhline(-1, color="k", linewidth=0.6, linestyle="-.", label=r"$\Lambda$")
    title = "\n".join(textwrap.wrap(result.metadata["source"], _TITLE_WIDTH, max_lines=2))
    axes.set(ylabel="$w(z)$", title=style.plain(title))
    axes.legend(loc="lower left")


def binned_residuals(data: Supernovae, models: Array) -> tuple[Array, Array, Array]:
    """Redshift, data - model for each column of `models`, and errors, in bins and less M.

    Calibrators help to fit M, but are in no bin.
    """
    bins = np.log1p(data.z[data.in_flow])
    if len(bins) > 3 * BINS:
        bins = np.minimum(np.floor(BINS * (bins - bins.min()) / np.ptp(bins)), BINS - 1)
    average = np.zeros((len(np.unique(bins)), len(data.z)))
    average[:, data.in_flow] = np.unique(bins)[:, None] == bins
    average /= data.covariance.sigma**2
    average /= average.sum(axis=1, keepdims=True)
    residuals = data.values[:, None] - models
    # The best constants are taken off, and so is their share of each bin's variance.
    basis, triangle = np.linalg.qr(data.covariance.whiten(data.offsets()))
    in_bins = average @ data.offsets() @ np.linalg.inv(triangle)
    offsets = in_bins @ basis.T @ data.covariance.whiten(residuals)
    offset_variance = np.sum(in_bins**2, axis=1)
    variance = np.sum(average.T * (data.covariance.matrix @ average.T), axis=0) - offset_variance
    return average @ data.z, average @ residuals - offsets, np.sqrt(variance.clip(0))


def _supernova_residuals(axes: Any, data: Supernovae, fits: Background) -> None:
    knots = np.linspace(0, data.z.max(), _KNOTS)
    distances = CubicSpline(knots, fits.transverse_distance(knots), axis=1)(data.z)
    z, residuals, sigma = binned_residuals(data, data.predict(distances).T)
    from_lcdm, from_free = residuals.T
    axes.errorbar(z, from_lcdm, sigma, **_POINTS)
    axes.plot(z, from_lcdm - from_free, color=_BLUE)
    axes.set_ylabel(r"$\mu - \mu_\Lambda$ [mag]")


def _expansion_residuals(axes: Any, data: ExpansionData, fits: Background, rdrag: Array) -> None:
    lcdm, free = data.predict(fits.transverse_distance(data.z), C_KM_S / fits.hubble(data.z), rdrag)
    axes.errorbar(data.z, (data.values - lcdm) / data.covariance.sigma, 1, **_POINTS)
    axes.plot(data.z, (free - lcdm) / data.covariance.sigma, "_", color=_BLUE, markersize=7)
    _, _, rdrag_powers = data.powers
    name = "BAO" if rdrag_powers.all() else "BAO, $H$" if rdrag_powers.any() else "$H$"
    axes.set_ylabel(rf"{name} $-\,\Lambda$ [$\sigma$]")


def _residuals(
    axes: Any, data: Supernovae | ExpansionData, estimator: Estimator, result: Reconstruction
) -> None:
    points = np.array([result.arrays["lcdm_point"], result.arrays["free_point"]])
    fits = estimator.background(points)
    if isinstance(data, Supernovae):
        _supernova_residuals(axes, data, fits)
    else:
        _expansion_residuals(axes, data, fits, np.exp(estimator.layout.values(points).log_rdrag))
    axes.axhline(0, color="k", linewidth=0.6, linestyle="-.")


def plot_reconstruction(result: Reconstruction, estimator: Estimator | None, stem: Path) -> None:
    """The band, and a panel for each data set of the `estimator` that made it, if one did."""
    sets = estimator.probes.sets if estimator else []
    heights = [_BAND_HEIGHT] + [1] * len(sets)
    options = {"sharex": True, "squeeze": False, "height_ratios": heights}
    height = _MARGINS + sum(heights)
    figure, grid = style.new_figure(len(heights), 1, style.COLUMN, height, **options)
    panels = grid[:, 0]
    _band(panels[0], result)
    if estimator:
        for axes, data in zip(panels[1:], sets, strict=True):
            _residuals(axes, data, estimator, result)
    z_max = result.z[-1] * (1.02 if estimator else 1)  # room for the farthest datum's marker
    panels[-1].set(xlabel="Redshift $z$", xlim=(0, z_max))
    style.save_figure(figure, stem, result.metadata["simulated"])
