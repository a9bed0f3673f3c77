"""The marginal likelihood in linear response, and the choice of smoothing that it leads to."""

from typing import Any

import numpy as np
from scipy import special

from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction.estimator import Estimator
from cobaya_djs.reconstruction.prior import Smoothing, checked_smoothing, penalty
from cobaya_djs.storage import Array

# Equally likely before the data: slope weights that let w change by 0.1 to 3 over a unit of
# ln(1 + z), and smoothing lengths sqrt(curvature / slope) of 0.03 to 0.3.
_SLOPES = np.logspace(-1, 2, 7).tolist()
_SHORT, _MIDDLE, _LONG = 1e-3, 1e-2, 1e-1  # squared lengths
SMOOTHINGS = tuple(
    Smoothing(slope, slope * ratio) for slope in _SLOPES for ratio in (_SHORT, _MIDDLE, _LONG)
)
_MAX_REFITS = 8  # if the choice has not settled by then, the last one stands
_SETTLED = 0.05  # a change of the smoothing by this share moves the prior's width by half as much


def log_evidence(kernel: Array, root: Array) -> tuple[Array, float]:
    """B and c of ln p(d) + |d|^2 / 2 = |B d|^2 / 2 + c, under the prior exp(-|root x|^2 / 2)."""
    orthogonal, posterior_root = np.linalg.qr(np.vstack([kernel, root]))
    occam = np.linalg.slogdet(root.T @ root)[1] / 2 - np.linalg.slogdet(posterior_root)[1]
    return orthogonal[: len(kernel)].T, float(occam)


def log_evidences(estimator: Estimator, kernel: Array) -> tuple[Array, Array]:
    """B and c for each of SMOOTHINGS."""
    roots = (estimator.layout.prior_root(penalty(estimator.z, each)) for each in SMOOTHINGS)
    factors, occams = zip(*(log_evidence(kernel, root) for root in roots), strict=True)
    return np.array(factors), np.array(occams)


def _by_evidence(estimator: Estimator, point: Array) -> Smoothing:
    """The posterior means of the prior's width, slope^(-1/2), and of ln(curvature / slope).

    The peak often lies at the stiffest smoothing, and would then give too narrow a band.
    """
    kernel, data = estimator.linearise(point)
    factors, occams = log_evidences(estimator, kernel)
    probabilities = special.softmax(np.sum((factors @ data) ** 2, axis=1) / 2 + occams)
    slopes, curvatures = np.transpose(SMOOTHINGS)
    slope = float(probabilities @ slopes**-0.5) ** -2
    ratio = float(np.exp(probabilities @ np.log(curvatures / slopes)))
    return Smoothing(slope, slope * ratio)


def _by_chi2(estimator: Estimator, point: Array) -> Smoothing:
    """The rule of Saini 2003: the stiffest smoothing with chi^2 within N +- sqrt(2 N)."""
    kernel, data = estimator.linearise(point)
    count = estimator.probes.count
    scatter = (2 * count) ** 0.5
    for slope in reversed(_SLOPES):
        smoothing = Smoothing(slope, slope * _MIDDLE)
        fitted = kernel @ estimator.gain(kernel, penalty(estimator.z, smoothing)) @ data
        chi2 = estimator.probes.floor + np.sum((data - fitted) ** 2)
        if abs(chi2 - count) < scatter:
            return smoothing
    raise InputError(
        f"No weights bring chi2 within {count} +- {scatter:.1f}, as happens for a third "
        "of all data sets even if the model is right. Use --weights evidence."
    )


_RULES = {"evidence": _by_evidence, "chi2": _by_chi2}


def fit(estimator: Estimator, smoothing: Any) -> tuple[Array, Smoothing]:
    """The best point and its smoothing, which is given, or chosen by a rule that is named."""
    point = estimator.fit_constant()
    if not (isinstance(smoothing, str) and smoothing in _RULES):
        given = checked_smoothing(smoothing)
        return estimator.fit(penalty(estimator.z, given), point), given
    choose = _RULES[smoothing]
    chosen = choose(estimator, point)
    for _ in range(_MAX_REFITS):
        used = chosen
        point = estimator.fit(penalty(estimator.z, used), point)
        chosen = choose(estimator, point)
        if np.allclose(chosen, used, rtol=_SETTLED):
            break
    return point, used
