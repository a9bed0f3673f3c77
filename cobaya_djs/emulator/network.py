"""A small neural network, for outputs that oscillate too much for a polynomial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobaya_djs.storage import Array


@dataclass(frozen=True)
class Network:
    """Affine layers with tanh between them. The first row of a layer is its bias."""

    layers: list[Array]

    def __call__(self, features: Array) -> Array:
        signal: Array = features.dot(self.layers[0])  # feature 0 is the constant 1
        for bias, matrix in self._hidden:
            signal = np.tanh(signal).dot(matrix)
            signal += bias
        return signal

    @cached_property
    def _hidden(self) -> list[tuple[Array, Array]]:
        return [(layer[0].astype(float), layer[1:].astype(float)) for layer in self.layers[1:]]

    def arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}layer{n}": layer for n, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "Network":
        count = sum(name.startswith(f"{prefix}layer") for name in arrays)
        return cls([arrays[f"{prefix}layer{n}"] for n in range(count)])
