"""Best fits and their covariances, by least squares through a run's own likelihoods.

A fit minimises |r(x)|^2 + |target - matrix @ x|^2. The residuals r come from the likelihoods that
have them. The second term is a Gaussian stand-in for the priors and all other likelihoods.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from cobaya_djs.components.comparison import Comparison, Mock
from cobaya_djs.components.emulator import Emulator
from cobaya_djs.divergence.set_aside import SetAside
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.inference.cuts import Frame, box_frame, cut_frame, cut_sides
from cobaya_djs.storage import Array

_ROUNDS = 4  # of fitting the stand-in about the last best fit, and then the point
_WEAKEST = 1e-3  # of the posterior's curvature, in any direction of a stand-in
# In conditional sigmas: the Jacobian's step, the tolerances, and the length of the first step.
_STEP = 0.02
_SOLVER = {"ftol": None, "xtol": 1e-3, "gtol": 1e-4, "x_scale": 10.0, "max_nfev": 60}
_UNMEASURED = 10  # the error of a direction that the data leave free, in widths of its prior
_EMULATED_PAIRS, _EXACT_PAIRS = 6, 2  # of points in a cloud, for each term of the quadratic


@dataclass(frozen=True)
class StandIn:
    """-2 ln posterior = |target - matrix @ x|^2 + const, for all that gives no residuals."""

    matrix: Array
    target: Array
    misfit: float = 0.0  # rms of ln posterior about this Gaussian, over the posterior

    def residuals(self, point: Array) -> Array:
        return np.asarray(self.target - self.matrix @ point)

    def mock(self, truth: Array, rng: np.random.Generator) -> "StandIn":
        return replace(self, target=self.matrix @ truth + rng.standard_normal(len(self.target)))


@dataclass(frozen=True)
class Fit:
    """The sampled parameters at the peak, in the run's order, and the Gaussian about it."""

    point: Array
    covariance: Array
    stand_in: StandIn

    @property
    def sigma(self) -> Array:
        return np.asarray(np.diag(self.covariance) ** 0.5)

    @property
    def conditional_sigma(self) -> Array:
        """Each parameter's error with all the others held."""
        return np.asarray(np.diag(np.linalg.inv(self.covariance)) ** -0.5)


def with_residuals(model: Any) -> list[Any]:
    """The likelihoods that give residuals, and so can draw mocks."""
    return [each for each in model.likelihood.values() if hasattr(each, "residuals")]


def stood_in_for(model: Any) -> list[str]:
    """The names of the other likelihoods."""
    return [name for name, each in model.likelihood.items() if not hasattr(each, "residuals")]


def unweighted(likelihood: Any) -> Mock:
    """A likelihood's data under the ordinary chi^2."""
    data: Mock = likelihood.unweighted() if hasattr(likelihood, "unweighted") else likelihood
    return data


def set_aside_by(model: Any) -> dict[str, SetAside]:
    """What each robust likelihood sets aside at the model's current point."""
    able = {name: each for name, each in model.likelihood.items() if hasattr(each, "set_aside")}
    return {name: found for name, each in able.items() if (found := each.set_aside())}


def prior_width(model: Any) -> Array:
    return np.asarray(np.ptp(model.prior.bounds(confidence=0.999), axis=1))


def _robust(data: Mock) -> Comparison | None:
    comparison = getattr(data, "comparison", data)
    return comparison if isinstance(comparison, Comparison) and comparison.is_robust else None


def _evaluate(model: Any, data: Sequence[Mock], point: Array) -> tuple[Array, float]:
    """The residuals of `data`, and the model's ln posterior. Raises `Excluded`."""
    log_posterior = model.logpost(point)
    if not np.isfinite(log_posterior):
        raise Excluded("the posterior is zero")
    return np.concatenate([[], *(each.residuals() for each in data)]), log_posterior


def _solve(
    model: Any, data: Sequence[Mock], stand_in: StandIn, frame: Frame
) -> tuple[Array, Array]:
    """The best point, and the Jacobian of the residuals there in the frame's variables."""
    try:
        count = len(_evaluate(model, data, frame.origin)[0])
    except Excluded:
        raise InputError(
            "The posterior is zero where the fit starts. Move each `ref` inside it."
        ) from None

    def residuals(offset: Array) -> Array:
        point = frame.origin + frame.axes @ offset
        try:
            of_data = _evaluate(model, data, point)[0]
        except Excluded:
            of_data = np.full(count, np.inf)  # the solver then shortens its step
        return np.append(of_data, stand_in.residuals(point))

    def jacobian(offset: Array) -> Array:
        centre, columns = residuals(offset), []
        for step in _STEP * np.eye(len(offset)):
            change = residuals(offset + step) - centre
            if not np.isfinite(change).all():  # at an edge of the prior
                change = centre - residuals(offset - step)
            columns.append(np.nan_to_num(change / _STEP, posinf=0, neginf=0))
        return np.transpose(columns)

    start = np.zeros_like(frame.origin)
    best = least_squares(residuals, start, jacobian, (frame.low, frame.high), **_SOLVER)
    return frame.origin + frame.axes @ best.x, best.jac


def _curvature(model: Any, data: Sequence[Mock], point: Array, jacobian: Array) -> Array:
    """J'J, mended for robust residuals, which bend so much that it would be 14% too large."""
    factors, row = np.ones(len(jacobian)), 0
    if any(map(_robust, data)):
        model.logpost(point)
        for each in data:
            rows = slice(row, row := row + len(each.residuals()))
            if comparison := _robust(each):
                factors[rows] = comparison.statistic.curvature(comparison.staged())
    mended = jacobian.T * factors @ jacobian
    # Against an edge of the prior, ln L may curve upwards.
    return np.asarray(mended if np.linalg.eigvalsh(mended)[0] > 0 else jacobian.T @ jacobian)


