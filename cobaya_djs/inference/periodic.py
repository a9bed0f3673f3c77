"""Periodic parameters, cut where the samples are not, so that ordinary statistics apply."""

import numpy as np

from cobaya_djs.storage import Array

Window = tuple[float, float]  # one period
_CUTS = 36  # places at which to try the cut
_WORTHWHILE = 0.9  # a posterior so flat that no cut lowers its variance by 10% keeps the prior's


def wrap(values: Array, window: Window) -> Array:
    low, high = window
    return np.asarray(low + (values - low) % (high - low))


def centred_window(values: Array, weights: Array, prior: Window) -> Window:
    """The period in which the variance is least, centred on the mean (the Frechet mean)."""
    period = prior[1] - prior[0]
    means, variances = [], []
    for low in np.linspace(*prior, _CUTS, endpoint=False):
        wrapped = wrap(values, (low, low + period))
        means.append(np.average(wrapped, weights=weights))
        variances.append(np.average((wrapped - means[-1]) ** 2, weights=weights))
    best = int(np.argmin(variances))
    if variances[best] >= _WORTHWHILE * variances[0]:
        return prior
    centre = float(wrap(means[best], prior))
    return centre - period / 2, centre + period / 2
