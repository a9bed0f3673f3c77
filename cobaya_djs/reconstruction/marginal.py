"""Smooth departures dw from a theory's w(z), integrated out in closed form."""

import numpy as np
from scipy.linalg.lapack import dposv

from cobaya_djs.cosmology.background import C_KM_S, HUBBLE_DISTANCE, MINIMAL_MNU, Background
from cobaya_djs.data.distances import OMEGA_NU
from cobaya_djs.reconstruction.prior import GRID, Modes
from cobaya_djs.reconstruction.probes import Lengths, Probes, stretch_response
from cobaya_djs.storage import Array


class Departure:
    """The linear response of some probes to the modes of dw, about any flat universe.

    If `anchored`, each mode gets the small multiple of the prior's anchor that keeps the
    distance to last scattering in that universe.
    """

    def __init__(self, probes: Probes, modes: Modes, anchored: bool) -> None:
        self.modes, self._anchored = modes, anchored
        self._probes, self._lengths = probes, Lengths(probes, GRID)
        background = Background(GRID, modes.family)
        self._log_density = background.log_density
        self._anchor = modes.anchor.log_density(GRID.a)
        self._relics = background.relics(MINIMAL_MNU)[0] - OMEGA_NU
        self._stretch = C_KM_S / HUBBLE_DISTANCE / GRID.u**3
        self._shifts = np.zeros(self._log_density.shape[1])

    def kernel(self, lengths: Array, hubble: Array, omega_m: float) -> Array:
        """d(prediction) / d(mode), given H at GRID.z in km/s/Mpc and Omega_m h^2."""
        stretch = self._stretch / hubble
        omega_de = 1 - stretch * stretch * (self._relics + omega_m)
        log_density = self._log_density
        if self._anchored:
            weights = GRID.weights * stretch * omega_de
            self._shifts = weights.dot(log_density) / weights.dot(self._anchor)
            log_density = log_density - self._anchor * self._shifts
        response = stretch_response(stretch, omega_de, log_density)
        return self._probes.respond(lengths, self._lengths.changes(stretch, response))

    def basis(self, a: Array) -> Array:
        """dw(a) of each mode of the latest kernel."""
        return self.modes.family.basis(a) - self.modes.anchor.basis(a) * self._shifts


def marginalise(kernel: Array, residuals: Array) -> tuple[float, Array]:
    """r' (1 + K K')^-1 r + ln det(1 + K K'), and the conditional mean of the modes."""
    precision, score = kernel.T.dot(kernel), residuals.dot(kernel)
    precision.flat[:: len(score) + 1] += 1
    factor, mean, _ = dposv(precision, score)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    return float(residuals.dot(residuals) - score.dot(mean) + log_determinant), mean
