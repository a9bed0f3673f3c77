"""Type Ia supernovae: the published samples, users' tables, and a simulated survey."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cobaya_djs.data import distances
from cobaya_djs.data.covariance import Covariance, read_matrix, require_errors
from cobaya_djs.data.tables import Table
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike

MAGNITUDES = 5 / np.log(10)  # per unit of ln(distance)
SIMULATED = "simulated"
# The table and the matrix of each sample, in Cobaya's sn_data.
PUBLISHED = {
    "union3": ("Union3/lcparam_full.txt", "Union3/mag_covmat.txt"),
    "pantheonplus": ("PantheonPlus/Pantheon+SH0ES.dat", "PantheonPlus/Pantheon+SH0ES_STAT+SYS.cov"),
    "desy5": ("DESY5/DES-SN5YR_HD.csv", "DESY5/covsys_000.txt"),
    "desdovekie": ("DES-Dovekie/DES-Dovekie_HD.csv", "DES-Dovekie/covtot_inv_000.npz"),
}
_Z = ("zHD", "zcmb", *distances.REDSHIFT_NAMES)
_MAGNITUDE = ("m_b_corr", "mu", "distance_modulus", "distmod", "mb", "mag", "magnitude", "m")
_ERROR = (
    *("muerr_final", "mu_err", "mu_error", "dmu", "sigma_mu", "e_mu", "err_mu"),
    *("dmb", "mb_err", "mag_err", "dmag", *distances.ERROR_NAMES),
)
_HINT = " A matrix of systematics alone goes in `supernovae_systematics`."


@dataclass(frozen=True)
class Supernovae:
    """Standardised magnitudes, 5 log10[(1 + z_helio) D_M(z) / Mpc] plus one unknown constant."""

    name: str
    z: Array
    z_helio: Array
    values: Array
    covariance: Covariance
    fingerprint: str

    def predict(self, comoving_distance: Array) -> Array:
        return np.asarray(MAGNITUDES * np.log((1 + self.z_helio) * comoving_distance))


def simulate_supernovae(
    w: distances.History | None = None,
    omegam: float = distances.OMEGAM,
    count: int = 50,
    error: float | Array = 0.01,
    rng: np.random.Generator | None = None,
) -> Supernovae:
    """A SNAP-like survey to z = 1.7, with a relative `error` in distance; noisy given `rng`."""
    z = np.linspace(0, 1.7, count + 1)[1:]
    sigma = MAGNITUDES * error * np.ones(count)
    values = MAGNITUDES * np.log((1 + z) * distances.reference_distances(z, w, omegam)[0])
    noise = sigma * rng.standard_normal(count) if rng else 0
    return Supernovae(SIMULATED, z, z, values + noise, Covariance(sigma**2), SIMULATED)


def load_supernovae(
    source: PathLike | None,
    covariance: PathLike | None = None,
    systematics: PathLike | None = None,
    packages: PathLike | None = None,
) -> Supernovae:
    """A sample by name, or a table with its total `covariance` or `systematics` to add."""
    if not source:
        raise InputError("The supernovae's covariance has no table. Give `supernovae` too.")
    name = str(source).lower()
    if name != SIMULATED and name not in PUBLISHED:
        return _read(distances.users_file(source, [*PUBLISHED, SIMULATED]), covariance, systematics)
    distances.refuse_matrix(name, covariance, systematics)
    if name == SIMULATED:
        return simulate_supernovae(rng=np.random.default_rng(2003))
    table, matrix = (
        distances.installed(packages, f"sn_data/{file}", f"sn.{name}") for file in PUBLISHED[name]
    )
    data = _read(table, None, matrix) if name == "desy5" else _read(table, matrix, None)
    # Peculiar velocities swamp the nearest of Pantheon+, which its authors leave out.
    keep = data.z > (0.01 if name == "pantheonplus" else 0)
    columns = data.z[keep], data.z_helio[keep], data.values[keep]
    return Supernovae(name, *columns, data.covariance.select(keep), data.fingerprint)


def _read(path: Path, total: PathLike | None, systematics: PathLike | None) -> Supernovae:
    if total and systematics:
        raise InputError("Give the supernovae's total covariance or their systematics, not both.")
    table = Table(path)
    if not total and table.find(["m_b_corr_err_DIAG"]) is not None:
        raise InputError(
            f"{path} is from Pantheon+, whose errors are for plots only. "
            "Use the name `pantheonplus`, or give `supernovae_covariance`."
        )
    columns = table.locate(_Z, _MAGNITUDE, *([] if total else [_ERROR]))
    z, values = distances.read_redshifts(table, columns[0]), table.numbers(columns[1])
    if len(np.unique(z)) < 2:
        raise InputError(f"{path} has one redshift only. Give supernovae at two or more.")
    helio, stretch = table.find(["zhel", "zhelio"]), table.find(["x1"])
    z_helio = z if helio is None else table.numbers(helio)
    if helio is not None and not z_helio.any():  # Pantheon's way to say that it has none
        z_helio = z
    table.require(abs(z_helio - z) < 0.05, "zhel is far from the redshift. Mend the row.")
    if stretch is not None and columns[1] == table.find(["mb"]) and table.numbers(stretch).any():
        raise InputError(f"{path} has light-curve fits. Standardise them into a column `mu`.")

    if total:
        covariance = Covariance(read_matrix(total, len(z)), f"The covariance {total}", _HINT)
        require_errors(covariance, table, table.find(_ERROR), _HINT)
    else:
        sigma = table.numbers(columns[2])
        table.require(
            (sigma >= 0) if systematics else (sigma > 0),
            "the error must be positive. Mend the row, or give a covariance.",
        )
        matrix = read_matrix(systematics, len(z)) + np.diag(sigma**2) if systematics else sigma**2
        covariance = Covariance(matrix, f"The covariance {systematics}")
    digest = distances.file_fingerprint(path, total, systematics)
    data = Supernovae(path.name, z, z_helio, values, covariance, digest)
    residuals = values - data.predict(distances.reference_distances(z)[0])
    table.require(
        (abs(residuals - np.median(residuals)) < 3 + 5 * covariance.sigma)
        & (covariance.sigma < 1e3),
        "this is far off the Hubble diagram. Give redshift, magnitude (not distance) and error, "
        "under a header `z mu sigma`, and remove placeholders.",
    )
    return data
