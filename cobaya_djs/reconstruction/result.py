"""A reconstructed w(z): its summary, and its file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from cobaya_djs.reconstruction.defaults import FLAT
from cobaya_djs.storage import Array, PathLike, load_arrays, save_arrays

_FEW_SAMPLES = 300  # independent ones, which fix a sigma to 1 / sqrt(2 N) = 4%
_BAD_FIT = 1e-4  # the chance of so high a chi^2, beyond which the data draw a warning


@dataclass(frozen=True)
class Reconstruction:
    """The posterior mean and covariance of w at `z`.

    `arrays` holds the file's other arrays, and `metadata` the numbers of the summary, which the
    file's header has under "facts".
    """

    z: Array
    w: Array
    covariance: Array
    arrays: dict[str, Array]
    metadata: dict[str, Any]

    @property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt(self.covariance.diagonal()))

    def save(self, path: PathLike) -> None:
        band = {"z": self.z, "w": self.w, "covariance": self.covariance}
        save_arrays(path, "reconstruction", band | self.arrays, facts=self.metadata)

    @classmethod
    def load(cls, path: PathLike) -> "Reconstruction":
        arrays, header = load_arrays(path, "reconstruction")
        z, w, covariance = (arrays.pop(name) for name in ("z", "w", "covariance"))
        return cls(z, w, covariance, arrays, header["facts"])

    def summary(self) -> str:
        mark = " (SIMULATED DATA)" if self.metadata["simulated"] else ""
        best = np.argmin(self.sigma)
        lines = [
            f"w(z) from {self.metadata['source']}{mark}",
            f"Best measured at z = {self.z[best]:.2f}: "
            f"w = {self.w[best]:.3f} +- {self.sigma[best]:.3f}",
        ]
        if "p_value" in self.metadata:  # the band of a chain has no fits and no test
            lines += [*_fits(self.metadata), _test(self.metadata), *_warnings(self.metadata)]
        return "\n".join(lines)


def _fits(metadata: dict[str, Any]) -> list[str]:
    omk_mean, omk_sigma = metadata.get("omk_prior", FLAT)
    lines = [
        "Weights: slope {:.3g}, curvature {:.3g}".format(*metadata["weights"]),
        f"Effective degrees of freedom of w(z): {metadata['degrees_of_freedom']:.2f}",
    ]
    for label, fit in ("Free w(z)", metadata["free"]), ("LCDM", metadata["lcdm"]):
        line = f"{label}: chi2 = {fit['chi2']:.2f} for {metadata['count']} points"
        line += f", Omega_m = {fit['omegam']:.3f} +- {fit['omegam_sigma']:.3f}"
        if omk_sigma:
            line += f", Omega_k = {fit['omk']:.4f} +- {fit['omk_sigma']:.4f}"
        lines.append(line)
    lines.append("Prior on Omega_m: {:g} +- {:g}".format(*metadata["omegam_prior"]))
    if omk_mean or omk_sigma:
        lines.append(f"Prior on Omega_k: {omk_mean:g} +- {omk_sigma:g}")
    return lines


def _test(metadata: dict[str, Any]) -> str:
    p_value, mocks = metadata["p_value"], metadata["mocks"]
    sigmas = stats.norm.isf(p_value / 2)
    floor = metadata.get("p_floor", 1 / (1 + mocks))  # without one, plain mocks were counted
    relation, bound = ("<", "over ") if p_value <= floor else ("=", "")
    return (
        f"Test of w = -1 on {mocks} mocks: p {relation} {p_value:.2g} ({bound}{sigmas:.1f} sigma)"
    )


def _warnings(metadata: dict[str, Any]) -> list[str]:
    lines = []
    if stats.chi2.sf(metadata["free"]["chi2"], metadata["count"]) < _BAD_FIT:
        lines.append("WARNING: no smooth w(z) fits. Check the data and their errors.")
    if metadata["effective_samples"] < _FEW_SAMPLES:
        lines.append(
            f"WARNING: the band rests on {metadata['effective_samples']:.0f} independent "
            "samples and may be too narrow. Give a tighter --omegam, or add BAO."
        )
    return lines
