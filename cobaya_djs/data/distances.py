"""What the supernova and expansion readers share: limits and a reference universe."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cobaya_djs.cosmology.background import C_KM_S, Friedmann
from cobaya_djs.cosmology.dark_energy import Formula
from cobaya_djs.cosmology.grid import Grid
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.data.chance import is_improbable, rounding_step
from cobaya_djs.data.files import Source, is_given, is_path
from cobaya_djs.data.tables import Table
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint

MAX_REDSHIFT = 10
# Planck 2018's best fit (arXiv:1807.06209, Table 1), against which tables are checked and
# supernovae are simulated.
H0, OMEGAM, RDRAG = 67.32, 0.3158, 147.05
REDSHIFT_NAMES = ("z", "redshift", "zeff")
ERROR_NAMES = ("sigma", "error", "err", "uncertainty")
# What stands for a missing redshift or error: 9.99, 99, 99.9, 999 and so on.
_NINES = [n for a in range(1, 7) for b in range(7) if (n := float(f"{'9' * a}.{'9' * b}")) > 9.9]

History = Callable[[Array], Array]


class _OneHistory(Formula):
    defaults: Mapping[str, Any] = {}

    def __init__(self, w: History | None) -> None:
        self._w = w

    def w(self, a: Array) -> Array:
        return self._w(1 / a - 1) if self._w else -np.ones_like(a)


def reference_distances(
    z: Array, w: History | None = None, omegam: float = OMEGAM
) -> tuple[Array, Array]:
    """D_M(z) and c / H(z) in Mpc for a smooth w(z), by default -1."""
    friedmann = Friedmann(Grid([0, 0.5, 1, 2, 4, MAX_REDSHIFT], 12), _OneHistory(w))
    background = friedmann.solve(Contents.with_matter(omegam * (H0 / 100) ** 2, np.zeros(0)), H0)
    return background.transverse_distance(z), C_KM_S / background.hubble(z)


def read_redshifts(table: Table, column: int, zero: Array | bool = False) -> Array:
    """A column of redshifts. Rows marked in `zero` may be measured today."""
    z = table.numbers(column)
    table.require(
        ((z > 0) | (zero & (z == 0))) & (z < MAX_REDSHIFT),
        f"the redshift must lie above 0 and below {MAX_REDSHIFT}. Mend or remove the row.",
    )
    table.require(~np.isin(z, _NINES), "the redshift is a placeholder. Mend or remove the row.")
    return z


def read_errors(table: Table, column: int, zero: bool = False) -> Array:
    """A column of errors. Single ones may be huge: DES inflates those of likely contaminants."""
    sigma = table.numbers(column)
    bad = (sigma < 0) | ((sigma == 0) & (not zero)) | (sigma >= 1e6)
    for nines in np.intersect1d(sigma[sigma > 10 * np.median(sigma)], _NINES):
        similar = np.sum((sigma > nines / 2) & (sigma < 1.5 * nines) & (sigma != nines))
        if is_improbable(np.sum(sigma == nines), similar * rounding_step(sigma) / nines):
            bad |= sigma == nines
    table.require(~bad, "the error must be positive, and no placeholder. Mend or remove the row.")
    return sigma


def table_name(source: Source, otherwise: str) -> str:
    return Path(source).name if is_path(source) else otherwise


def refuse_matrix(name: str, *matrices: Source) -> None:
    if any(map(is_given, matrices)):
        raise InputError(f"A covariance goes with a table of your own, not {name}. Remove it.")


def source_fingerprint(sources: Iterable[Source], *arrays: Array) -> str:
    """A hash of the files or, if any source is not a file, of the `arrays` read from them."""
    paths = [source if is_given(source) else None for source in sources]
    if not all(path is None or is_path(path) for path in paths):
        return fingerprint(*arrays)
    return fingerprint(*(np.fromfile(Path(p).expanduser(), np.uint8) if p else "-" for p in paths))
