"""A small neural network, for outputs that oscillate too much for a polynomial."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cobaya_djs.storage import Array


@dataclass(frozen=True)
class Network:
    """Affine layers with tanh between them. The first row of a layer is its bias."""

    layers: list[Array]

    def __call__(self, features: Array) -> Array:
        first, *rest = self.layers
        signal = features.dot(first)  # feature 0 is the constant 1
        for layer in rest:
            signal = np.tanh(signal).dot(layer[1:]) + layer[0]
        return np.asarray(signal)

    def arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}layer{n}": layer for n, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "Network":
        count = sum(name.startswith(f"{prefix}layer") for name in arrays)
        return cls([arrays[f"{prefix}layer{n}"] for n in range(count)])
