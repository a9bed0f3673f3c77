"""From CAMB's parameters to the expansion, the acoustic scale and the emulator's features."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobaya_djs.cosmology.background import HUBBLE_DISTANCE, PHOTONS, Background, Grid
from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.cosmology.growth import MOMENTS, Z_START, Growth
from cobaya_djs.storage import Array

GRID = Grid([0, 0.3, 0.8, 1.7, 4, 15, 100, Z_START, np.inf], [12, 12, 12, 12, 12, 10, 12, 12])
FEATURES = (
    *("one", "ln_ombh2", "ln_omch2", "ln_theta", "tau", "ln_As", "ns", "mnu", "ln_h"),
    *("early", "middle", "ln_tau", "reionisation", "ln_g"),
    *(f"moment{order}" for order in range(MOMENTS)),
)

_U_START = (1 + Z_START) ** -0.5
# CAMB starts its sound horizon at a = 1e-9, and that of `cosmomc_theta` at 1e-8.
_UNCOUNTED = 1e-9 / (2 * math.sqrt(3 * 1.69 * PHOTONS))
_EARLY = GRID.z > Z_START
_EARLY_A, _EARLY_WEIGHTS = GRID.a[_EARLY], GRID.weights[_EARLY]
_FIRST_EARLY = int(np.argmax(_EARLY))
_MIDDLE = int(np.argmin(np.abs(GRID.z - 50)))

# (1, ln ombh2, ln stretch, its logarithmic slope) at Z_START -> (z_star, z_drag)
Recombination = Callable[[Array], Array]


class OutsideDomain(Exception):
    """The emulator was not trained at this point. The message says on which side it lies."""


@dataclass(slots=True)
class Universe:
    """One expansion history. `stretch` and `dark` (a^3 rho_de) are on `GRID`."""

    ombh2: float
    omch2: float
    mnu: float
    coefficients: Array
    omega_m: float
    omega_de: float
    H0: float
    stretch: Array
    dark: Array
    zstar: float = math.nan
    zdrag: float = math.nan
    rstar: float = math.nan
    rdrag: float = math.nan
    thetastar: float = math.nan  # 100 theta_*, as CAMB reports it


class Expander:
    """Builds a `Universe` for one family of w(a), from H0 or from an acoustic angle."""

    def __init__(self, family: Family, recombination: Recombination) -> None:
        self._background = Background(GRID, family)
        self._growth = Growth(family)
        self._recombination = recombination
        # Distance to Z_START, the stretch and its slope there, and the sound horizon before.
        self._rows = np.vstack([*(GRID.operator(Z_START, d) for d in (-1, 0, 1)), 0 * GRID.a])
        self._known: tuple[tuple[float, ...], list[float]] = ((), [])

    def _load(self, baryons: float) -> None:
        """Set the sound horizon's row for the baryon-to-photon ratio R = `baryons` * a."""
        self._rows[3, _FIRST_EARLY:] = _EARLY_WEIGHTS / np.sqrt(3 + 3 * baryons * _EARLY_A)

    def _epochs(self, ombh2: float, stretch: float, slope: float) -> list[float]:
        """z_star and z_drag, which late dark energy leaves as they are."""
        # Rounded, so that the last answer is reused without depending on what came before.
        key = (ombh2, stretch // 1e-8, slope // 1e-5)
        if key != self._known[0]:
            stretch, slope = key[1] * 1e-8, key[2] * 1e-5
            state = [1, math.log(ombh2), math.log(stretch), slope * _U_START / stretch]
            self._known = key, self._recombination(np.array(state)).tolist()
        return self._known[1]

    @staticmethod
    def _horizons(
        sums: list[float], baryons: float, z: float, cosmomc: bool = False
    ) -> tuple[float, float]:
        """The sound horizon and the distance at a z near Z_START, in units of 2c/100."""
        distance, stretch, slope, sound = sums
        step = (1 + z) ** -0.5 - _U_START
        elapsed = step * (stretch + slope * step / 2)
        speed = (3 + 3 * baryons * (_U_START + step / 2) ** 2) ** -0.5
        return sound + speed * elapsed - _UNCOUNTED * (10 if cosmomc else 1), distance - elapsed

    def from_hubble(
        self, ombh2: float, omch2: float, mnu: float, coefficients: Array, H0: float
    ) -> Universe | None:
        """None if the universe would not have expanded all the way."""
        relics, today, massive = self._background.relics(mnu)
        omega_de = (H0 / 100) ** 2 - ombh2 - omch2 - today
        dark = omega_de * self._background.dark_energy(coefficients)
        density = dark + (relics + (ombh2 + omch2))
        if omega_de < 0 and density.min() <= 0:
            return None
        omega_m = ombh2 + omch2 + massive
        return Universe(ombh2, omch2, mnu, coefficients, omega_m, omega_de, H0, density**-0.5, dark)

    def from_angle(
        self,
        ombh2: float,
        omch2: float,
        mnu: float,
        coefficients: Array,
        theta: float,
        cosmomc: bool,
        H0_range: tuple[float, float],
    ) -> Universe | float:
        """Newton's method in ln omega_de. Gives the end of `H0_range` that the root is beyond."""
        relics, today, massive = self._background.relics(mnu)
        omega_m, others = ombh2 + omch2 + massive, ombh2 + omch2 + today
        matter, shape = relics + (ombh2 + omch2), self._background.dark_energy(coefficients)
        baryons = 3e4 * ombh2 if cosmomc else 0.75 * ombh2 / PHOTONS
        self._load(baryons)
        low, high = ((H0 / 100) ** 2 - others for H0 in H0_range)
        omega_de = min(max(0.31, low), high)
        for _ in range(20):
            dark = omega_de * shape
            density = matter + dark
            stretch = density**-0.5
            sums = self._rows.dot(stretch).tolist()
            z = _hu_sugiyama(ombh2, omega_m) if cosmomc else self._epochs(ombh2, *sums[1:3])[0]
            sound, distance = self._horizons(sums, baryons, z, cosmomc)
            miss = math.log(theta * distance / sound)
            if abs(miss) < 2e-8:
                H0 = 100 * math.sqrt(omega_de + others)
                return Universe(
                    ombh2, omch2, mnu, coefficients, omega_m, omega_de, H0, stretch, dark
                )
            if omega_de == (high if miss > 0 else low):
                return H0_range[miss > 0]
            change = self._rows.dot(stretch * dark / density).tolist()
            response = max((change[0] / distance - change[3] / sound) / 2, abs(miss) / 2)
            omega_de = min(max(omega_de * math.exp(miss / response), low), high)
        raise OutsideDomain("no H0 was found for this acoustic angle")

    def add_acoustics(self, universe: Universe) -> None:
        """Fill in the redshifts, sound horizons and angle of last scattering and drag."""
        baryons = 0.75 * universe.ombh2 / PHOTONS
        self._load(baryons)
        sums = self._rows.dot(universe.stretch).tolist()
        universe.zstar, universe.zdrag = self._epochs(universe.ombh2, *sums[1:3])
        sound, distance = self._horizons(sums, baryons, universe.zstar)
        universe.thetastar = 100 * sound / distance
        universe.rstar = 2 * HUBBLE_DISTANCE * sound
        universe.rdrag = 2 * HUBBLE_DISTANCE * self._horizons(sums, baryons, universe.zdrag)[0]

    def features(self, universe: Universe, tau: float, As: float, ns: float) -> Array:
        """The vector named by `FEATURES`. Dark energy enters through growth, not w0 and wa."""
        dark, matter = universe.dark, universe.omega_m
        early, middle = float(dark[_FIRST_EARLY]), float(dark[_MIDDLE])
        growth = self._growth.features(universe.omega_de / matter, universe.coefficients)
        logs = map(math.log, (universe.ombh2, universe.omch2, universe.thetastar))
        # The low-l polarisation peaks near the angle of the horizon at reionisation.
        epoch = (1.5 + 26.5 * tau * math.sqrt(matter) / universe.ombh2) ** (-1 / 3) - _U_START
        horizon = epoch * universe.thetastar / (universe.rstar * math.sqrt(matter))
        return np.array(
            [
                *(1, *logs, tau, math.log(1e10 * As), ns, universe.mnu),
                *(
                    math.log(universe.H0 / 100),
                    early / (early + matter),
                    middle / (middle + matter),
                ),
                *(math.log(tau), math.log(horizon), *growth.tolist()),
            ]
        )


def _hu_sugiyama(ombh2: float, omega_m: float) -> float:
    """The fit for z_star (Hu & Sugiyama 1996) that defines `cosmomc_theta`."""
    g1 = 0.0783 * ombh2**-0.238 / (1 + 39.5 * ombh2**0.763)
    g2 = 0.560 / (1 + 21.1 * ombh2**1.81)
    return float(1048 * (1 + 0.00124 * ombh2**-0.738) * (1 + g1 * omega_m**g2))
