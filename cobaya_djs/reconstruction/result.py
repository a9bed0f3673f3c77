"""A reconstructed w(z): how it is made from data, summarised, saved and read back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from cobaya_djs.data.supernovae import SIMULATED
from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.estimator import OMEGAM, WEAK_OMEGAM, Estimator, prior_root
from cobaya_djs.reconstruction.posterior import SAMPLES, sample
from cobaya_djs.reconstruction.prior import penalty
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.significance import P_FLOOR, lambda_p_value
from cobaya_djs.storage import Array, PathLike, load_arrays, save_arrays

FEW_SAMPLES = 300
MAX_NODES = 200
MAX_MOCKS = 1_000_000


@dataclass(frozen=True)
class Reconstruction:
    """The posterior mean and covariance of w at `z`, with further `arrays` and scalar `facts`."""

    z: Array
    w: Array
    covariance: Array
    arrays: dict[str, Array]
    facts: dict[str, Any]

    @property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt(self.covariance.diagonal()))

    def save(self, path: PathLike) -> None:
        band = {"z": self.z, "w": self.w, "covariance": self.covariance}
        save_arrays(path, "reconstruction", band | self.arrays, facts=self.facts)

    @classmethod
    def load(cls, path: PathLike) -> "Reconstruction":
        arrays, header = load_arrays(path, "reconstruction")
        z, w, covariance = (arrays.pop(name) for name in ("z", "w", "covariance"))
        return cls(z, w, covariance, arrays, header["facts"])

    def summary(self) -> str:
        facts, best = self.facts, np.argmin(self.sigma)
        lines = [
            f"w(z) from {facts['source']}" + " (SIMULATED DATA)" * facts["simulated"],
            f"Best measured at z = {self.z[best]:.2f}: "
            f"w = {self.w[best]:.3f} +- {self.sigma[best]:.3f}",
        ]
        if "p_value" in facts:
            # Without a floor of its own, a result counted plain mocks.
            floor = facts["p_value"] <= facts.get("p_floor", 1 / (1 + facts["mocks"]))
            sigmas = stats.norm.isf(facts["p_value"] / 2)
            lines += [
                "Weights: slope {:.3g}, curvature {:.3g}".format(*facts["weights"]),
                f"Effective degrees of freedom of w(z): {facts['degrees_of_freedom']:.2f}",
                *(
                    "{}: chi2 = {chi2:.2f} for {count} points, Omega_m = {omegam:.3f} +- "
                    "{omegam_sigma:.3f}".format(label, count=facts["count"], **facts[model])
                    for label, model in (("Free w(z)", "free"), ("LCDM", "lcdm"))
                ),
                "Prior on Omega_m: {:g} +- {:g}".format(*facts["omegam_prior"]),
                f"Test of w = -1 on {facts['mocks']} mocks: p {'<' if floor else '='} "
                f"{facts['p_value']:.2g} ({'over ' * floor}{sigmas:.1f} sigma)",
            ]
            if stats.chi2.sf(facts["free"]["chi2"], facts["count"]) < 1e-4:
                lines.append("WARNING: no smooth w(z) fits. Check the data and their errors.")
            if facts["effective_samples"] < FEW_SAMPLES:
                lines.append(
                    f"WARNING: the band rests on {facts['effective_samples']:.0f} independent "
                    "samples and may be too narrow. Give a tighter --omegam, or add BAO."
                )
        return "\n".join(lines)


def even_nodes(z_max: float, nodes: int) -> Array:
    """Redshifts that are evenly spaced in ln(1 + z)."""
    if not 4 <= nodes <= MAX_NODES:
        raise InputError(f"--nodes must be from 4 to {MAX_NODES}.")
    return np.expm1(np.linspace(0, np.log1p(z_max), nodes))


def make_estimator(probes: Probes, nodes: int = 40, omegam: Any = None) -> Estimator:
    """An estimator whose nodes reach the farthest datum."""
    if len(probes.data) < 3 or probes.z_max < 0.01:
        raise InputError("w(z) needs data at more redshifts. Add a probe.")
    z = even_nodes(probes.z_max, nodes)
    return Estimator(probes, z, WEAK_OMEGAM if omegam is None else omegam)


def _model(fit: Estimator, peak: Array, mean: Array, covariance: Array) -> dict[str, float]:
    return {
        "chi2": float(fit.chi2(peak)),
        "omegam": float(fit.nuisance(mean)[0]),
        "omegam_sigma": float(fit.omegam_prior[1] * covariance[OMEGAM, OMEGAM] ** 0.5),
    }


def estimate(
    estimator: Estimator,
    weights: Any = "evidence",
    mocks: int = 20_000,
    seed: int = 0,
    samples: int = SAMPLES,
) -> Reconstruction:
    """Fit w(z), sample its posterior, and test it against w = -1."""
    if not 20 <= mocks <= MAX_MOCKS or seed < 0:
        raise InputError(f"--mocks must be from 20 to {MAX_MOCKS:,}, and --seed 0 or more.")
    rng, null = np.random.default_rng(seed), estimator.fit_constant(free=False)
    peak, weights = evidence.fit(estimator, weights)
    smoothness = penalty(estimator.z, weights)
    draws = sample(estimator, smoothness, peak, samples, rng)
    mean, covariance = draws.mean, draws.covariance
    kernel, root = estimator.kernel(peak), prior_root(smoothness)
    fisher = kernel.T @ kernel
    resolution = np.linalg.solve(fisher + root.T @ root, fisher)[:-3, :-3]
    # Eq. 9, with the other parameters marginalised.
    cross = fisher[:-3, -3:]
    fisher = fisher[:-3, :-3] - cross @ np.linalg.solve(fisher[-3:, -3:] + np.eye(3), cross.T)
    values, vectors = np.linalg.eigh(fisher)
    arrays = {
        "resolution": resolution,
        "fisher": fisher,
        "components": vectors.T[::-1],
        "information": values[::-1].clip(0),
        "free_point": peak,
        "lcdm_point": null,
    }
    names, seen = [data.name for data in estimator.probes.sets], estimator.kernel(null)[:, -3:]
    facts = {
        "source": " + ".join(names),
        "simulated": SIMULATED in names,
        "count": estimator.probes.count,
        "weights": list(weights),
        "degrees_of_freedom": float(resolution.trace()),
        "effective_samples": draws.effective_samples,
        "omegam_prior": list(estimator.omegam_prior),
        "free": _model(estimator, peak, mean, covariance),
        "lcdm": _model(estimator, null, null, np.linalg.inv(seen.T @ seen + np.eye(3))),
        "mocks": mocks,
        "p_value": lambda_p_value(estimator, null, mocks, rng),
        "p_floor": P_FLOOR,
    }
    return Reconstruction(estimator.z, mean[:-3] - 1, covariance[:-3, :-3], arrays, facts)
