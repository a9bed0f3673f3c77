"""What a run asks of its theory, and CAMB's answer to that at one point."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from cobaya_djs.emulator.derived import NEEDS
from cobaya_djs.emulator.surrogate import Need
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

# Functions of redshift, by Cobaya's names. `Hubble` is in km/s/Mpc, and distances are in Mpc.
EXPANSION = ("Hubble", "angular_diameter_distance", "comoving_radial_distance")
GROWTH = ("sigma8_z", "fsigma8")
CMB = ("tt", "te", "ee", "bb")


@dataclass
class Outputs:
    """If `lmax` is above 0, there are TT, TE, EE and the potential, and BB if `bb`."""

    lmax: int = 0
    bb: bool = False
    derived: list[str] = field(default_factory=list)
    redshifts: dict[str, list[float]] = field(default_factory=dict)

    @property
    def cmb(self) -> tuple[str, ...]:
        return CMB[: 3 + self.bb] if self.lmax else ()

    def beyond(self, other: "Outputs") -> list[str]:
        """In words, those that the other lacks."""
        more = [name for name in self.derived if name not in other.derived]
        more += [f"multipoles to {self.lmax}"] * (self.lmax > other.lmax)
        more += ["BB"] * (self.bb > other.bb)
        for name, z in self.redshifts.items():
            more += [f"the redshifts of {name}"] * (not {*z} <= {*other.redshifts.get(name, ())})
        return more

    @property
    def need(self) -> Need:
        if self.lmax or any(name in GROWTH for name in self.redshifts):
            return Need.SPECTRA
        return max((NEEDS.get(name, Need.ACOUSTICS) for name in self.derived), default=Need(0))


class Answer(Protocol):
    def spectra(self) -> dict[str, Array]:
        """From l = 0: lensed D_l in muK^2, and [L(L+1)]^2 C_L / 2 pi as `pp`."""

    def derived(self, name: str) -> float: ...

    def along(self, name: str, z: ArrayLike) -> Array:
        """One of `EXPANSION` or `GROWTH`."""


@dataclass(frozen=True)
class Computed:
    """CAMB's answer, as arrays under the names of the `outputs`."""

    outputs: Outputs
    arrays: Mapping[str, Array]

    def at(self, point: object) -> "Computed":
        """This answer, as a source of answers."""
        return self

    def spectra(self) -> dict[str, Array]:
        return {name: self.arrays[name] for name in (*CMB, "pp")}

    def derived(self, name: str) -> float:
        return float(self.arrays[name])

    def along(self, name: str, z: ArrayLike) -> Array:
        asked = self.outputs.redshifts.get(name, [])
        if not np.isclose(np.reshape(z, (-1, 1)), asked).any(axis=1).all():
            raise InputError(f"CAMB gives `{name}` only at the redshifts that were required.")
        return np.asarray(np.interp(np.atleast_1d(z), asked, self.arrays[name]))
