"""Whitened residuals, with the data that a robust likelihood set aside."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cobaya_djs.divergence.set_aside import SetAside
from cobaya_djs.report.style import COLOURS, PAGE, new_figure, plain
from cobaya_djs.storage import Array

_LINEAR_TO = 5  # sigmas, beyond which the axis is logarithmic
_LABEL = (0.15, 0.08)  # the room that one takes, in widths and heights of a panel


def _label(panel: Any, data: SetAside, aside: Array) -> None:
    """Name these data in turn, where there is room."""
    middle, taken = np.mean(panel.get_xlim()), list[Array]()
    for index in aside:
        point = data.position[index], data.residuals[index]
        place = (panel.transScale + panel.transLimits).transform(point)
        if not any(np.all(abs(place - other) < _LABEL) for other in taken):
            taken.append(place)
            side, shift = ("left", 5) if point[0] < middle else ("right", -5)
            style = {"size": 7, "va": "center", "ha": side, "textcoords": "offset points"}
            panel.annotate(plain(data.labels[index]), point, (shift, 0), **style)


def _draw(panel: Any, data: SetAside, inside: Array) -> None:
    x, y = data.position, data.residuals
    aside = data.indices[inside[data.indices]]
    kept = np.setdiff1d(np.flatnonzero(inside), aside)
    panel.axhline(0, color="0.5", lw=0.6)
    size = 6 if len(kept) < 100 else 2.5
    panel.plot(x[kept], y[kept], ".", ms=size, color=COLOURS[0], label="kept")
    panel.plot(x[aside], y[aside], "x", ms=5, color=COLOURS[1], label="set aside")
    furthest = abs(y[inside]).max()
    reach = max(_LINEAR_TO, 1.5 * furthest, furthest**1.25)  # room for a label
    decades = 10.0 ** np.arange(1, np.log10(reach), np.ceil(np.log10(reach) / 3))
    ticks = np.array([3, *decades])
    ticks = np.concatenate([-ticks, [0], ticks])
    panel.set_yscale("symlog", linthresh=_LINEAR_TO, linscale=1.5)
    panel.minorticks_off()
    panel.set_yticks(ticks, [f"{tick:g}".replace("-", "\N{MINUS SIGN}") for tick in ticks])
    panel.set(ylim=(-reach, reach), xlabel=data.axis, ylabel=r"Residual [$\sigma$]")
    _label(panel, data, aside)


def plot_residuals(found: Mapping[str, SetAside]) -> Figure:
    """A panel for each group of each likelihood's data."""
    parts = []
    for name, data in found.items():
        groups = np.array(data.groups if len(data.groups) else [""] * len(data.weights))
        parts += [(f"{name} {each}", data, groups == each) for each in dict.fromkeys(groups)]
    figure, axes = new_figure(len(parts), 1, PAGE, 0.3 + 1.7 * len(parts), squeeze=False)
    for panel, (title, data, inside) in zip(axes[:, 0], parts, strict=True):
        _draw(panel, data, inside)
        panel.set_title(plain(title.removeprefix("cobaya_djs.")), loc="left")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
