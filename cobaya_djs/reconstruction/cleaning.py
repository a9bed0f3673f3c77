"""Supernovae under the robust D_JS, cleaned once so that a Gaussian likelihood can follow.

A smooth Hubble diagram is fitted under that statistic. Each whitened residual x is then replaced
by psi(x) / a, which has unit response to a change of the model and the variance 1 / efficiency.
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from cobaya_djs.data.covariance import Covariance
from cobaya_djs.data.supernovae import Supernovae, reference_magnitudes
from cobaya_djs.divergence.set_aside import LEAST_WEIGHT, SetAside
from cobaya_djs.divergence.weightings import robust
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint

SPLINES, _DEGREE = 12, 3  # more freedom than any w(z) that the prior on dw allows
FEWEST = 20 * SPLINES  # the fit then takes up 5% of a residual's variance at most, on average
_SETTLED, _MOST_STEPS = 1e-6, 500  # in sigmas; some 15 steps are usual


def _templates(data: Supernovae) -> Array:
    """Splines in ln(1 + z) with equal numbers of supernovae between knots, and the offsets."""
    x = np.log1p(data.z[data.in_flow])
    knots = np.unique(np.quantile(x, np.linspace(0, 1, SPLINES - _DEGREE + 1)))
    basis = BSpline.design_matrix(x, np.pad(knots, _DEGREE, "edge"), _DEGREE).toarray()
    splines = np.zeros((len(data.z), basis.shape[1]))
    splines[data.in_flow] = basis
    return np.hstack([splines, data.offsets()])


def _robust_residuals(templates: Array, values: Array) -> Array:
    """Those of a linear fit to whitened values, by reweighted least squares from the plain fit."""
    residuals = np.zeros(len(values))
    for _ in range(_MOST_STEPS):
        root = np.sqrt(robust.weights(residuals))
        best = np.linalg.lstsq(root[:, None] * templates, root * values, rcond=None)[0]
        before, residuals = residuals, values - templates @ best
        if abs(residuals - before).max() < _SETTLED:
            return np.asarray(residuals)
    raise InputError("The robust fit of the supernovae did not settle. Use `statistic: chi2`.")


def cleaned_values(data: Supernovae) -> tuple[Array, Array]:
    """The magnitudes after cleaning, and the whitened residuals x before it."""
    matrix, whitener = data.covariance.matrix, data.covariance.whitener
    templates = whitener @ _templates(data)
    white = whitener @ (data.values - reference_magnitudes(data))
    x = _robust_residuals(templates, white)
    # Whitening hands a little of an outlier, with the opposite sign, to all that are correlated
    # with it. No weight notices so little, but the sum is a bias, so it is taken back.
    aside = robust.weights(x) < LEAST_WEIGHT
    leak = ~aside * (whitener @ (aside * x / whitener.diagonal()))
    x = _robust_residuals(templates, white - leak)
    change = robust.influence(x) / robust.MEAN_SLOPE - x - leak
    return data.values + matrix @ (whitener.T @ change), x  # W^-1 = C W'


def clean(data: Supernovae) -> tuple[Supernovae, SetAside]:
    """The cleaned sample, and the residual and the weight of each supernova."""
    if (count := data.in_flow.sum()) < FEWEST:
        raise InputError(
            f"`statistic: robust` needs {FEWEST} single supernovae or more to tell outliers from "
            f"the Hubble diagram, and {data.name} gives {count} rows. Use `statistic: chi2`."
        )
    values, x = cleaned_values(data)
    cleaned = replace(
        data,
        values=values,
        covariance=Covariance(data.covariance.matrix / robust.EFFICIENCY),
        fingerprint=fingerprint(data.fingerprint, "robust"),
    )
    names = [""] * len(x) if data.names is None else data.names.tolist()
    labels = [f"{name} z={z:.4g}".strip() for name, z in zip(names, data.z.tolist(), strict=True)]
    return cleaned, SetAside(labels, x, robust.weights(x), data.z)
