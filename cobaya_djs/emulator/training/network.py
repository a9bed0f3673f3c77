"""Trains a `Network`, by SciPy's L-BFGS on a hand-written gradient.

No library serves. scikit-learn's perceptron has no robust loss over a point's outputs together,
without which a few hard points spoil the rest. PyTorch or JAX would add over 500 MB to replace
the ten lines of back-propagation.
"""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize

from cobaya_djs.emulator.network import Network
from cobaya_djs.storage import Array

_LAYERS = 4
_DECAY = 0.01  # a light penalty on the squared weights, against a loss of about 1 a point


def fit_network(
    features: Array, transform: Array, values: Array, tolerance: Array, width: int, steps: int
) -> Network:
    """Fit `values` in the variables `transform @ features`, whose first is the constant.

    The loss is a pseudo-Huber function of each point's error in units of `tolerance`.
    """
    variables = features @ transform[1:].T
    centre, spread = variables.mean(axis=0), variables.std(axis=0)
    inputs = (variables - centre) / spread
    mean = values.mean(axis=0)
    scale = np.sqrt(np.mean(((values - mean) / tolerance) ** 2))
    targets = (values - mean) / tolerance / scale
    sizes = [inputs.shape[1], *[width] * (_LAYERS - 1), targets.shape[1]]
    shapes = [(before + 1, after) for before, after in pairwise(sizes)]
    cuts = np.cumsum([rows * columns for rows, columns in shapes])[:-1]
    knee = targets.shape[1] / scale**2

    def unpack(flat: Array) -> list[Array]:
        return [
            part.reshape(shape) for part, shape in zip(np.split(flat, cuts), shapes, strict=True)
        ]

    def loss(flat: Array) -> tuple[float, Array]:
        layers, signals = unpack(flat), [inputs]
        for layer in layers[:-1]:
            signals.append(np.tanh(signals[-1] @ layer[1:] + layer[0]))
        error = signals[-1] @ layers[-1][1:] + layers[-1][0] - targets
        size = np.sqrt(knee + np.einsum("ij,ij->i", error, error))
        back, gradients = error / size[:, None], []
        for layer, signal in zip(layers[::-1], signals[::-1], strict=True):
            gradients.append(np.vstack([back.sum(axis=0), signal.T @ back]).ravel())
            back = back @ layer[1:].T * (1 - signal**2)
        gradient = np.concatenate(gradients[::-1]) + _DECAY * flat
        return size.sum() + _DECAY * flat @ flat / 2, gradient

    rng = np.random.default_rng(0)
    start = np.concatenate([rng.normal(0, 0.5 / rows**0.5, rows * cols) for rows, cols in shapes])
    options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": 30, "ftol": 0, "gtol": 0}
    layers = unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
    weights = layers[0][1:] / spread[:, None]
    layers[0] = transform.T @ np.vstack([layers[0][0] - centre @ weights, weights])
    layers[-1] = layers[-1] * tolerance * scale
    layers[-1][0] += mean
    return Network(layers)
