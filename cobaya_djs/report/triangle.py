"""GetDist triangle plots in the package's style."""

from collections.abc import Sequence
from typing import Any

from getdist import plots

from cobaya_djs.report.style import COLOURS, COLUMN, DASHES, PAGE, drawable, plain, styled


def triangle(distributions: Sequence[Any], params: Sequence[str], labels: Sequence[str]) -> Any:
    """The plotter of a triangle: the first distribution filled, the others as lines over it."""
    count = len(distributions)
    # Lines must show on the filled contours, so those are the pale blue.
    colours = [COLOURS[5], *(COLOURS[(1, 6, 2, 3, 0, 4)[n % 6]] for n in range(count - 1))]
    dashes = [DASHES[max(n - 1, 0) % len(DASHES)] for n in range(count)]
    with styled():
        for distribution in distributions:
            for parameter in distribution.paramNames.names:
                if parameter.name in params:
                    parameter.label = drawable(parameter.getLabel(), parameter.name)
        plotter = plots.get_subplot_plotter(
            width_inch=COLUMN if len(params) < 4 else PAGE, scaling=False
        )
        settings = plotter.settings
        settings.axes_fontsize, settings.axes_labelsize = 8 if len(params) < 7 else 7, 10
        settings.legend_fontsize = 8 if len(params) < 4 else 10
        settings.figure_legend_frame, settings.axis_tick_x_rotation = False, 45 * (len(params) > 5)
        settings.alpha_filled_add, settings.linewidth_contour = 0.6, 1.0
        plotter.triangle_plot(
            list(distributions),
            list(params),
            filled=[True] + [False] * (count - 1),
            contour_colors=colours,
            contour_ls=dashes,
            line_args=[
                {"color": c, "ls": d, "lw": 1.1} for c, d in zip(colours, dashes, strict=True)
            ],
            legend_labels=[plain(label) for label in labels],
            legend_loc="upper right",
        )
    return plotter
