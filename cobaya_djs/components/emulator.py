"""The emulator as a Cobaya theory, a drop-in for `camb`."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB
from cobaya.theory import Theory

from cobaya_djs.components.base import Component
from cobaya_djs.cosmology.background import C_KM_S, T_CMB
from cobaya_djs.cosmology.boltzmann import LMAX, SPECTRA, camb_failures, camb_results, camb_spectra
from cobaya_djs.emulator import inputs
from cobaya_djs.emulator.surrogate import CAMB_H0_RANGE, Surrogate
from cobaya_djs.emulator.universe import GRID, OutsideDomain
from cobaya_djs.emulator.weights import ELL, Prediction, Spectra, read_weights, shipped_weights
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

_ACOUSTIC = ("rdrag", "thetastar", "zstar", "rstar", "zdrag")
_DERIVED = ("H0", "omegam", "omega_de", "sigma8", *_ACOUSTIC)
_OPTIONS = ("theta_H0_range", "use_tabulated_w", "wde_a_array")
_PER_MUK2 = {"muK2": 1, "FIRASmuK2": 1, "K2": 1e-12, "FIRASK2": 1e-12, "1": 1e-12 / T_CMB**2}
_ELL_FACTOR = np.maximum(ELL * (ELL + 1.0), 1)


@lru_cache(maxsize=512)
def _rows(comoving: bool, redshifts: bytes) -> Array:
    return (GRID.comoving_distance if comoving else GRID.hubble_distance)(np.frombuffer(redshifts))


class Emulator(Component, Theory):
    r"""
    The CAMB \cite{Lewis:1999bs,Howlett:2012mh} emulator of cobaya-djs, for flat models with a
    smooth dark energy (PPF) \cite{Fang:2008sn}. Points outside its domain go to CAMB itself.
    """

    extra_args: dict[str, Any] | None
    weights: str | None
    path: str | None
    renames: dict[str, str]

    def set_up(self) -> None:
        self._refuse_other_camb()
        if not isinstance(self.weights, str | os.PathLike | None):
            raise InputError(f"`weights` is the path of an emulator file, not {self.weights!r}.")
        if not isinstance(self.extra_args, Mapping | None):
            raise InputError("`extra_args` takes names and values, like {dark_energy_model: ppf}.")
        weights = read_weights(self.weights) if self.weights else shipped_weights()
        self._renames = {**inputs.RENAMES, **(self.renames or {})}
        self._given = dict(self.extra_args or {})
        self._options = {name: self._given.pop(name) for name in _OPTIONS if name in self._given}
        if self._options.get("use_tabulated_w", False) is not ("wde_a_array" in self._options):
            raise InputError(
                "A table of w(a) needs both `use_tabulated_w: true` and `wde_a_array`."
            )
        H0_range = self._options.get("theta_H0_range", CAMB_H0_RANGE)
        self.surrogate = Surrogate(weights, self._options.get("wde_a_array"), H0_range)
        self.counts: Counter[str] = Counter()
        self._spectra: set[str] = set()
        self._wanted: set[str] = set()

    def _refuse_other_camb(self) -> None:
        if str(self.path).lower() == "global":
            return
        if self.path is not None:
            raise InputError("The emulator cannot stand in for a CAMB of your own. Use `camb:`.")
        if (
            self.packages_path
            and Path(folder := CAMB.get_path(self.packages_path), "camb").is_dir()
        ):
            raise InputError(
                f"`camb:` would load the CAMB in {folder}, which may be modified. If it is, use "
                "`camb:`. If it is not, give the emulator the option `path: global`."
            )

    def fingerprint(self) -> str:
        return self.surrogate.weights.fingerprint

    def get_can_support_params(self) -> list[str]:
        # All that camb takes, so that nothing else in the run can absorb one of them unnoticed.
        names = {*inputs.INPUTS, *inputs.UNTRAINED}
        aliases = [alias for alias, name in self._renames.items() if name in names]
        return [*super().get_can_support_params(), *names, *aliases]

    def get_can_provide_params(self) -> list[str]:
        return [*_DERIVED, "omegal"]

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        for name, lmax in (requirements.pop("Cl", None) or {}).items():
            if name.lower() not in SPECTRA or lmax > LMAX:
                with self.reporting():
                    raise InputError(
                        f"A likelihood needs {name.upper()} to l = {lmax}. The emulator has TT, "
                        f"TE, EE and PP to l = {LMAX}. Lower that `lmax`, or use `camb:`."
                    )
            self._spectra.add(name.lower())
        self._wanted.update(requirements)

    def connect(self, model: Any) -> None:
        self._perturbations = bool(self._spectra) or "sigma8" in self._wanted
        self._acoustics = self._perturbations or not self._wanted.isdisjoint(_ACOUSTIC)
        if lacking := sorted(set(self.output_params).difference(self.get_can_provide_params())):
            raise InputError(
                f"The emulator does not derive {', '.join(lacking)}. Remove that, or use `camb:`."
            )
        # `w0` is here only if something else uses it: `check_run` has seen to that.
        names = [name for name in (*self.input_params, *self.input_params_extra) if name != "w0"]
        self._renamed = {name: self._renames[name] for name in names if name in self._renames}
        constants = model.parameterization.constant_params()
        params = [(name, constants.get(name, inputs.VARIES)) for name in names]
        given = inputs.renamed([*params, *self._given.items()], self._renames)
        self.surrogate.check(given, self._perturbations, "`params`")
        fixed = inputs.renamed(self._given.items(), self._renames)
        self._fixed = {name: fixed[name] for name in inputs.INPUTS if name in fixed} | self._options

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **point: Any) -> bool:
        point.update(self._fixed)
        for alias, name in self._renamed.items():
            point[name] = point.pop(alias)
        try:
            return self._emulate(state, point)
        except OutsideDomain as reason:
            return self._call_camb(state, point, reason)
        except InputError:
            with self.reporting():
                raise

    def _emulate(self, state: dict[str, Any], point: dict[str, Any]) -> bool:
        universe = self.surrogate.universe(point, self._acoustics)
        if universe is None:
            return False
        h2 = (universe.H0 / 100) ** 2
        derived = {name: getattr(universe, name) for name in _ACOUSTIC}
        derived.update(H0=universe.H0, omegam=universe.omega_m / h2)
        derived["omega_de"] = derived["omegal"] = universe.omega_de / h2
        if self._perturbations:
            prediction = state["prediction"] = self.surrogate.predict(universe, point)
            self.counts[prediction.zone.name] += 1
            if "sigma8" in self._wanted:
                derived["sigma8"] = prediction.sigma8
        state["stretch"], state["derived"] = universe.stretch, derived
        return True

    def _call_camb(self, state: dict[str, Any], point: dict[str, Any], reason: Exception) -> bool:
        self.counts["CAMB"] += 1
        if self.counts["CAMB"] in (1, 10, 100) or self.counts["CAMB"] % 1000 == 0:
            self.log.warning("CAMB call %d, outside the domain: %s.", self.counts["CAMB"], reason)
        point.pop("w0", None)
        try:
            results = state["camb"] = camb_results(point, self._perturbations)
        except camb_failures():
            return False
        derived = results.get_derived_params()
        derived.update(H0=results.Params.H0, omegam=results.Params.omegam)
        derived["omega_de"] = derived["omegal"] = results.omega_de
        if self._perturbations:
            state["spectra"], derived["sigma8"] = camb_spectra(results), results.get_sigma8_0()
        state["derived"] = {name: derived[name] for name in self._wanted.intersection(derived)}
        return bool(np.isfinite(np.sum(state.get("spectra", 0)) + sum(state["derived"].values())))

    def close(self, *_: Any) -> None:
        calls = self.counts["CAMB"]
        zones = ", ".join(
            f"{n} in the {zone} zone" for zone, n in self.counts.items() if zone != "CAMB"
        )
        self.log.info("Emulated points: %s. CAMB calls outside the domain: %d.", zones or 0, calls)

    def _current_spectra(self) -> dict[str, Array]:
        state = self.current_state
        if "spectra" in state:
            return dict(zip(SPECTRA, state["spectra"].copy(), strict=True))
        spectra = dict(zip(SPECTRA, state["prediction"].cmb(), strict=False))
        if "pp" in self._spectra:
            spectra["pp"] = state["prediction"].potential()
        return spectra

    def projector(self, linear: Callable[[Spectra], Array]) -> Callable[[], Array]:
        """A linear function of the current spectra, which skips their multipoles if it can."""
        quick = self.surrogate.weights.projector(linear)

        def project() -> Array:
            prediction: Prediction | None = self._current_state.get("prediction")
            if prediction and not prediction.zone.stretched:
                return quick(prediction)
            return linear(self._current_spectra())

        return project

    def get_Cl(self, ell_factor: bool = False, units: str = "FIRASmuK2") -> dict[str, Array]:
        """Lensed spectra from l = 0, in the conventions of Cobaya's `camb`."""
        spectra = self._current_spectra()
        if _PER_MUK2[units] != 1 or not ell_factor:
            for name, values in spectra.items():
                values *= 1 if name == "pp" else _PER_MUK2[units]
                if not ell_factor:
                    values *= 2 * np.pi / _ELL_FACTOR ** (2 if name == "pp" else 1)
        return {**spectra, "et": spectra["te"], "ell": ELL}

    def _distance(self, z: Any, comoving: bool) -> Array:
        redshifts, state = np.asarray(z, dtype=float), self.current_state
        if "camb" not in state:
            return np.asarray(_rows(comoving, redshifts.tobytes()).dot(state["stretch"]))
        if comoving:
            return np.asarray(state["camb"].comoving_radial_distance(redshifts.ravel()))
        return np.asarray(1 / state["camb"].h_of_z(redshifts.ravel()))

    def get_comoving_radial_distance(self, z: Any) -> Array:
        return self._distance(z, comoving=True)

    def get_angular_diameter_distance(self, z: Any) -> Array:
        return np.asarray(self._distance(z, comoving=True) / np.add(z, 1))

    def get_Hubble(self, z: Any, units: str = "km/s/Mpc") -> Array:
        return {"km/s/Mpc": C_KM_S, "1/Mpc": 1.0}[units] / self._distance(z, comoving=False)
