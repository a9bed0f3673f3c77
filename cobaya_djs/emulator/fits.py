"""Small fits to CAMB that any emulator file shares: recombination, and the growth of sigma8."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cobaya_djs.cosmology.background import Background
from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.errors import OutsideDomain
from cobaya_djs.storage import Array, PathLike, load_arrays, save_arrays

RECOMBINATION = Path(__file__).with_name("recombination.npz")
CLUSTERING = Path(__file__).with_name("clustering.npz")
CLUSTERING_Z_MAX = 6.0


@dataclass(frozen=True)
class Fit:
    """A polynomial in named `variables`. One with `limits` guards itself."""

    polynomial: Polynomial
    variables: Sequence[str]
    limits: Mapping[str, Sequence[float]] | None = None

    def __call__(self, state: Mapping[str, float]) -> list[float]:
        for name, (low, high) in (self.limits or {}).items():
            if not low <= state[name] <= high:
                raise OutsideDomain("recombination is unlike any that was trained")
        vector = np.array([state[name] for name in self.variables])
        outputs: list[float] = self.polynomial(vector).tolist()
        return outputs

    def save(self, path: PathLike, **about: Any) -> None:
        arrays = self.polynomial.arrays("")
        save_arrays(path, "fit", arrays, variables=self.variables, limits=self.limits, **about)


@cache
def load_fit(path: PathLike) -> Fit:
    """`RECOMBINATION` gives z_star, z_drag and the damping scale 1000 ln(k_D Mpc), over any N_eff
    and the densities that runs without the CMB try.

    `CLUSTERING` gives the logarithms of CAMB's sigma8(z) / sigma8(0) and f sigma8(z) / sigma8(z),
    each over what the growth equation gives. That leaves out radiation and massive neutrinos.
    """
    arrays, header = load_arrays(path, "fit")
    return Fit(Polynomial.from_arrays(arrays, ""), header["variables"], header["limits"])


def clustering_state(background: Background, z: Array, rate: Array) -> Array:
    """The variables of `CLUSTERING`, with a column for each redshift and its growth rate."""
    contents = background.contents
    cold, neutrinos = contents.ombh2 + contents.omch2, contents.neutrinos
    massive = 1 - cold / background.omega_m
    # The neutrinos' free-streaming scale goes as the mass of one, and sigma8's as 1 / h.
    streaming = neutrinos.mnu / neutrinos.massive / background.H0 if massive else 0.0
    state = np.empty((8, len(z)))
    state[:5].T[:] = 1, massive, massive * streaming, neutrinos.early_density / cold, background.H0
    state[5], state[6], state[7] = np.log1p(z), z, rate
    return state
