"""Readers of CMB spectra: plik_lite, the Planck archive's tables, and users' own files."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.io import FortranFile

from cobaya_djs.data.band_checks import Places
from cobaya_djs.data.bands import (
    CMB_SPECTRA,
    LMIN,
    MAX_MULTIPOLE,
    BandPowers,
    correlate,
    through_windows,
    top_hats,
)
from cobaya_djs.data.chance import earlier_copies
from cobaya_djs.data.covariance import Covariance, read_matrix
from cobaya_djs.data.files import Source, describe, is_given
from cobaya_djs.data.header import Layout, key
from cobaya_djs.data.inverses import confirmed_by_errors
from cobaya_djs.data.simulated_sky import SKY_FRACTION
from cobaya_djs.data.tables import Table
from cobaya_djs.data.text import read_numbers
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

PLIK_BANDS = (215, 199, 199)  # of TT, TE and EE
# The archive's binned spectra: multipoles in a band, and the last multipole of TT and of the rest.
_PLA_WIDTH, _PLA_LMAX_TT, _PLA_LMAX_POLARISED = 30, 2508, 1996

_ELL = ("l", "ell", "multipole", "l_eff", "ell_eff", "l_center", "ell_center")
_SIGMA = ("sigma", "error", "err", "dDl", "-dDl", "sigma_Dl", "Dl_err", "Dl_error", "uncertainty")
_EDGES = (("lmin", "ell_min"), ("lmax", "ell_max"))
_L = np.arange(MAX_MULTIPOLE + 1)
_TO_C = 1 / np.maximum(_L * (_L + 1), 1)  # C_l / 2 pi per D_l


class Reading(NamedTuple):
    """What a reader of CMB data returns."""

    bands: BandPowers
    has_covariance: bool = True  # or errors alone, to which the sky's correlation is then added
    places: Places = MappingProxyType({})
    unconfirmed: tuple[str, ...] = ()  # spectra whose tables have no errors to bear the matrix out


def read_plik_lite(
    bands: Path, band_starts: Path, band_ends: Path, band_weights: Path, covariance: Path
) -> Reading:
    """Planck 2018's layout: bands of C_l, whose edges and weights count from l = 30."""
    size = sum(PLIK_BANDS)
    table, starts, ends, weights = map(read_numbers, (bands, band_starts, band_ends, band_weights))
    try:
        with FortranFile(covariance) as file:
            lower = np.tril(file.read_reals().reshape(size, size))
        c_ell = table.reshape(size, 3)[:, 1]
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"{bands} and {covariance} are not plik_lite's {size} bands. Choose another `reader`."
        ) from error
    band = np.concatenate([np.arange(count) for count in PLIK_BANDS])
    first, last = (edges.astype(int)[band] + LMIN for edges in (starts, ends))
    ell = (first + last) / 2
    to_d = ell * (ell + 1) / (2 * np.pi)
    from_zero = np.append(np.zeros(LMIN), weights)
    windows = top_hats(first, last, 2 * np.pi * from_zero * _TO_C[: len(from_zero)])
    of_d = Covariance((lower + np.tril(lower, -1).T) * np.outer(to_d, to_d))
    return Reading(
        BandPowers(
            spectrum=np.repeat(np.arange(3), PLIK_BANDS),
            ell=ell,
            values=c_ell * to_d,
            covariance=of_d,
            windows=sparse.diags_array(to_d) @ windows,
            errors=np.tile(of_d.sigma, (2, 1)),
        )
    )


def read_tables(
    tt: Path | None = None,
    te: Path | None = None,
    ee: Path | None = None,
    covariance: Path | None = None,
    tt_windows: Path | None = None,
    te_windows: Path | None = None,
    ee_windows: Path | None = None,
) -> Reading:
    """`read_spectra`, for the files of a description."""
    shapes = {"tt": tt_windows, "te": te_windows, "ee": ee_windows}
    windows = {name: path for name, path in shapes.items() if path}
    return read_spectra(
        {"tt": tt, "te": te, "ee": ee, "covariance": covariance, "windows": windows}
    )


def _multipoles(table: Table, column: int, whole: bool = True) -> Array:
    ell = table.numbers(column)
    table.require((ell >= 0) & (ell <= MAX_MULTIPOLE), f"l must lie in 0 to {MAX_MULTIPOLE}.")
    table.require((ell % 1 == 0) | (not whole), "l must be a whole number here.")
    return ell.astype(int) if whole else ell


