"""The parameters of a cosmology, and CAMB's names for them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.cosmology.radiation import Neutrinos, neutrino_matter
from cobaya_djs.storage import Array

# Planck 2018's best fit: Table 1 of Stephens, Vannah & Gleiser 2020.
BEST_FIT = {
    "H0": 67.32,
    "ombh2": 0.022383,
    "omch2": 0.12011,
    "tau": 0.0543,
    "As": 1e-10 * math.exp(3.0448),
    "ns": 0.96605,
    "mnu": 0.06,
    "w": -1.0,
    "wa": 0.0,
}
ANGLES = ("H0", "thetastar", "cosmomc_theta")  # any one of them sets the size of the universe
# CAMB's names for the fields of `Neutrinos`, with their defaults.
NEUTRINOS = dict(zip(("mnu", "nnu", "num_massive_neutrinos"), Neutrinos(), strict=True))
_STANDARD = Neutrinos()
_MNU, _NNU, _MASSIVE = NEUTRINOS.items()


class Contents(NamedTuple):
    """What a universe holds. With H0, it fixes the background.

    For many universes at once, the numbers are columns and `dark_energy` has a row for each.
    """

    ombh2: Any
    omch2: Any
    dark_energy: Array  # the coefficients of w(a) in its family
    omk: Any = 0.0
    neutrinos: Neutrinos = _STANDARD

    @classmethod
    def from_camb(cls, point: Mapping[str, Any], family: Family) -> "Contents":
        neutrinos = Neutrinos(point.get(*_MNU), point.get(*_NNU), point.get(*_MASSIVE))
        coefficients = family.coefficients(point)
        return cls(point["ombh2"], point["omch2"], coefficients, point.get("omk", 0.0), neutrinos)

    @classmethod
    def with_matter(
        cls, omega_m: Any, dark_energy: Array, omk: Any = 0.0, neutrinos: Neutrinos = _STANDARD
    ) -> "Contents":
        """From Omega_m h^2, for distances alone. They cannot tell baryons from dark matter."""
        return cls(0.0, omega_m - neutrino_matter(neutrinos), dark_energy, omk, neutrinos)
