"""z_star and z_drag: the only part of the background that is fitted to CAMB."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.errors import OutsideDomain
from cobaya_djs.storage import load_arrays

WIDE = Path(__file__).with_name("recombination.npz")


@dataclass(frozen=True)
class FittedRecombination:
    """A polynomial in these `variables` of the state at last scattering.

    An emulator file has its own, inside its box. One with `limits` guards itself.
    """

    polynomial: Polynomial
    variables: Sequence[str]
    limits: Mapping[str, Sequence[float]] | None = None

    def __call__(self, state: Mapping[str, float]) -> Sequence[float]:
        for name, (low, high) in (self.limits or {}).items():
            if not low <= state[name] <= high:
                raise OutsideDomain("recombination is unlike any that was trained")
        vector = np.array([state[name] for name in self.variables])
        redshifts: list[float] = self.polynomial(vector).tolist()
        return redshifts


@cache
def wide_recombination() -> FittedRecombination:
    """The fit for runs that need no spectra, over any N_eff and densities that such runs try."""
    arrays, header = load_arrays(WIDE, "recombination")
    polynomial = Polynomial.from_arrays(arrays, "")
    return FittedRecombination(polynomial, header["variables"], header["limits"])