def _read_windows(source: Source, count: int) -> Any:
    table = Table(source)
    if table.width != count + 1:
        raise InputError(
            f"{table.name} has {table.width} columns. "
            f"Give l, then one column for each of {count} bands."
        )
    ell = _multipoles(table, 0)
    table.require(np.diff(ell, prepend=ell[0] - 1) == 1, "windows need a row for every l in turn.")
    weights = table.columns(range(1, count + 1))
    cells = sparse.coo_array(weights)
    windows = sparse.csr_array((cells.data, (cells.row, ell[cells.col])), (count, len(_L)))
    sums = windows.sum(axis=1)
    if np.any(abs(sums - 1) > 0.5):
        raise InputError(
            f"The windows in {table.name} must act on D_l, hold all their multipoles, and each sum "
            "to about 1."
        )
    # A window is cut off if it has weight at an end of the file, and less in all than the others.
    at_end = abs(weights[:, [0, -1]]) > 0.01 * abs(weights).max(axis=1, keepdims=True)
    at_end[:, 0] &= ell[0] > 2
    short = sums < min(sums[~at_end.any(axis=1)], default=1) - 0.002
    for band, end in np.argwhere(at_end & short[:, None])[:1]:
        raise InputError(
            f"{table.place(end * (len(ell) - 1))}: the window of band {band + 1} is cut off here, "
            f"and sums to {sums[band]:.3f}. Give all its multipoles, or remove the band."
        )
    table.report(l=0, windows=f"columns 2 to {table.width}")
    return windows


