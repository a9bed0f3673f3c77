"""GetDist triangle plots in the package's style."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from getdist import plots

from cobaya_djs.report.style import COLOURS, COLUMN, DASHES, PAGE, drawable, plain, styled

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY_BLUE, BLACK = COLOURS
_LINE_COLOURS = (VERMILION, BLACK, GREEN, PURPLE, BLUE, ORANGE)


def triangle(distributions: Sequence[Any], params: Sequence[str], labels: Sequence[str]) -> Any:
    """The plotter of a triangle: the first distribution filled, the others as lines over it."""
    others = len(distributions) - 1
    colours = [SKY_BLUE, *islice(cycle(_LINE_COLOURS), others)]  # pale, so that lines show on it
    dashes = [DASHES[0], *islice(cycle(DASHES), others)]
    lines = [{"color": c, "ls": d, "lw": 1.1} for c, d in zip(colours, dashes, strict=True)]
    fits_a_column = len(params) < 4
    with styled():
        for distribution in distributions:
            for parameter in distribution.paramNames.names:
                if parameter.name in params:
                    parameter.label = drawable(parameter.getLabel(), parameter.name)
        plotter = plots.get_subplot_plotter(
            width_inch=COLUMN if fits_a_column else PAGE, scaling=False
        )
        settings = plotter.settings
        settings.axes_fontsize = 8 if len(params) < 7 else 7
        settings.axes_labelsize = 10
        settings.legend_fontsize = 8 if fits_a_column else 10
        settings.figure_legend_frame = False
        settings.axis_tick_x_rotation = 45 if len(params) > 5 else 0
        settings.alpha_filled_add = 0.6
        settings.linewidth_contour = 1.0
        plotter.triangle_plot(
            list(distributions),
            list(params),
            filled=[True] + [False] * others,
            contour_colors=colours,
            contour_ls=dashes,
            line_args=lines,
            legend_labels=[plain(label) for label in labels],
            legend_loc="upper right",
        )
    return plotter
