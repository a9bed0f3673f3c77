"""The likelihood of distance data with smooth departures from the theory's w(z) integrated out."""

from typing import Any, ClassVar

import numpy as np
from cobaya.likelihoods.base_classes import BAO, SN

from cobaya_djs.components.checks import parameter_range
from cobaya_djs.components.distances import DistanceLikelihood
from cobaya_djs.components.free_form import FreeFormW, varied
from cobaya_djs.components.peers import has_cmb, kept_by_post, peers
from cobaya_djs.data.files import is_given, is_path
from cobaya_djs.data.supernovae import PUBLISHED
from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction.marginal import Departure, marginalise
from cobaya_djs.reconstruction.prior import GRID, Modes
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.storage import Array

_DISTANCES = {"angular_diameter_distance", "comoving_radial_distance", "Hubble"}


class LinearResponse(DistanceLikelihood):
    """Supernovae, BAO and H(z) under one free-form w(z), by the linear response of Saini 2003.

    With `free_form: false` it is the ordinary likelihood of those data. Cite the data too.
    """

    _installers: ClassVar[dict[str, Any]] = {"sn.union3": SN, "bao.desi_dr2": BAO}

    def set_up(self) -> None:
        if type(self.free_form) is not bool or self.keep_last_scattering not in (None, True, False):
            raise InputError("`free_form` and `keep_last_scattering` are true or false.")
        self._probes = Probes(*self._load())
        self.sets = self._probes.sets
        # H at the probes' redshifts comes first, then H on the grid of the kernels.
        self._z_hubble = np.append(self._probes.z_hubble, GRID.z if self.free_form else [])

    def get_requirements(self) -> dict[str, Any]:
        lengths = {"angular_diameter_distance": self._probes.z_distance, "Hubble": self._z_hubble}
        names = ["rdrag"] * self._probes.uses_rdrag + ["omegam", "H0"] * self.free_form
        return {name: {"z": z} for name, z in lengths.items() if len(z)} | dict.fromkeys(names)

    def connect(self, model: Any) -> None:
        if self._probes.supernovae is not None:
            _check_absolute_magnitude(model)
        if self.free_form:
            self._check_free_form(model)
            anchored = self.keep_last_scattering
            if anchored is None:
                anchored = has_cmb(model.info()["likelihood"] | kept_by_post(model))
            constant, linear = varied(model)
            modes = Modes(self.weights, self.modes, constant or bool(anchored), linear)
            self._departure = Departure(self._probes, modes, anchored)
        super().connect(model)
        # Looked up once: the provider's dispatch costs as much as the rest of a step.
        self._distance, self._hubble = (
            getattr(self.provider, f"get_{name}") if name in self.get_requirements() else np.asarray
            for name in ("angular_diameter_distance", "Hubble")
        )

    def _check_free_form(self, model: Any) -> None:
        if any(isinstance(theory, FreeFormW) for theory in model.theory.values()):
            raise InputError("FreeFormW samples dw already. Set `free_form: false`.")
        if any(parameter_range(model, "omk", 0) + parameter_range(model, "Omega_k", 0)):
            raise InputError(
                "The kernels are those of a flat universe. Remove the curvature `omk`."
            )
        blind = {
            name: other
            for name, other in peers(model).items()
            if other is not self
            and "CMB" not in other.type_list
            and _DISTANCES & set(map(str, other.get_requirements()))
        }
        if blind:
            options = {key: _option("", self, key) for key in ("supernovae", "bao", "hubble")}
            for name, other in blind.items():
                options = {
                    key: value or _option(name, other, key) for key, value in options.items()
                }
            lines = "".join(f"\n    {key}: {value}" for key, value in options.items() if value)
            raise InputError(
                f"{', '.join(blind)} would not see dw(z), and may count data twice. Remove it and "
                f"give all distance data to one likelihood:\n  cobaya_djs.LinearResponse:{lines}"
            )

    def _model(self) -> tuple[Array, Array | None]:
        """The prediction without dw, and its response to the modes."""
        probes, get = self._probes, self.provider.get_param
        hubble, split = self._hubble(self._z_hubble), len(probes.z_hubble)
        rdrag = get("rdrag") if probes.uses_rdrag else 1.0
        lengths = np.concatenate((self._distance(probes.z_distance), hubble[:split], (rdrag,)))
        if not self.free_form:
            return probes.predict(lengths), None
        omega_m = get("omegam") * (get("H0") / 100) ** 2
        return probes.predict(lengths), self._departure.kernel(lengths, hubble[split:], omega_m)

    def logp(self, **_: Any) -> float:
        prediction, kernel = self._model()
        misfit = self._probes.data - prediction
        chi2 = float(misfit.dot(misfit)) if kernel is None else marginalise(kernel, misfit)[0]
        return -(chi2 + self._probes.floor) / 2 if chi2 < np.inf else -np.inf

    def residuals(self) -> Array:
        """A vector whose squares sum to -2 ln L, less its log-determinant, at the current point."""
        prediction, kernel = self._model()
        misfit = self._probes.data - prediction
        if kernel is not None:
            mean = marginalise(kernel, misfit)[1]
            misfit = np.append(misfit - kernel @ mean, mean)
        return np.append(misfit, self._probes.floor**0.5)

    def mock(self, rng: np.random.Generator) -> None:
        """Replace the data by the current prediction, a dw from the prior, and noise."""
        prediction, kernel = self._model()
        if kernel is not None:
            prediction += kernel @ rng.standard_normal(kernel.shape[1])
        self._probes = self._probes.mock(prediction, rng)
        self._states.clear()

    def departure(self, z: Array) -> tuple[Array, Array]:
        """The mean and covariance of dw(z), given the data and the theory's current point."""
        prediction, kernel = self._model()
        if kernel is None:
            return np.zeros(len(z)), np.zeros((len(z), len(z)))
        basis = self._departure.basis(1 / (1 + z))
        precision = kernel.T @ kernel + np.eye(kernel.shape[1])
        mean = marginalise(kernel, self._probes.data - prediction)[1]
        return basis @ mean, basis @ np.linalg.solve(precision, basis.T)


def _option(name: str, other: Any, key: str) -> Any:
    """The value of our option `key` that stands for another likelihood's data."""
    sample = name.rpartition(".")[2]
    if key == "supernovae" and isinstance(other, SN):
        return sample if sample in PUBLISHED else "YOUR_TABLE"
    if key == "bao" and isinstance(other, BAO):
        return "desi_dr2" if "desi_dr2" in name else "YOUR_TABLE\n    bao_covariance: YOUR_MATRIX"
    source = getattr(other, key, None) if isinstance(other, DistanceLikelihood) else None
    return source if is_path(source) or not is_given(source) else "YOUR_TABLE"


def _check_absolute_magnitude(model: Any) -> None:
    """Refuse `Mb` unless a likelihood that asks for distances takes it."""
    if "Mb" not in model.parameterization.input_params():
        return
    for other in peers(model).values():
        needs = set(map(str, other.get_requirements()))
        if _DISTANCES & needs and "Mb" in {*needs, *(other.input_params or ())}:
            return
    raise InputError(
        "`Mb` reaches no supernova: LinearResponse marginalises their absolute magnitude. Remove "
        "`Mb` and its likelihood, or take the supernovae from Cobaya's own likelihood, as in "
        "`sn.pantheonplus: {use_abs_mag: true}`."
    )
