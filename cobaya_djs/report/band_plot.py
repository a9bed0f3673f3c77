"""Where in the spectra the divergence comes from."""

from matplotlib.figure import Figure

from cobaya_djs.data.bands import CMB_SPECTRA
from cobaya_djs.inference.fisher import BandShares
from cobaya_djs.report.style import COLOURS, PAGE, new_figure


def plot_shares(fit: BandShares) -> Figure:
    """Each spectrum, its residuals, and each band's share of D_JS."""
    bands, model, percent = fit.data, fit.model, 100 * fit.shares / fit.shares.sum()
    names = bands.names
    figure, axes = new_figure(3, len(names), PAGE, 4.4, sharex="col", squeeze=False)
    dots = {"marker": ".", "ms": 2, "ls": "none", "color": COLOURS[0]}
    for name, (top, middle, bottom) in zip(names, axes.T, strict=True):
        inside = bands.spectrum == CMB_SPECTRA.index(name)
        ell, data, sigma = bands.ell[inside], bands.values[inside], bands.covariance.sigma[inside]
        top.errorbar(ell, data, sigma, elinewidth=0.3, label="data", **dots)
        top.plot(ell, model[inside], color=COLOURS[1], lw=0.8, zorder=3, label="best fit")
        top.set_title(name.upper())
        middle.plot(ell, (data - model[inside]) / sigma, **dots)
        middle.axhline(0, color=COLOURS[1], lw=0.8)
        bottom.vlines(ell, 0, percent[inside], color=COLOURS[2], lw=0.7)
        bottom.set(xlabel=r"Multipole $\ell$", ylim=(0, None))
    labels = (
        r"$D_\ell$ [$\mu$K$^2$]",
        r"Residual [$\sigma$]",
        r"Share of $\mathcal{D}_\mathrm{JS}$ [%]",
    )
    for panel, label in zip(axes[:, 0], labels, strict=True):
        panel.set_ylabel(label)
    axes[0, 0].legend()
    return figure
