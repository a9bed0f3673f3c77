"""The CMB band-power likelihoods: Jensen-Shannon, and its Gaussian sibling."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood

from cobaya_djs.components.base import Component
from cobaya_djs.components.comparison import Comparison, Mock
from cobaya_djs.components.overlaps import band_footprint
from cobaya_djs.components.projection import projector
from cobaya_djs.components.sky import PLANCK, PlanckInstaller, load_sky
from cobaya_djs.components.templates import settle_templates, template_spectra
from cobaya_djs.data.bands import CMB_SPECTRA, BandPowers
from cobaya_djs.data.simulated_sky import mock_bands
from cobaya_djs.divergence.statistics import (
    GaussianStatistic,
    ModesStatistic,
    PowerStatistic,
    PublishedStatistic,
    Statistic,
)
from cobaya_djs.emulator.inputs import is_number
from cobaya_djs.emulator.model import trained_model
from cobaya_djs.emulator.reference import fiducial_spectra, standard_templates
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint


def calibrated_power(bands: BandPowers, extra: list[Array] | None = None) -> PowerStatistic:
    """`weighting: power` on these bands, calibrated at Planck's best fit."""
    lmax = bands.lmax
    templates = [bands.bin(spectra) for spectra in (*standard_templates(lmax), *(extra or []))]
    reference = bands.bin(fiducial_spectra(lmax))
    return PowerStatistic(bands.values, bands.covariance, reference, templates, bands.spectrum)


class Gaussian(PlanckInstaller, Component, Likelihood):
    r"""
    The Gaussian likelihood of CMB band powers in cobaya-djs, by default those of Planck 2018
    \cite{Aghanim:2019ame}.
    """

    data: Any
    spectra: Any
    lmin: float | None
    lmax: float | None
    calibration: Any

    def set_up(self) -> None:
        self.bands = load_sky(self.data, self.spectra, self.lmin, self.lmax, self.packages_path)
        self.footprint = band_footprint(self.data, self.bands)
        if not (self.calibration in (None, False) or isinstance(self.calibration, str)):
            raise InputError(
                f"`calibration` is the name of a parameter, or false, not {self.calibration!r}."
            )
        named = isinstance(self.data, str) and self.data.lower() in (*PLANCK, "simulated")
        # The name of the parameter, which is empty if there is none.
        self.calibrator = self.calibration or "A_planck" * (named and self.calibration is None)

    def fingerprint(self) -> str:
        # The calibration counts where it is not the run's A_planck.
        usual = self.calibrator == "A_planck" * ("A_planck" in self.input_params)
        bands = self.bands.fingerprint()
        return bands if usual else fingerprint(bands, self.calibrator)

    def get_requirements(self) -> dict[str, Any]:
        needs: dict[str, Any] = {"Cl": dict.fromkeys(self.bands.names, self.bands.lmax)}
        return needs | ({self.calibration: None} if self.calibration else {})

    def get_can_support_params(self) -> list[str]:
        return [*super().get_can_support_params(), "A_planck"]

    def make_statistic(self, model: Any) -> Statistic:
        return GaussianStatistic(self.bands.values, self.bands.covariance)

    def connect(self, model: Any) -> None:
        self._settle_calibration(model)
        self.statistic = self.make_statistic(model)
        length = self.bands.lmax + 1
        binning = self.bands.binning(length)
        self._windows = {
            name: binning[:, index * length : (index + 1) * length]
            for index, name in enumerate(CMB_SPECTRA)
            if name in self.bands.names
        }
        self._staged = projector(self.provider, self._windows, self.statistic.linear)

    def _settle_calibration(self, model: Any) -> None:
        if "A_planck" not in self.input_params:
            self.calibrator = self.calibration or ""
        elif "one" not in model.likelihood and not any(  # `post` adds `one`, and hides the rest
            "A_planck" in other.input_params
            and getattr(other, "calibrator", "A_planck") == "A_planck"
            for other in model.components
        ):
            raise InputError(
                "Nothing in the run uses `A_planck`. To divide the model of these data by its "
                "square, give this likelihood `calibration: A_planck`. Otherwise remove it."
            )

    def _gain(self) -> float:
        return float(self.provider.get_param(self.calibrator) ** -2) if self.calibrator else 1.0

    def logp(self, _derived: dict[str, float] | None = None, **_: float) -> float:
        chi2, shares = self.statistic.evaluate(self._staged() * self._gain())
        if _derived is not None and shares is not None:
            _derived["djs"] = float(shares.sum())
        elif _derived is not None and self.output_params:
            _derived["djs"] = math.nan  # the point is rejected
        return -0.5 * chi2 if chi2 < math.inf else -math.inf

    @cached_property
    def _binned(self) -> Any:
        return projector(self.provider, self._windows)

    def model_bands(self) -> Array:
        """The theory's bands at the current point, in the data's calibration."""
        return np.asarray(self._binned() * self._gain())

    def residuals(self) -> Array:
        """A vector whose squares sum to -2 ln L at the current point."""
        return self.statistic.residuals(self._staged() * self._gain())

    def mock(self, rng: np.random.Generator, wishart: bool = False) -> Mock:
        """This likelihood for other data, drawn about the current point."""
        values = mock_bands(self.bands, self.model_bands(), rng, wishart)
        return Comparison(self.statistic.with_data(values), lambda: self._staged() * self._gain())


class JensenShannon(Gaussian):
    r"""
    The Jensen-Shannon divergence between measured and model CMB spectra
    \cite{Stephens:2019djs}, calibrated as a likelihood by cobaya-djs. By default the data are
    those of Planck 2018 \cite{Aghanim:2019ame}.
    """

    weighting: str
    scale: Any
    templates: Any

    def set_up(self) -> None:
        self._modes = str(self.weighting).lower() == "modes"
        if not self._modes and str(self.weighting).lower() != "power":
            raise InputError(f"`weighting` is `power` or `modes`, not {self.weighting!r}.")
        self._scale = None if str(self.scale).lower() == "calibrated" else self.scale
        if self._scale is not None and not (is_number(self._scale) and self._scale > 0):
            raise InputError(f"`scale` is `calibrated` or a positive number, not {self.scale!r}.")
        if self.templates and (self._modes or self._scale is not None):
            raise InputError("`templates` are for the calibrated `weighting: power`. Remove them.")
        self._reference = ""
        super().set_up()

    def fingerprint(self) -> str:
        return fingerprint(super().fingerprint(), self._reference)

    def connect(self, model: Any) -> None:
        alone = sum(isinstance(other, JensenShannon) for other in model.likelihood.values()) == 1
        if alone and "djs" in model.parameterization.constant_params():
            raise InputError(
                "`post` would keep the chain's old `djs`. Name it under `params` in both "
                "`remove` and `add`."
            )
        super().connect(model)

    def make_statistic(self, model: Any) -> Statistic:
        bands = self.bands
        if self._modes:
            return ModesStatistic(bands.values, bands.covariance, bands.modes, self._scale)
        if self._scale is not None:
            return PublishedStatistic(bands.values, self._scale, bands.spectrum)
        self._reference = trained_model().fingerprint  # which gives the standard templates
        self.settle("templates", settle_templates(model, self.templates))
        lmax = self.get_requirements()["Cl"]
        return calibrated_power(bands, template_spectra(model, self.templates, lmax))
