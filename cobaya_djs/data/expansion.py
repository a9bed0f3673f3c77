"""BAO and H(z). Each measurement is a product of powers of D_M, c / H and the sound horizon."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.data import distances
from cobaya_djs.data.chance import earlier_copies
from cobaya_djs.data.covariance import Covariance, read_matrix, require_errors
from cobaya_djs.data.files import Source, describe, is_given
from cobaya_djs.data.tables import Table
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike, fingerprint

MAX_ROWS = 1000
# Relative errors. Below: some fifty times smaller than the best of DESI DR2, 0.5%.
# Above, in the median: a BAO peak that is not detected, and the poorest chronometer (97 +- 62).
MIN_ERROR, MAX_BAO_ERROR, MAX_ERROR = 1e-4, 0.15, 0.7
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
NAMES = {"bao": ("desi_dr2", "bao_9"), "hubble": ("hubble_38", "chronometers_30")}
SURVEYS = {
    "desi_dr2": ("DESI",),
    "bao_9": ("6dFGS", "SDSS MGS", "BOSS galaxies", "WiggleZ", "eBOSS quasars"),
    "hubble_38": ("BOSS galaxies", "WiggleZ", "BOSS Lyman-alpha"),
}
_CARRIED = Path(__file__).parent / "published"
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
_ERROR = (
    *distances.ERROR_NAMES,
    *("sigma_H", "sigma_Hz", "H_err", "Hz_err", "err_H", "err_Hz", "dH", "dHz", "e_H", "e_Hz"),
)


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
    surveys: tuple[str, ...] = ()  # of the named sets, once for each set that holds the survey

    def predict(self, comoving: Array, hubble_distance: Array, rdrag: float | Array) -> Array:
        """The model of `values` from lengths in Mpc, whose last axis runs over `z`."""
        p, q, r = self.powers
        return np.asarray(self.factors * comoving**p * hubble_distance**q * rdrag**r)


def check_sound_horizon(rs_fid: object, bao: Source) -> None:
    """Refuse a `bao_rs_fid` that is no length, or that has no table of the user's to act on."""
    if isinstance(rs_fid, bool) or not (isinstance(rs_fid, Real) and 0 < float(rs_fid) < np.inf):
        raise InputError(
            f"`bao_rs_fid` is a sound horizon in Mpc, or 1 for plain ratios, not {rs_fid!r}."
        )
    if rs_fid != 1 and (not is_given(bao) or distances.set_name(bao, NAMES["bao"])):
        fault = f"{bao} holds plain ratios" if is_given(bao) else "`bao` is not set"
        raise InputError(f"`bao_rs_fid` goes with a BAO table of your own, and {fault}. Remove it.")


def load_expansion(
    bao: Source = None,
    hubble: Source = None,
    bao_covariance: Source = None,
    hubble_covariance: Source = None,
    bao_rs_fid: float = 1,
    packages: PathLike | None = None,
) -> ExpansionData:
    """BAO followed by H(z), each by name or from a table, and independent of each other."""
    check_sound_horizon(bao_rs_fid, bao)
    parts = []
    for kind, source, matrix in ("bao", bao, bao_covariance), ("hubble", hubble, hubble_covariance):
        if is_given(source):
            parts.append(_load(kind, source, matrix, bao_rs_fid, packages))
        elif is_given(matrix):
            raise InputError(f"`{kind}_covariance` has no table. Give `{kind}` too.")
    if not parts:
        raise InputError("There are no data. Name some, such as `bao: desi_dr2`.")
    z, values, factors, powers = (
        np.hstack([getattr(part, field) for part in parts])
        for field in ("z", "values", "factors", "powers")
    )
    if bao_rs_fid != 1 and not powers[2].any():
        raise InputError("No row of `bao` has the sound horizon in it. Remove `bao_rs_fid`.")
    covariance = Covariance(block_diag(*(part.covariance.matrix for part in parts)))
    for index in np.flatnonzero(earlier_copies(z, values, covariance.sigma))[:1]:
        raise InputError(
            f"`bao` and `hubble` both hold {values[index]:g} at z = {z[index]:g}, which would "
            "count twice. Keep it in one of them."
        )
    name, digest = " + ".join(p.name for p in parts), fingerprint(*(p.fingerprint for p in parts))
    surveys = tuple(survey for part in parts for survey in part.surveys)
    return ExpansionData(name, z, values, covariance, factors, powers, digest, surveys)


def _load(
    kind: str, source: Source, matrix: Source, rs_fid: float, packages: PathLike | None
) -> ExpansionData:
    name = distances.set_name(source, NAMES[kind])
    if name is None:
        return _read(kind, distances.table_name(source, kind), source, matrix, rs_fid)
    distances.refuse_matrix(name, matrix)
    if name == "chronometers_30":
        return _chronometers()
    if name in _BLOCKS:
        return _read(kind, name, _CARRIED / f"{name}.txt", None, 1)
    path, matrix = (
        distances.installed(packages, _DESI.format(part), "bao.desi_dr2")
        for part in ("mean", "cov")
    )
    return _read(kind, name, path, matrix, 1)


