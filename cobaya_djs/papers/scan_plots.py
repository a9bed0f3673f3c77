"""Figs. 2 to 4 of Stephens, Vannah & Gleiser 2020, for any scan."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from cobaya_djs.papers.valley import Surfaces
from cobaya_djs.report.style import COLOURS, COLUMN, DASHES, PAGE, new_figure
from cobaya_djs.storage import Array

LABELS = {
    "w": "$w_0$",
    "wa": "$w_a$",
    "H0": "$H_0$ [km/s/Mpc]",
    "thetastar": r"$\theta_*$",
    "ombh2": r"$\Omega_\mathrm{b} h^2$",
    "omch2": r"$\Omega_\mathrm{c} h^2$",
    "tau": r"$\tau$",
    "logA": r"$\ln(10^{10} A_\mathrm{s})$",
    "ns": r"$n_\mathrm{s}$",
    "mnu": r"$\Sigma m_\nu$ [eV]",
}
_PROBES = {"bao_9": "9 BAO", "hubble_38": "38 $H(z)$", "desi_dr2": "DESI DR2"}


def _surfaces(
    grid: Surfaces, djs: Array, valleys: Sequence[pd.DataFrame], titles: Sequence[str]
) -> Figure:
    figure, axes = new_figure(
        1, len(djs), COLUMN if len(djs) == 1 else PAGE, 2.9, sharey=True, squeeze=False
    )
    least = np.min(djs, initial=np.inf, where=np.isfinite(djs))
    excess, norm = djs - least, LogNorm(1e-3 * min(least, 1), 10 * min(least, 1), clip=True)
    for panel, surface, valley, title in zip(
        axes[0], excess + norm.vmin, valleys, titles, strict=True
    ):
        mesh = panel.pcolormesh(
            grid.x, grid.y, surface.T, norm=norm, cmap="cividis", rasterized=True
        )
        panel.plot(valley["x"], valley["y"], color="w", lw=0.8)
        panel.set(title=title, xlabel=LABELS[grid.names[0]])
    axes[0, 0].set_ylabel(LABELS[grid.names[1]])
    figure.colorbar(mesh, ax=axes, label=rf"$\mathcal{{D}}_\mathrm{{JS}} - {least:.4g}$ [nats]")
    return figure


def _valleys(grid: Surfaces, valleys: Sequence[pd.DataFrame], titles: Sequence[str]) -> Figure:
    figure, (top, bottom) = new_figure(2, 1, height=4, sharex=True, height_ratios=(2, 1))
    for valley, title, colour in zip(valleys, titles, COLOURS * len(valleys), strict=False):
        top.plot(valley["x"], valley["y"], color=colour, label=title or "valley")
        # The curves lie too close to tell apart, so the lower panel takes the valley out.
        for panel, origin in ((top, 0), (bottom, valley["y"])):
            edges = valley["lower68"] - origin, valley["upper68"] - origin
            band = panel.fill_between(valley["x"], *edges, color=colour, alpha=0.25, lw=0)
            for key in ("low_errors", "high_errors"):
                (line,) = panel.plot(
                    valley["x"], valley[key] - origin, color=colour, ls="--", lw=0.7
                )
    if grid.names == ("w", "wa"):
        top.plot(-1, 0, "x", color="k", label=r"$\Lambda$CDM")
    top.legend()
    top.set_ylabel(LABELS[grid.names[1]])
    bottom.axhline(0, color="0.5", lw=0.6)
    bottom.set(xlabel=LABELS[grid.names[0]], ylabel="Offset from the valley")
    figure.legend(
        [line, band],
        [r"data $\pm$ errors", "68% band, bias removed"],
        loc="outside lower center",
        ncols=2,
    )
    return figure


def _expansion(grid: Surfaces, valleys: Sequence[pd.DataFrame], titles: Sequence[str]) -> Figure:
    probes = [probe for probe in _PROBES if any(f"chi2_{probe}" in v for v in valleys)] or _PROBES
    figure, axes = new_figure(len(probes), 1, height=1.5 * len(probes), sharex=True, squeeze=False)
    for panel, probe in zip(axes[:, 0], probes, strict=True):
        for number, (valley, title) in enumerate(zip(valleys, titles, strict=True)):
            chi2 = valley.get(f"chi2_{probe}", np.nan * valley["x"])
            panel.plot(valley["x"], chi2, ls=DASHES[number % len(DASHES)], label=title or "valley")
        panel.set_ylabel(rf"$\chi^2$, {_PROBES[probe]}")
    axes[0, 0].legend()
    axes[-1, 0].set_xlabel(LABELS[grid.names[0]])
    return figure


def draw(
    grid: Surfaces, djs: Array, valleys: Sequence[pd.DataFrame], titles: Sequence[str]
) -> dict[str, Figure]:
    return {
        "surfaces": _surfaces(grid, djs, valleys, titles),
        "valleys": _valleys(grid, valleys, titles),
        "expansion": _expansion(grid, valleys, titles),
    }
