"""BAO and H(z). Each measurement is a product of powers of D_M, c / H and the sound horizon."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.data import distances
from cobaya_djs.data.covariance import Covariance, read_matrix, require_errors
from cobaya_djs.data.tables import Table
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike, fingerprint

MAX_ROWS = 1000
# Under Cobaya's names, the powers of D_M, c / H, r_drag, z, 1 + z and c.
QUANTITIES = {
    "DM_over_rs": (1, 0, -1, 0, 0, 0),
    "DA_over_rs": (1, 0, -1, 0, -1, 0),
    "DH_over_rs": (0, 1, -1, 0, 0, 0),
    "DV_over_rs": (2 / 3, 1 / 3, -1, 1 / 3, 0, 0),
    "rs_over_DV": (-2 / 3, -1 / 3, 1, -1 / 3, 0, 0),
    "Hz_rs": (0, -1, 1, 0, 0, 1),
    "F_AP": (1, -1, 0, 0, 0, 0),
    "H": (0, -1, 0, 0, 0, 1),
}
NAMES = {"bao": ("desi_dr2", "bao_9"), "hubble": ("hubble_38",)}
_DESI = "bao_data/desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_{}.txt"
# The correlated rows of the tables that we carry: BOSS DR12 (Alam et al. 2017), and WiggleZ
# (Kazin et al. 2014), which is published as an inverse.
_BLOCKS = {
    "hubble_38": ([0.38, 0.51, 0.61], [[3.65, 1.78, 0.93], [1.78, 3.65, 2.2], [0.93, 2.2, 4.45]]),
    "bao_9": (
        [0.44, 0.6, 0.73],
        np.linalg.inv(
            [[4.8116, -2.4651, 1.0375], [-2.4651, 3.7697, -1.5865], [1.0375, -1.5865, 3.6498]]
        ),
    ),
}
_VALUE = {"bao": ("value", "value at z", "mean", "measurement"), "hubble": ("H", "Hz", "value")}
_ERROR = (*distances.ERROR_NAMES, "sigma_H", "sigma_Hz", "H_err", "Hz_err", "err_H", "dH", "e_H")


@dataclass(frozen=True)
class ExpansionData:
    """values = factors * D_M^p * (c / H)^q * r_drag^r, with `powers` = (p, q, r) for each row."""

    name: str
    z: Array
    values: Array
    covariance: Covariance
    factors: Array
    powers: Array
    fingerprint: str

    def predict(self, comoving: Array, hubble_distance: Array, rdrag: float | Array) -> Array:
        """The model of `values` from lengths in Mpc, whose last axis runs over `z`."""
        p, q, r = self.powers
        return np.asarray(self.factors * comoving**p * hubble_distance**q * rdrag**r)


def load_expansion(
    bao: PathLike | None = None,
    hubble: PathLike | None = None,
    bao_covariance: PathLike | None = None,
    hubble_covariance: PathLike | None = None,
    bao_rs_fid: float = 1,
    packages: PathLike | None = None,
) -> ExpansionData:
    """BAO followed by H(z), each by name or from a table, and independent of each other."""
    if not (isinstance(bao_rs_fid, int | float) and 0 < bao_rs_fid < np.inf):
        raise InputError("`bao_rs_fid` is a sound horizon in Mpc, or 1 for plain ratios.")
    parts = []
    for kind, source, matrix in ("bao", bao, bao_covariance), ("hubble", hubble, hubble_covariance):
        if source:
            parts.append(_load(kind, source, matrix, bao_rs_fid, packages))
        elif matrix:
            raise InputError(f"`{kind}_covariance` has no table. Give `{kind}` too.")
    if not parts:
        raise InputError("There are no data. Name some, such as `bao: desi_dr2`.")
    z, values, factors, powers = (
        np.hstack([getattr(part, field) for part in parts])
        for field in ("z", "values", "factors", "powers")
    )
    covariance = Covariance(block_diag(*(part.covariance.matrix for part in parts)))
    name, digest = " + ".join(p.name for p in parts), fingerprint(*(p.fingerprint for p in parts))
    return ExpansionData(name, z, values, covariance, factors, powers, digest)


def _load(
    kind: str, source: PathLike, matrix: PathLike | None, rs_fid: float, packages: PathLike | None
) -> ExpansionData:
    name = str(source).lower()
    if name not in NAMES[kind]:
        path = distances.users_file(source, NAMES[kind])
        return _read(kind, path.name, path, matrix, rs_fid)
    distances.refuse_matrix(name, matrix)
    if name in _BLOCKS:
        return _read(kind, name, Path(__file__).parent / "published" / f"{name}.txt", None, rs_fid)
    path, matrix = (
        distances.installed(packages, _DESI.format(part), "bao.desi_dr2")
        for part in ("mean", "cov")
    )
    return _read(kind, name, path, matrix, rs_fid)


def _powers(table: Table) -> Array:
    """The powers of each row of a BAO table, from its column of quantities."""

    def key(quantity: str) -> str:
        return re.sub(r"^bao|over|[^a-z]", "", quantity.lower()).replace("rd", "rs")

    known = {key(quantity): powers for quantity, powers in QUANTITIES.items()}
    columns = [[key(cell) for cell in table.text(index)] for index in range(table.width)]
    labels = max(columns, key=lambda column: sum(label in known for label in column))
    table.require(
        np.isin(labels, list(known)), f"give the row's quantity, one of {', '.join(QUANTITIES)}."
    )
    return np.array([known[label] for label in labels], dtype=float).T


def _read(kind: str, name: str, path: Path, file: PathLike | None, rs_fid: float) -> ExpansionData:
    table = Table(path)
    if len(table) > MAX_ROWS:
        raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows. Bin the data first.")
    powers = _powers(table) if kind == "bao" else np.outer(QUANTITIES["H"], np.ones(len(table)))
    if kind == "bao" and table.width == 3 and not file:
        raise InputError(f"{path} has no errors. Give `bao_covariance`, or add a column `sigma`.")
    columns = table.locate(distances.REDSHIFT_NAMES, _VALUE[kind], *([] if file else [_ERROR]))
    z = distances.read_redshifts(table, columns[0], zero=powers[0] == 0)
    values = table.numbers(columns[1])
    if file:
        matrix = read_matrix(file, len(z))
    else:
        sigma = table.numbers(columns[2])
        table.require(sigma > 0, "the error must be positive. Mend the row.")
        matrix = np.diag(sigma**2)
    if name in _BLOCKS:
        rows = np.isin(z, _BLOCKS[name][0])
        matrix[np.ix_(rows, rows)] = _BLOCKS[name][1]
    covariance = Covariance(matrix, f"The covariance {file}")
    require_errors(covariance, table, table.find(_ERROR))
    factors = rs_fid ** -powers[2] * z ** powers[3] * (1 + z) ** powers[4] * C_KM_S ** powers[5]
    digest = distances.file_fingerprint(path, file)
    data = ExpansionData(name, z, values, covariance, factors, powers[:3], digest)
    expected = data.predict(*distances.reference_distances(z), distances.RDRAG)
    table.require(
        (values > expected / 4) & (values < expected * 4),
        "the value is over four times too large or too small. Give H in km/s/Mpc, and BAO as "
        "plain ratios or with `bao_rs_fid`, the sound horizon that they were scaled by.",
    )
    return data
