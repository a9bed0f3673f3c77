"""A scan's surfaces, its valleys, and the chi2 of BAO and H(z) along them."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.inference.scan import Scan
from cobaya_djs.report.style import COLOURS, COLUMN, DASHES, PAGE, new_figure

_LABELS = {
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
_SET_LABELS = {"bao_9": "9 BAO", "hubble_38": "38 $H(z)$", "desi_dr2": "DESI DR2"}


def _titled_valleys(scan: Scan) -> Iterator[tuple[str, pd.DataFrame]]:
    for H0, valley in zip(scan.H0, scan.surface_valleys, strict=True):
        yield f"$H_0$ = {H0:g}" if np.isfinite(H0) else "", valley


def plot_surfaces(scan: Scan) -> Figure:
    width = COLUMN if len(scan.H0) == 1 else PAGE
    figure, axes = new_figure(1, len(scan.H0), width, 2.9, sharey=True, squeeze=False)
    least = np.min(scan.djs, initial=np.inf, where=np.isfinite(scan.djs))
    norm = LogNorm(1e-3 * min(least, 1), 10 * min(least, 1), clip=True)
    excess = scan.djs - least + norm.vmin  # positive everywhere, for the logarithm
    for panel, surface, (title, valley) in zip(axes[0], excess, _titled_valleys(scan), strict=True):
        mesh = panel.pcolormesh(
            scan.x, scan.y, surface.T, norm=norm, cmap="cividis", rasterized=True
        )
        panel.plot(valley["x"], valley["y"], color="w", lw=0.8)
        panel.set(title=title, xlabel=_LABELS[scan.names[0]])
    axes[0, 0].set_ylabel(_LABELS[scan.names[1]])
    figure.colorbar(mesh, ax=axes, label=rf"$\mathcal{{D}}_\mathrm{{JS}} - {least:.4g}$ [nats]")
    return figure


def plot_valleys(scan: Scan) -> Figure:
    figure, (top, bottom) = new_figure(2, 1, height=4, sharex=True, height_ratios=(2, 1))
    for (title, valley), colour in zip(_titled_valleys(scan), cycle(COLOURS)):
        x = valley["x"]
        top.plot(x, valley["y"], color=colour, label=title or "valley")
        # The curves lie too close to tell apart, so the lower panel takes the valley out.
        for panel, origin in ((top, 0), (bottom, valley["y"])):
            edges = valley["lower68"] - origin, valley["upper68"] - origin
            band = panel.fill_between(x, *edges, color=colour, alpha=0.25, lw=0)
            for column in ("low_errors", "high_errors"):
                (line,) = panel.plot(x, valley[column] - origin, color=colour, ls="--", lw=0.7)
    if scan.names == tuple(CPL.defaults):
        top.plot(*CPL.defaults.values(), "x", color="k", label=r"$\Lambda$CDM")
    top.legend()
    top.set_ylabel(_LABELS[scan.names[1]])
    bottom.axhline(0, color="0.5", lw=0.6)
    bottom.set(xlabel=_LABELS[scan.names[0]], ylabel="Offset from the valley")
    legend = [r"data $\pm$ errors", "68% band, bias removed"]
    figure.legend([line, band], legend, loc="outside lower center", ncols=2)
    return figure


def plot_expansion(scan: Scan) -> Figure:
    columns = scan.valleys.columns
    sets = [name for name in _SET_LABELS if f"chi2_{name}" in columns] or list(_SET_LABELS)
    figure, axes = new_figure(len(sets), 1, height=1.5 * len(sets), sharex=True, squeeze=False)
    for panel, name in zip(axes[:, 0], sets, strict=True):
        for (title, valley), dash in zip(_titled_valleys(scan), cycle(DASHES)):
            chi2 = valley.get(f"chi2_{name}", np.full(len(valley), np.nan))
            panel.plot(valley["x"], chi2, ls=dash, label=title or "valley")
        panel.set_ylabel(rf"$\chi^2$, {_SET_LABELS[name]}")
    axes[0, 0].legend()
    axes[-1, 0].set_xlabel(_LABELS[scan.names[0]])
    return figure


PLOTS = {"surfaces": plot_surfaces, "valleys": plot_valleys, "expansion": plot_expansion}
