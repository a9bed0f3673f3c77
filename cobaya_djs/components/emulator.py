"""The emulator as a Cobaya theory, a drop-in for `camb`."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from cobaya.theories.camb import CAMB
from cobaya.theory import Theory

from cobaya_djs.components.base import Component
from cobaya_djs.cosmology.acoustics import Acoustics
from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.cosmology.boltzmann import H0_RANGE, PARAMETERS, RENAMES, SPECTRA
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.cosmology.radiation import T_CMB
from cobaya_djs.emulator import inputs
from cobaya_djs.emulator.prediction import Prediction, Spectra
from cobaya_djs.emulator.surrogate import Need, Surrogate
from cobaya_djs.errors import Excluded, InputError, OutsideDomain
from cobaya_djs.storage import Array

_OF_THE_BACKGROUND = ("H0", "omegam", "omega_de", "omegal", *Acoustics._fields)
_PER_MUK2 = {"muK2": 1, "FIRASmuK2": 1, "K2": 1e-12, "FIRASK2": 1e-12, "1": 1e-12 / T_CMB**2}
_PER_KM_S_MPC = {"km/s/Mpc": 1, "1/Mpc": 1 / C_KM_S}


class Emulator(Component, Theory):
    r"""
    The CAMB \cite{Lewis:1999bs,Howlett:2012mh} emulator of cobaya-djs, for models with a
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
        self._renames = {**RENAMES, **(self.renames or {})}
        self._given = dict(self.extra_args or {})
        if self._given.pop("use_tabulated_w", False) is not ("wde_a_array" in self._given):
            raise InputError(
                "A table of w(a) needs both `use_tabulated_w: true` and `wde_a_array`."
            )
        table, H0_range = (
            self._given.pop("wde_a_array", None),
            self._given.pop("theta_H0_range", H0_RANGE),
        )
        self.surrogate = Surrogate(self.weights, table, H0_range)
        self._description = self.surrogate.description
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
        return self.surrogate.model.fingerprint

    def get_can_support_params(self) -> list[str]:
        # All that camb takes, so that nothing else in the run can absorb one of them unnoticed.
        aliases = [alias for alias, name in self._renames.items() if name in PARAMETERS]
        return [*super().get_can_support_params(), *PARAMETERS, *aliases]

    def get_can_provide_params(self) -> list[str]:
        return [*_OF_THE_BACKGROUND, *(n for n in self._description.outputs if n not in SPECTRA)]

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        spectra = [name for name in self._description.outputs if name in SPECTRA]
        reach = self._description.multipoles.lmax
        for name, lmax in (requirements.pop("Cl", None) or {}).items():
            if name.lower() not in spectra or lmax > reach:
                with self.reporting():
                    raise InputError(
                        f"A likelihood needs {name.upper()} to l = {lmax}. The emulator has "
                        f"{', '.join(spectra).upper()} to l = {reach}. Lower that `lmax`, or "
                        "use `camb:`."
                    )
            self._spectra.add(name.lower())
        self._wanted.update(requirements)

    def connect(self, model: Any) -> None:
        self._need = (
            Need.DISTANCES if self._wanted.isdisjoint(Acoustics._fields) else Need.ACOUSTICS
        )
        if self._spectra or "sigma8" in self._wanted:
            self._need = Need.SPECTRA
        if lacking := sorted(set(self.output_params).difference(self.get_can_provide_params())):
            raise InputError(
                f"The emulator does not derive {', '.join(lacking)}. Remove that, or use `camb:`."
            )
        # `check_run` has seen to it that something else uses `w0`, if the run has it. And a theory
        # that hands over a table of w(a) may have used CAMB's own parameters of w(a) to make it.
        maker = self.provider.requirement_providers.get("wde_w_array")
        others = {"w0", *set(CPL.defaults).intersection(maker.input_params if maker else ())}
        names = [
            name for name in (*self.input_params, *self.input_params_extra) if name not in others
        ]
        constants, spectra = model.parameterization.constant_params(), self._need is Need.SPECTRA
        params = [(name, constants.get(name, inputs.VARIES)) for name in names]
        given = inputs.renamed([*params, *self._given.items()], self._renames)
        inputs.check(given, self._description, self.surrogate.family, spectra, "`params`")
        free = inputs.free_inputs(self._description, spectra)
        self._fixed = {
            name: given[name]
            for name in free
            if given.get(name, inputs.VARIES) is not inputs.VARIES
        }
        self._varied = [
            (self._renames.get(name, name), name) for name in names if name not in constants
        ]

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: Any) -> bool:
        point = self._fixed.copy()
        for name, alias in self._varied:
            point[name] = values[alias]
        try:
            solution = self.surrogate.solve(point, self._need, self._count_camb_call)
        except Excluded:
            return False
        except InputError:
            with self.reporting():
                raise
        state["solution"], derived = solution, solution.derived
        derived["omegal"] = derived["omega_de"]
        if isinstance(solution.spectra, Prediction):
            self.counts[solution.spectra.zone.bounds.name] += 1
            if "sigma8" in self._wanted:
                derived["sigma8"] = solution.spectra.sigma8
        state["derived"] = derived
        return True

    def _count_camb_call(self, reason: OutsideDomain) -> None:
        self.counts["CAMB"] += 1
        if self.counts["CAMB"] in (1, 10, 100) or self.counts["CAMB"] % 1000 == 0:
            self.log.warning("CAMB call %d, outside the domain: %s.", self.counts["CAMB"], reason)

    def close(self, *_: Any) -> None:
        calls = self.counts["CAMB"]
        zones = ", ".join(
            f"{n} in the {zone} zone" for zone, n in self.counts.items() if zone != "CAMB"
        )
        self.log.info("Emulated points: %s. CAMB calls outside the domain: %d.", zones or 0, calls)

    def _current_spectra(self) -> dict[str, Array]:
        source = self.current_state["solution"].spectra
        spectra = dict(zip(SPECTRA, source.cmb(), strict=False))
        if "pp" in self._spectra:
            spectra["pp"] = source.potential()
        return spectra

    def projector(self, linear: Callable[[Spectra], Array]) -> Callable[[], Array]:
        """A linear function of the current spectra, which skips their multipoles if it can."""
        core = self.surrogate.model.zones[0]
        quick = core.projector(linear)

        def project() -> Array:
            source = self.current_state["solution"].spectra
            if isinstance(source, Prediction) and source.zone is core:
                return quick(source)
            return linear(self._current_spectra())

        return project

    def get_Cl(self, ell_factor: bool = False, units: str = "FIRASmuK2") -> dict[str, Array]:
        """Lensed spectra from l = 0, in the conventions of Cobaya's `camb`."""
        spectra, ell = self._current_spectra(), self._description.multipoles.ell
        if _PER_MUK2[units] != 1 or not ell_factor:
            for name, values in spectra.items():
                values *= 1 if name == "pp" else _PER_MUK2[units]
                if not ell_factor:
                    values[1:] *= (
                        2 * np.pi / (ell[1:] * (ell[1:] + 1.0)) ** (2 if name == "pp" else 1)
                    )
        return {**spectra, "et": spectra["te"], "ell": ell}

    def get_comoving_radial_distance(self, z: Any) -> Array:
        return np.asarray(self.current_state["solution"].expansion.comoving_radial_distance(z))

    def get_angular_diameter_distance(self, z: Any) -> Array:
        return np.asarray(
            self.current_state["solution"].expansion.transverse_distance(z) / np.add(z, 1)
        )

    def get_Hubble(self, z: Any, units: str = "km/s/Mpc") -> Array:
        return np.asarray(self.current_state["solution"].expansion.hubble(z) * _PER_KM_S_MPC[units])