def _implied_windows(table: Table, ell: Array) -> Any:
    """Windows from the table's own edges, or from a binning that its centres give away."""
    if all(table.find(names) is not None for names in _EDGES):
        first, last = (_multipoles(table, column) for column in table.locate(*_EDGES))
        table.require((first <= ell) & (ell <= last), "l must lie between lmin and lmax.")
        return top_hats(first, last)
    if np.all(ell % 1 == 0) and len(ell) > 1 and np.median(np.diff(np.sort(ell))) == 1:
        return top_hats(ell.astype(int), ell.astype(int))
    # The archive averages C_l with weights l(l+1) over 30 multipoles, fewer in the last band.
    first = (ell // _PLA_WIDTH * _PLA_WIDTH).astype(int)
    lmax = _PLA_LMAX_POLARISED if ell.max() < 1990 else _PLA_LMAX_TT  # TE and EE end at 1988
    last = np.minimum(first + _PLA_WIDTH - 1, lmax)
    if np.all(first <= last):
        flat = top_hats(first, last)
        mean = flat @ (_L * (_L + 1.0))
        if np.allclose(flat @ (_L**2 * (_L + 1.0)) / mean, ell, atol=6e-3, rtol=0):
            return sparse.diags_array(ell * (ell + 1) / mean) @ flat
    raise InputError(
        f"{table.name} holds bands, but not their shapes. Add columns lmin and lmax, or give "
        "`windows` under `data`."
    )


def _check_overlaps(table: Table, windows: Any, correlated: bool) -> None:
    """Refuse a band that lies mostly in another or, if a covariance is given, is another."""
    products = sparse.csr_array(windows @ windows.T)
    pairs = sparse.tril(products, -1, format="coo")
    norms = products.diagonal()[[pairs.row, pairs.col]]
    shared = pairs.data > (0.99 * norms.max(axis=0) if correlated else 0.51 * norms.min(axis=0))
    table.require(
        ~np.isin(np.arange(len(table)), pairs.row[shared]),
        "a band above has the same multipoles, which would count twice. Remove one.",
    )


def _layout(name: str) -> Layout:
    def spellings(spectrum: str) -> tuple[str, ...]:
        return spectrum.upper(), f"Dl_{spectrum.upper()}", f"D_{spectrum.upper()}"

    power = ("Dl", "D_ell", *spellings(name), "power", "bandpower", "value")
    errors = f"sigma_{name.upper()}", f"{name.upper()}_err"
    rivals = [each for other in (*CMB_SPECTRA, "bb", "tb", "eb", "pp") for each in spellings(other)]
    # Two spare columns may be the parts of the error, as in WMAP's files.
    return Layout(("multipole", "band power"), _ELL, power, errors, _SIGMA, rivals, second=3)


def _read_spectrum(
    table: Table, name: str, windows: Source, matrix: Source
) -> tuple[Array, Array, Array, Any]:
    if table.find(["Cl", "C_ell"]) is not None and table.find(["Dl", "D_ell"]) is None:
        raise InputError(
            f"{table.name} holds C_l. Give D_l = l(l+1) C_l / 2 pi in muK^2, named Dl."
        )
    layout = _layout(name)
    columns = table.values(layout) if is_given(matrix) else table.measurements(layout)
    ell, values = _multipoles(table, columns[0], whole=False), table.numbers(columns[1])
    table.require(earlier_copies(ell) == 0, "this l came before. Give one file for each spectrum.")
    errors = np.ones((2, len(ell)))
    if is_given(matrix) or columns[2] is None:
        table.report(l=columns[0], **{name.upper(): columns[1]}, covariance=describe(matrix))
    else:
        upper = table.beside(columns[1], ["+dDl"], layout)
        errors = table.columns([columns[2], upper or columns[2]])
        table.require((errors > 0).all(axis=0) | (ell < 2), "errors must be positive.")
        table.report(l=columns[0], **{name.upper(): columns[1]}, error=columns[2], upper=upper)
    shapes = _read_windows(windows, len(ell)) if is_given(windows) else _implied_windows(table, ell)
    _check_overlaps(table, shapes, is_given(matrix))
    return ell, values, np.where(errors > 0, errors, 1), shapes


def is_one_table(data: Any) -> bool:
    """Whether `data` is a table, and not a mapping from spectra to their tables."""
    return not isinstance(data, Mapping) or any(key(str(name)) in map(key, _ELL) for name in data)


def read_spectra(sources: Mapping[str, Any]) -> Reading:
    """Bands from tables under the keys TT, TE and EE, with optional `windows` and `covariance`."""
    given = {str(name).lower(): value for name, value in sources.items() if is_given(value)}
    matrix, windows = given.pop("covariance", None), given.pop("windows", {})
    names = [name for name in CMB_SPECTRA if name in given]
    if is_one_table(windows):
        windows = dict.fromkeys(names, windows)
    windows = {str(name).lower(): value for name, value in windows.items()}
    if not names or not set(names).issuperset([*given, *windows]):
        raise InputError(
            "Under `data`, name a file for TT, TE or EE, and optionally `covariance` and "
            f"`windows` for the same spectra. Found: {', '.join(map(str, [*sources, *windows]))}."
        )
    if is_given(matrix) and list(given) != names:
        raise InputError(
            "List the spectra in the order TT, TE, EE, which the covariance must have."
        )
    tables = {name: Table(given[name], _layout(name).wanted) for name in names}
    parts = [_read_spectrum(tables[name], name, windows.get(name), matrix) for name in names]
    ell, values, errors = (np.hstack([part[field] for part in parts]) for field in range(3))
    spectrum = np.repeat([CMB_SPECTRA.index(n) for n in names], [len(part[0]) for part in parts])
    unconfirmed = []
    if is_given(matrix):
        title = f"The covariance in {describe(matrix)}"
        covariance = Covariance(read_matrix(matrix, len(ell)), title)
        errors = np.tile(covariance.sigma, (2, 1))
        for name, table in tables.items():
            own = covariance.select(spectrum == CMB_SPECTRA.index(name))
            column = table.values(_layout(name))[2]
            if not confirmed_by_errors(own, table, column, " Its order is TT, TE, EE."):
                unconfirmed.append(name)
    else:
        covariance = Covariance(errors.mean(axis=0) ** 2)
    shapes = sparse.csr_array(sparse.vstack([part[3] for part in parts]))
    places = {
        (name, centre): tables[name].place(row)
        for name, part in zip(names, parts, strict=True)
        for row, centre in enumerate(part[0])
    }
    bands = BandPowers(spectrum, ell, values, covariance, shapes, errors)
    return Reading(bands, is_given(matrix), places, tuple(unconfirmed))


def add_sky_correlation(bands: BandPowers, spectra: Array) -> BandPowers:
    """For spectra that come with errors alone: the correlation between TT, TE and EE.

    Signal plus noise follows from the errors, with the sky fraction read from the TT bands
    closest to cosmic variance, or else Planck's. Without this, one sky would count as three.
    """
    if len(bands.names) == 1:
        return bands
    full_sky = bands.covariance.sigma * np.sqrt(bands.modes / 2)
    root_fraction = SKY_FRACTION**0.5
    if "tt" in bands.names:
        signal = (bands.bin(spectra) / full_sky)[bands.spectrum == 0]
        root_fraction = min(1, np.percentile(signal, 90))
    totals = []
    for index in (0, 2):
        # TE's variance is (TT EE + TE^2) / modes, which stands in for a missing spectrum.
        source = bands.spectrum == (index if CMB_SPECTRA[index] in bands.names else 1)
        order = np.argsort(bands.ell[source])
        total = root_fraction * full_sky[source][order]
        totals.append(np.interp(bands.ell, bands.ell[source][order], total))
    if "ee" not in bands.names or "tt" not in bands.names:
        te = through_windows(bands.windows, spectra)[1]
        cross = totals[0] if "ee" in bands.names else totals[1]  # the one that TE stood in for
        totals = [np.maximum(2 * cross**2 - te**2, te**2), np.ones(len(te))]
    return correlate(bands, spectra, *totals)
