"""Sparse polynomials in many variables."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from cobaya_djs.storage import Array


@dataclass(frozen=True)
class Polynomial:
    """Outputs = monomials(transform @ features) @ coefficients; feature 0 is always 1."""

    transform: Array
    index: Array
    coefficients: Array

    def __call__(self, features: Array) -> Array:
        monomials = np.multiply.reduce(self.transform.dot(features).take(self.index))
        return np.asarray(monomials.dot(self.coefficients))

    def arrays(self, prefix: str) -> dict[str, Array]:
        parts = (self.transform, self.index.astype(np.uint8), self.coefficients)
        return {prefix + field.name: part for field, part in zip(fields(self), parts, strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "Polynomial":
        transform, index, coefficients = (arrays[prefix + field.name] for field in fields(cls))
        return cls(transform, index.astype(np.intp), coefficients.astype(float))
