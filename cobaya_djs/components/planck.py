"""Cobaya's lowE and lensing likelihoods, with the same values and less work for each step."""

from typing import Any

import numpy as np
from cobaya.likelihoods.planck_2018_lensing import native
from cobaya.likelihoods.planck_2018_lowl.EE import EE

from cobaya_djs.components.base import Component
from cobaya_djs.components.cobaya_internals import low_e_layout
from cobaya_djs.components.comparison import Comparison, Mock
from cobaya_djs.components.projection import projector
from cobaya_djs.divergence.statistics import GaussianStatistic
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint


class LowE(Component, EE):
    r"""
    Planck 2018's low-l EE likelihood \cite{Aghanim:2019ame}: `planck_2018_lowl.EE`, quicker.
    """

    def fingerprint(self) -> str:
        return fingerprint(self.probEE)

    def connect(self, model: Any) -> None:
        lmin, lmax, self._step = low_e_layout(self)
        rows = np.eye(lmax + 1)[lmin:]
        self._power = projector(self.provider, {"ee": rows})
        self._columns = np.arange(len(rows))

    def logp(self, A_planck: float = 1.0, **_: Any) -> float:
        steps = (self._power() / (A_planck**2 * self._step)).astype(int)
        try:
            return float(self.probEE[steps, self._columns].sum())
        except IndexError:  # beyond the table
            return -np.inf


class Lensing(Component, native):
    r"""
    Planck 2018's lensing likelihood \cite{Aghanim:2018oex}: `planck_2018_lensing.native`, quicker.
    """

    @classmethod
    def get_bibtex(cls) -> Any:
        return native.get_bibtex()

    def set_up(self) -> None:
        if (self.like_approx, self.ncl, self.aberration_coeff) != ("gaussian", 1, 0):
            raise InputError("This data set needs `planck_2018_lensing.native`. Use that instead.")
        offset = 0 if self.linear_correction is None else self.fid_correction.ravel()
        statistic = GaussianStatistic(self.bandpowers.ravel() + offset, self.cov)
        self._comparison = Comparison(statistic, lambda: statistic.linear(self._model()))
        self._noise = statistic.covariance
        self._fingerprint = fingerprint(self.bandpowers, self.cov)

    def fingerprint(self) -> str:
        return self._fingerprint

    def connect(self, model: Any) -> None:
        # The potential's windows fill the upper rows, and the calibrated CMB's the lower.
        count: int = self.nbins_used
        windows: dict[str, Array] = {}
        for bins in filter(None, (self.bins, self.linear_correction)):
            for (x, y), output, matrix in zip(
                bins.cols_in.T, bins.cols_out, bins.binning_matrix, strict=True
            ):
                name = "".join(self.field_names[k] for k in self.map_cls[x, y].theory_ij).lower()
                window = windows.setdefault(name, np.zeros((2, count, self.pcl_lmax + 1)))
                half = 0 if name == "pp" else 1
                window[half, :, self.pcl_lmin :] += matrix * (output >= 0)
        self._parts = projector(
            self.provider, {name: window.reshape(2 * count, -1) for name, window in windows.items()}
        )

    def _model(self) -> Array:
        parts, count = self._parts(), self.nbins_used
        gain = self.provider.params.get(self.calibration_param, 1.0) ** -2
        return np.asarray(parts[:count] + gain * parts[count:])

    def logp(self, **_: Any) -> float:
        return self._comparison.logp()

    def residuals(self) -> Array:
        """A vector whose squares sum to -2 ln L at the current point."""
        return self._comparison.residuals()

    def mock(self, rng: np.random.Generator) -> Mock:
        """This likelihood for other data, drawn about the current point."""
        noise = self._noise.colour(rng.standard_normal(len(self._noise)))
        return self._comparison.with_data(self._model() + noise)
