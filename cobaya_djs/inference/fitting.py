"""Best fits and their covariances, by least squares through a run's own likelihoods."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from cobaya_djs.components.emulator import Emulator
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

_ROUNDS = 4
_WEAKEST = 1e-3  # of the posterior's curvature, in any direction of a stand-in


@dataclass(frozen=True)
class Fit:
    """A best fit, and the Gaussian stand-in |target - matrix @ x|^2 that it was made with.

    The stand-in takes the place of the priors and of the likelihoods without `residuals`.
    """

    point: Array
    covariance: Array
    matrix: Array
    target: Array
    misfit: float = 0.0  # rms of ln posterior about the stand-in, over the posterior

    @property
    def sigma(self) -> Array:
        return np.asarray(np.diag(self.covariance) ** 0.5)


def centres_and_steps(model: Any) -> tuple[Array, Array]:
    """A typical point and a small step for each sampled parameter, from `ref` or the prior."""
    prior, centres, steps = model.prior, [], []
    blocks = model.parameterization.sampled_params_info().values()
    for block, pdf, ref in zip(blocks, prior.pdf, prior.ref_pdf, strict=True):
        spread = hasattr(ref, "mean") and hasattr(ref, "rvs")
        centre = ref.mean() if spread else ref
        centres.append(pdf.mean() if centre is None or np.isnan(centre) else centre)
        steps.append(block.get("proposal") or (ref.std() if spread else pdf.std() / 10))
    return np.array(centres, dtype=float), np.array(steps, dtype=float)


def split_likelihoods(model: Any) -> tuple[list[Any], list[str]]:
    """The likelihoods that give residuals, and the names of those that get a stand-in."""
    own = [each for each in model.likelihood.values() if hasattr(each, "residuals")]
    return own, [name for name, each in model.likelihood.items() if each not in own]


def _evaluate(model: Any, point: Array) -> tuple[Array, float] | None:
    """The residuals and the rest of ln posterior; None if the point is excluded."""
    logpost = model.logpost(point)
    if not np.isfinite(logpost):
        return None
    residuals = np.concatenate([[], *(each.residuals() for each in split_likelihoods(model)[0])])
    return residuals, logpost + residuals @ residuals / 2


def refit(model: Any, start: Fit) -> Fit:
    """The best fit to the likelihoods' present data, found from `start`."""
    scale = np.diag(np.linalg.inv(start.covariance)) ** -0.5
    if (first := _evaluate(model, start.point)) is None:
        raise InputError("The posterior is zero where the fit starts. Move each `ref` inside it.")
    excluded = np.full(len(first[0]), np.inf)

    def residuals(offset: Array) -> Array:
        point = start.point + scale * offset
        found = _evaluate(model, point)
        return np.append(
            excluded if found is None else found[0], start.target - start.matrix @ point
        )

    def jacobian(offset: Array) -> Array:
        centre, columns = residuals(offset), []
        for step in 0.02 * np.eye(len(offset)):
            change = residuals(offset + step) - centre
            if not np.isfinite(change).all():  # at an edge of the prior
                change = centre - residuals(offset - step)
            columns.append(np.nan_to_num(change / 0.02, posinf=0, neginf=0))
        return np.transpose(columns)

    low, high = (model.prior.bounds().T - start.point) / scale
    best = least_squares(
        residuals,
        0 * scale,
        jacobian,
        (low, high),
        ftol=None,
        xtol=1e-3,
        gtol=1e-4,
        max_nfev=60,
        x_scale=10.0,
    )
    # A direction that the data leave free gets about ten times the prior's width.
    floor = np.diag((scale / np.ptp(model.prior.bounds(confidence=0.999), axis=1)) ** 2 / 100)
    covariance = np.linalg.inv(best.jac.T @ best.jac + floor) * np.outer(scale, scale)
    return replace(start, point=start.point + scale * best.x, covariance=covariance)


def _with_stand_in(model: Any, fit: Fit, rng: np.random.Generator) -> Fit:
    """Fit a quadratic to the rest of ln posterior, over a cloud the size of the posterior.

    Unlike second derivatives at the peak, this copes with tables such as lowE's.
    """
    size = len(fit.point)
    pairs = np.array(list(combinations_with_replacement(range(size), 2))).T
    cheap = any(isinstance(theory, Emulator) for theory in model.theory.values())
    prior = np.diag([pdf.var() for pdf in model.prior.pdf])
    root = np.linalg.cholesky(np.linalg.inv(np.linalg.inv(fit.covariance) + np.linalg.inv(prior)))
    cloud = rng.standard_normal(((6 if cheap else 2) * (pairs.shape[1] + size), size))
    found = [(y, _evaluate(model, fit.point + root @ y)) for y in np.vstack([cloud, -cloud])]
    cloud = np.array([y for y, value in found if value is not None])
    if len(cloud) <= pairs.shape[1] + size + 1:
        raise InputError("The best fit lies in a corner of the prior. Widen the prior, or sample.")
    rest = np.array([value[1] for _, value in found if value is not None])
    design = np.column_stack([np.ones(len(cloud)), cloud, cloud[:, pairs[0]] * cloud[:, pairs[1]]])
    terms = np.linalg.lstsq(design, rest, rcond=None)[0]
    upper = np.zeros((size, size))
    upper[pairs[0], pairs[1]] = terms[size + 1 :]
    curvatures, axes = np.linalg.eigh(-upper - upper.T)
    strength = np.sqrt(np.maximum(curvatures, _WEAKEST))
    # The symmetric root does not depend on how equal curvatures are given their axes.
    matrix = axes * strength @ axes.T @ np.linalg.inv(root)
    target = matrix @ fit.point + axes / strength @ axes.T @ terms[1 : size + 1]
    return replace(fit, matrix=matrix, target=target, misfit=float(np.std(rest - design @ terms)))


def best_fit(model: Any) -> Fit:
    """The peak of the posterior and the Gaussian about it. The model is left at the peak."""
    if not model.prior.d():
        raise InputError("The run samples no parameter. Give one a `prior`.")
    centre, steps = centres_and_steps(model)
    fit = Fit(centre, np.diag(steps**2), np.empty((0, len(centre))), np.empty(0))
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        fit = refit(model, _with_stand_in(model, fit, rng))
    model.logposterior(fit.point)
    return fit
