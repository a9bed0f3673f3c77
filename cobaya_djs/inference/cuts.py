"""Cuts across several parameters, by a run's `prior` block or its family of w(a), as planes.

Least squares knows only the bounds of single parameters. Against any other cut it stalls, far from
the peak, unless the distance across the cut is made one of its variables.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import bisect

from cobaya_djs.components.dark_energy import TableOfW
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.errors import Excluded
from cobaya_djs.storage import Array

_NEAR, _FAR = 0.02, 100.0  # in units of `scale`: a cut that is touched, and one that is not there
_MARGIN = 1e-6  # of the way to a cut, which covers the error of finding it


class Frame(NamedTuple):
    """A solver's variables y, which lie between `low` and `high`, for x = origin + axes @ y."""

    origin: Array
    axes: Array
    low: Array
    high: Array


def box_frame(model: Any, origin: Array, scale: Array) -> Frame:
    """Each parameter in units of `scale`, within the bounds of its own prior."""
    low, high = (model.prior.bounds().T - origin) / scale
    return Frame(origin, np.diag(scale), low, high)


def _is_cut(model: Any, point: Array) -> bool:
    """This calls no theory, and so costs little even with CAMB."""
    inputs = model.parameterization.to_input(point)
    families = (theory.family for theory in model.theory.values() if isinstance(theory, TableOfW))
    try:
        next(families, CPL).coefficients(inputs)
    except Excluded:
        return True
    return -np.inf in model.prior.logps_external(inputs)


def cut_sides(model: Any, point: Array, scale: Array) -> Array:
    """For each parameter, +1 or -1 if a small step that way crosses a cut, and else 0."""
    steps = np.diag(_NEAR * scale)
    return np.array([_is_cut(model, point + step) - _is_cut(model, point - step) for step in steps])


def _distance_to_cut(model: Any, origin: Array, step: Array) -> float:
    def side(distance: float) -> float:
        return 1 if _is_cut(model, origin + distance * step) else -1

    return float(bisect(side, 0, _FAR)) if side(_FAR) > 0 else np.inf


def cut_frame(model: Any, point: Array, scale: Array) -> Frame:
    """A frame in which the cut that `point` touches bounds one variable.

    A plane that meets the axes at the distances d allows the offsets with sum(offset / d) < 1.
    """
    sides = cut_sides(model, point, scale)
    origin, axes, low, high = box_frame(model, point - _NEAR * sides * scale, scale)
    if _is_cut(model, origin) or model.logprior(origin) == -np.inf:  # no room to step back
        return box_frame(model, point, scale)
    normal = np.zeros(len(point))
    for index in np.flatnonzero(sides):
        normal[index] = sides[index] / _distance_to_cut(model, origin, sides[index] * axes[index])
    if not normal.any():  # a hole, and no plane
        return box_frame(model, point, scale)
    across, length = abs(normal).argmax(), np.linalg.norm(normal)
    to_variables = np.eye(len(point))
    to_variables[across] = normal / length
    low[across], high[across] = -np.inf, (1 - _MARGIN) / length
    return Frame(origin, axes @ np.linalg.inv(to_variables), low, high)