def refit(model: Any, data: Sequence[Mock], start: Fit) -> Fit:
    """The best fit from `start`, with its stand-in. `data` is `with_residuals`, or their mocks."""
    scale, solve = start.conditional_sigma, partial(_solve, model, data, start.stand_in)
    point, jacobian = solve(box_frame(model, start.point, scale))
    if cut_sides(model, point, scale).any():
        along_the_cut, _ = solve(cut_frame(model, point, scale))
        point, jacobian = solve(box_frame(model, along_the_cut, scale))
    precision = _curvature(model, data, point, jacobian)
    precision += np.diag((scale / prior_width(model)) ** 2 / _UNMEASURED**2)
    covariance = np.linalg.inv(precision) * np.outer(scale, scale)
    return replace(start, point=point, covariance=covariance)


def _quadratic(cloud: Array, values: Array) -> tuple[Array, Array, float]:
    """g and H of values = c + g.y - y.H.y / 2 over the rows y of `cloud`, and the rms misfit."""
    size = cloud.shape[1]
    rows, columns = np.array(list(combinations_with_replacement(range(size), 2))).T
    design = np.column_stack([np.ones(len(cloud)), cloud, cloud[:, rows] * cloud[:, columns]])
    terms = np.linalg.lstsq(design, values, rcond=None)[0]
    upper = np.zeros((size, size))
    upper[rows, columns] = terms[size + 1 :]
    return terms[1 : size + 1], -upper - upper.T, float(np.std(values - design @ terms))


def _stand_in(model: Any, fit: Fit, rng: np.random.Generator) -> StandIn:
    """Fit a quadratic to the rest of ln posterior, over a cloud the size of the posterior.

    Unlike second derivatives at the peak, this copes with tables such as lowE's.
    """
    size, data = len(fit.point), with_residuals(model)
    terms = size + size * (size + 1) // 2  # but for the constant
    emulated = any(isinstance(theory, Emulator) for theory in model.theory.values())
    prior_precision = np.diag([1 / pdf.var() for pdf in model.prior.pdf])
    root = np.linalg.cholesky(np.linalg.inv(np.linalg.inv(fit.covariance) + prior_precision))
    draws = rng.standard_normal(((_EMULATED_PAIRS if emulated else _EXACT_PAIRS) * terms, size))
    cloud, rest = [], []
    for offset in np.vstack([draws, -draws]):
        with suppress(Excluded):
            residuals, log_posterior = _evaluate(model, data, fit.point + root @ offset)
            cloud.append(offset)
            rest.append(log_posterior + residuals @ residuals / 2)
    if len(cloud) <= terms + 1:
        raise InputError("The best fit lies in a corner of the prior. Widen the prior, or sample.")
    gradient, curvature, misfit = _quadratic(np.array(cloud), np.array(rest))
    curvatures, axes = np.linalg.eigh(curvature)
    strength = np.sqrt(np.maximum(curvatures, _WEAKEST))
    # The symmetric root does not depend on how equal curvatures are given their axes.
    matrix = axes * strength @ axes.T @ np.linalg.inv(root)
    return StandIn(matrix, matrix @ fit.point + axes / strength @ axes.T @ gradient, misfit)


def _first_guess(model: Any) -> Fit:
    """A typical point and a small step for each sampled parameter, from `ref` or the prior."""
    prior, centres, steps = model.prior, [], []
    blocks = model.parameterization.sampled_params_info().values()
    for block, pdf, ref in zip(blocks, prior.pdf, prior.ref_pdf, strict=True):
        is_distribution = hasattr(ref, "rvs")
        centre = ref.mean() if is_distribution else ref
        centres.append(pdf.mean() if centre is None or np.isnan(centre) else centre)
        steps.append(block.get("proposal") or (ref.std() if is_distribution else pdf.std() / 10))
    nothing = StandIn(np.empty((0, len(centres))), np.empty(0))
    return Fit(np.array(centres, dtype=float), np.diag(np.square(steps, dtype=float)), nothing)


def _first_fit(model: Any, start: Fit) -> Fit:
    """A robust likelihood is flat far from the data, while bad data can drag the peak of chi^2
    anywhere. So it is climbed both from `start` and from that peak."""
    data = with_residuals(model)
    if not any(map(_robust, data)):
        return refit(model, data, start)
    ordinary = refit(model, [unweighted(each) for each in data], start)
    fits = (refit(model, data, each) for each in (start, ordinary))
    return max(fits, key=lambda fit: model.logpost(fit.point))


def best_fit(model: Any) -> Fit:
    """The peak of the posterior and the Gaussian about it. The model is left at the peak."""
    if not model.prior.d():
        raise InputError("The run samples no parameter. Give one a `prior`.")
    fit, rng = _first_guess(model), np.random.default_rng(0)
    fit = _first_fit(model, replace(fit, stand_in=_stand_in(model, fit, rng)))
    for _ in range(_ROUNDS - 1):
        fit = replace(fit, stand_in=_stand_in(model, fit, rng))
        fit = refit(model, with_residuals(model), fit)
    model.logposterior(fit.point)
    for name, found in set_aside_by(model).items():
        if found.is_lost:
            raise InputError(f"The fit has missed the data of {name}. {found.complaint()}")
    return fit
