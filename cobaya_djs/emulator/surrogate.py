"""The emulator without Cobaya: CAMB's parameters in, spectra out, and never past its domain."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_djs.cosmology.background import MINIMAL_MNU
from cobaya_djs.cosmology.dark_energy import CPL, CambTable, Family
from cobaya_djs.emulator import inputs
from cobaya_djs.emulator.universe import FEATURES, GRID, Expander, OutsideDomain, Universe
from cobaya_djs.emulator.weights import Prediction, Weights, shipped_weights
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

CAMB_H0_RANGE = (10.0, 100.0)  # CAMB's default `theta_H0_range`
_EARLY = FEATURES.index("early")
_TEST_Z = np.geomspace(1.02, 5, 40) - 1
_ROUGH = 3e-4  # in ln rho_de, which is 1e-4 in H(z)


class Surrogate:
    """Takes points as mappings in CAMB's names, with `wde_w_array` if `table_a` is given.

    >>> from cobaya_djs.cosmology.boltzmann import BEST_FIT
    >>> tt, te, ee = Surrogate().spectra({**BEST_FIT, "w": -0.9, "wa": -0.3})
    >>> int(tt.argmax())
    220
    """

    def __init__(
        self,
        weights: Weights | None = None,
        table_a: ArrayLike | None = None,
        H0_range: tuple[float, float] = CAMB_H0_RANGE,
    ) -> None:
        self.weights = weights or shipped_weights()
        self._box = self.weights.about["box"]
        self._H0_range = span = inputs.numbers("theta_H0_range", H0_range)
        if len(span) != 2 or not 0 < span[0] < span[1]:
            raise InputError("`theta_H0_range` needs two rising values, like [40, 100].")
        self._searched = max(span[0], self._box["H0"][0]), min(span[1], self._box["H0"][1])
        self._unresolved: Array | None = None
        family: Family = CPL()
        if table_a is not None:
            family = CambTable(inputs.numbers("wde_a_array", table_a))
            on_grid = GRID.operator(_TEST_Z) @ family.log_density(GRID.a)
            self._unresolved = on_grid - family.log_density(1 / (1 + _TEST_Z))
        self._expander = Expander(family, self.weights.recombination)

    def check(self, given: Mapping[str, Any], perturbations: bool, where: str) -> None:
        """Refuse inputs, in CAMB's own names, that the emulator would not act on as CAMB does."""
        for name, value in given.items():
            inputs.check_value(name, value, self.weights.about["settings"])
        inputs.check_names(given, self._unresolved is not None, perturbations, where)
        if given.get("wde_w_array", inputs.VARIES) is not inputs.VARIES:
            inputs.numbers("wde_w_array", given["wde_w_array"])

    def _check(self, **values: float) -> None:
        for name, value in values.items():
            low, high = self._box[name]
            if not low - 1e-12 <= value <= high + 1e-12:
                raise OutsideDomain(f"{name} = {value:.5g} is not in {low:g} to {high:g}")

    def _coefficients(self, point: Mapping[str, Any]) -> Array | None:
        if self._unresolved is None:
            w, wa = point.get("w", -1.0), point.get("wa", 0.0)
            return None if w + wa > 0 else np.array([1 + w, wa])  # CAMB refuses these too
        coefficients: Array = 1 + np.array(point["wde_w_array"], dtype=float)
        if coefficients.shape != self._unresolved.shape[1:]:
            raise InputError("`wde_w_array` needs one value for each of `wde_a_array`.")
        if not np.abs(self._unresolved.dot(coefficients)).max() < _ROUGH or coefficients[0] > 1:
            raise OutsideDomain("the table of w(a) is not smooth, or starts above 0")
        return coefficients

    def universe(self, point: Mapping[str, Any], acoustics: bool = True) -> Universe | None:
        """The expansion history, or None where CAMB would reject the point.

        Without `acoustics`, a point given by H0 needs no fit, and so has no domain.
        """
        coefficients = self._coefficients(point)
        if coefficients is None:
            return None
        ombh2, omch2, mnu = point["ombh2"], point["omch2"], point.get("mnu", MINIMAL_MNU)
        if ombh2 <= 0 or omch2 < 0 or mnu < 0:
            raise OutsideDomain("a density is negative, or there are no baryons")
        if "H0" in point:
            universe = self._expander.from_hubble(ombh2, omch2, mnu, coefficients, point["H0"])
            if universe is None or not acoustics:
                return universe
        self._check(ombh2=ombh2, omch2=omch2, mnu=mnu)
        if "H0" not in point:
            if self._searched[0] >= self._searched[1]:
                raise OutsideDomain("`theta_H0_range` is not in the trained range of H0")
            cosmomc = "cosmomc_theta" in point
            theta = point["cosmomc_theta" if cosmomc else "thetastar"]
            found = self._expander.from_angle(
                ombh2, omch2, mnu, coefficients, theta, cosmomc, self._searched
            )
            if not isinstance(found, Universe):
                if found in self._H0_range:
                    return None
                raise OutsideDomain(f"H0 is beyond {found:g}")
            universe = found
        assert universe is not None
        self._expander.add_acoustics(universe)
        return universe

    def predict(self, universe: Universe, point: Mapping[str, Any]) -> Prediction:
        tau, As, ns = point["tau"], point["As"], point["ns"]
        self._check(tau=tau, ns=ns, H0=universe.H0, logA=math.log(max(1e10 * As, 1e-300)))
        if self._unresolved is None:
            self._check(w=point.get("w", -1.0), wa=point.get("wa", 0.0))
        features = self._expander.features(universe, tau, As, ns)
        for zone in self.weights.zones:
            low, high = zone.theta
            if not (low <= universe.thetastar <= high and abs(features[_EARLY]) <= zone.early):
                continue
            # The box bounds w0 and wa. A table is bounded by the growth that it gives.
            if self._unresolved is None or np.abs(zone.growth_limits.dot(features)).max() <= 1:
                return Prediction(zone, features)
        raise OutsideDomain("the growth history is unlike those that were trained")

    def spectra(self, point: Mapping[str, Any]) -> Array:
        """Lensed D_l of TT, TE and EE in muK^2. Raises `OutsideDomain` if there are none."""
        point = inputs.renamed(point.items(), inputs.RENAMES)
        self.check(point, True, "the point")
        universe = self.universe(point)
        if universe is None:
            raise OutsideDomain("CAMB rejects this point too")
        return self.predict(universe, point).cmb()


@cache
def shipped_surrogate() -> Surrogate:
    """The w0-wa emulator with the shipped weights, built once."""
    return Surrogate()