def _chronometers() -> ExpansionData:
    """The rows of hubble_38 that do not come from BAO."""
    table = Table(_CARRIED / "hubble_38.txt")
    rows = table.columns([0, 1, 2]).T[np.array(table.text(3)) == "CC"]
    columns = dict(zip(("z", "H", "sigma"), rows.T, strict=True))
    return _read("hubble", "chronometers_30", columns, None, 1)


def _powers(table: Table) -> Array:
    """The powers of each row of a BAO table, from the quantity that it names."""

    def key(quantity: str) -> str:
        return re.sub(r"^bao|over|[^a-z]", "", quantity.lower()).replace("rd", "rs")

    def quantity(cell: str) -> str:
        """The cell as a whole, or else a word of the note that it is."""
        return next(filter(known.__contains__, map(key, [cell, *cell.split()])), "")

    known = {key(name): powers for name, powers in QUANTITIES.items()}
    columns = [list(map(quantity, table.text(index))) for index in range(table.width)]
    labels = max(columns, key=lambda column: sum(label in known for label in column))
    table.require(
        np.isin(labels, list(known)), f"give the row's quantity, one of {', '.join(QUANTITIES)}."
    )
    return np.array([known[label] for label in labels], dtype=float).T


def _surveys(name: str) -> tuple[str, ...]:
    """The surveys of a named set, also if its file is given by path."""
    return SURVEYS.get(
        "desi_dr2" if name == Path(_DESI.format("mean")).name else Path(name).stem, ()
    )


def _read(kind: str, name: str, source: Source, total: Source, rs_fid: float) -> ExpansionData:
    wanted = distances.REDSHIFT_NAMES, _VALUE[kind], _ERROR
    table = Table(source, wanted, name if name in NAMES[kind] else None)
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.name} is over the limit of {MAX_ROWS:,} rows. Bin the data.")
    powers = _powers(table) if kind == "bao" else np.outer(QUANTITIES["H"], np.ones(len(table)))
    if kind == "bao" and table.width == 3 and not is_given(total):
        raise InputError(
            f"{table.name} has no errors. Give `bao_covariance`, or add a column `sigma`."
        )
    columns = table.locate(*wanted[: 2 if is_given(total) else 3])
    z = distances.read_redshifts(table, columns[0], zero=powers[0] == 0)
    values = table.numbers(columns[1])
    if is_given(total):
        matrix = read_matrix(total, len(z))
    else:
        sigma = table.numbers(columns[2])
        table.require(
            (sigma > 0) & (sigma < 1e6), "the error must be positive, and no placeholder. Mend it."
        )
        matrix = np.diag(sigma**2)
    if name in _BLOCKS:
        rows = np.isin(z, _BLOCKS[name][0])
        matrix[np.ix_(rows, rows)] = _BLOCKS[name][1]
    covariance = Covariance(matrix, f"The covariance in {describe(total)}")
    require_errors(covariance, table, table.find(_ERROR))
    factors = rs_fid ** -powers[2] * z ** powers[3] * (1 + z) ** powers[4] * C_KM_S ** powers[5]
    digest = distances.source_fingerprint((source, total), z, values, matrix, powers)
    data = ExpansionData(name, z, values, covariance, factors, powers[:3], digest, _surveys(name))
    ratios = values / data.predict(*distances.reference_distances(z), distances.RDRAG)
    _check_rows(table, data, ratios)
    if kind == "hubble" and is_given(total):
        _check_not_inverse(data, ratios, describe(total))
    errors = {"covariance": describe(total)} if is_given(total) else {"error": columns[2]}
    table.report(redshift=columns[0], value=columns[1], **errors)
    return data


def _check_rows(table: Table, data: ExpansionData, ratios: Array) -> None:
    """Refuse what cannot be data. `ratios` are those of the values to Planck's best fit."""
    table.require(
        (ratios > 1 / 4) & (ratios < 4),
        "the value is over four times too large or too small. Give H in km/s/Mpc, and BAO as "
        "plain ratios or with `bao_rs_fid`, the sound horizon that they were scaled by.",
    )
    relative = data.covariance.sigma / data.values
    excess = relative / np.where(data.powers[2], MAX_BAO_ERROR, MAX_ERROR)
    table.require(
        (relative >= MIN_ERROR) & ~((excess > 1) & (np.median(excess) > 1)),
        f"no survey has errors of this size ({100 * np.median(relative):.2g}% in the median). "
        "Give them in the values' units, in a column `sigma` or as a covariance that is not the "
        "inverse.",
    )
    table.require(
        earlier_copies(data.z, data.values, data.covariance.sigma) == 0,
        "this row came before, and would count twice. Remove it.",
    )


def _check_not_inverse(data: ExpansionData, ratios: Array, matrix: str) -> None:
    """Errors of 5 km/s/Mpc invert to a forecast's 0.2, so only the data's scatter can tell."""
    if len(np.unique(data.z)) < 6:
        return
    smooth = np.polynomial.Polynomial.fit(np.log1p(data.z), ratios, 2)(np.log1p(data.z))
    scatter = abs(1 - smooth / ratios) * data.values
    inverted = np.sqrt(np.linalg.inv(data.covariance.matrix).diagonal())
    if np.median(scatter / data.covariance.sigma) > 5 and 0.1 < np.median(scatter / inverted) < 3:
        raise InputError(
            f"H(z) scatters far more than {matrix} allows, and as much as its inverse does. "
            "Give the covariance, not its inverse."
        )
