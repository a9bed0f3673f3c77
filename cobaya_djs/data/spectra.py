"""Readers of CMB spectra: plik_lite, the Planck archive's tables, and users' own files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import FortranFile

from cobaya_djs.data.bands import CMB_SPECTRA, MAX_MULTIPOLE, BandPowers, correlate, top_hats
from cobaya_djs.data.covariance import Covariance, read_matrix, require_errors
from cobaya_djs.data.simulated_sky import SKY_FRACTION
from cobaya_djs.data.tables import Table, checked_path, read_numbers
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, PathLike

PLIK_BANDS = (215, 199, 199)
PLANCK_LMIN = 30

_ELL = ("l", "ell", "multipole", "l_eff", "ell_eff", "l_center", "ell_center")
_SIGMA = ("sigma", "error", "err", "dDl", "-dDl", "sigma_Dl", "Dl_err", "Dl_error", "uncertainty")
_EDGES = (("lmin", "ell_min"), ("lmax", "ell_max"))
_L = np.arange(MAX_MULTIPOLE + 1)
_TO_C = 1 / np.maximum(_L * (_L + 1), 1)  # C_l / 2 pi per D_l


def read_plik_lite(folder: Path) -> BandPowers:
    """Planck 2018's foreground-marginalised bands, from Cobaya's installed copy."""
    size = sum(PLIK_BANDS)
    table = read_numbers(folder / "cl_cmb_plik_v22.dat")
    first, last = (read_numbers(folder / name).astype(int) for name in ("blmin.dat", "blmax.dat"))
    weights = np.append(np.zeros(PLANCK_LMIN), read_numbers(folder / "bweight.dat"))
    try:
        with FortranFile(checked_path(folder / "c_matrix_plik_v22.dat")) as file:
            lower = np.tril(file.read_reals().reshape(size, size))
        c_ell = table.reshape(size, 3)[:, 1]
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"The files in {folder} are damaged. Run `cobaya-install cobaya_djs.Gaussian --force`."
        ) from error
    band = np.concatenate([np.arange(count) for count in PLIK_BANDS])
    first, last = first[band] + PLANCK_LMIN, last[band] + PLANCK_LMIN
    ell = (first + last) / 2
    to_d = ell * (ell + 1) / (2 * np.pi)
    windows = top_hats(first, last, 2 * np.pi * weights * _TO_C[: len(weights)])
    covariance = Covariance((lower + np.tril(lower, -1).T) * np.outer(to_d, to_d))
    return BandPowers(
        spectrum=np.repeat(np.arange(3), PLIK_BANDS),
        ell=ell,
        values=c_ell * to_d,
        covariance=covariance,
        windows=sparse.diags_array(to_d) @ windows,
        errors=np.tile(covariance.sigma, (2, 1)),
    )


def _multipoles(table: Table, column: int, whole: bool = True) -> Array:
    ell = table.numbers(column)
    table.require((ell >= 0) & (ell <= MAX_MULTIPOLE), f"l must lie in 0 to {MAX_MULTIPOLE}.")
    table.require((ell % 1 == 0) | (not whole), "l must be a whole number here.")
    return ell.astype(int) if whole else ell


def _read_windows(path: PathLike, count: int) -> Any:
    table = Table(path)
    if table.width != count + 1:
        raise InputError(
            f"{path} has {table.width} columns. Give l, then one column for each of {count} bands."
        )
    ell = _multipoles(table, 0)
    table.require(np.diff(ell, prepend=ell[0] - 1) == 1, "windows need a row for every l in turn.")
    weights = sparse.coo_array(np.array([table.numbers(1 + band) for band in range(count)]))
    windows = sparse.csr_array((weights.data, (weights.row, ell[weights.col])), (count, len(_L)))
    if np.any(abs(windows.sum(axis=1) - 1) > 0.5):
        raise InputError(f"The windows in {path} must act on D_l, and each must sum to about 1.")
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
    first = (ell // 30 * 30).astype(int)
    last = np.minimum(first + 29, 1996 if ell.max() < 1990 else 2508)
    if np.all(first <= last):
        flat = top_hats(first, last)
        mean = flat @ (_L * (_L + 1.0))
        if np.allclose(flat @ (_L**2 * (_L + 1.0)) / mean, ell, atol=6e-3, rtol=0):
            return sparse.diags_array(ell * (ell + 1) / mean) @ flat
    raise InputError(
        f"{table.path} holds bands, but not their shapes. Add columns lmin and lmax, or give "
        "`windows` under `data`."
    )


def _read_spectrum(
    table: Table, name: str, windows: PathLike | None, need_errors: bool
) -> tuple[Array, Array, Array, Any]:
    if table.find(["Cl", "C_ell"]) is not None and table.find(["Dl", "D_ell"]) is None:
        raise InputError(
            f"{table.path} holds C_l. Give D_l = l(l+1) C_l / 2 pi in muK^2, named Dl."
        )
    power = ("Dl", "D_ell", name, f"Dl_{name}", f"D_{name}", "power", "bandpower", "value")
    sigma = (*_SIGMA, f"sigma_{name}", f"{name}_err")
    columns = table.locate(_ELL, power, *[sigma] * need_errors)
    ell = _multipoles(table, columns[0], whole=False)
    repeated = np.ones(len(ell), dtype=bool)
    repeated[np.unique(ell, return_index=True)[1]] = False
    table.require(~repeated, "this l came before. Give one file for each spectrum.")
    errors = np.ones((2, len(ell)))
    if need_errors:
        errors = np.array(
            [table.numbers(c) for c in (columns[2], table.find(["+dDl"]) or columns[2])]
        )
        table.require((errors > 0).all(axis=0) | (ell < 2), "errors must be positive.")
    shapes = _read_windows(windows, len(ell)) if windows else _implied_windows(table, ell)
    return ell, table.numbers(columns[1]), np.where(errors > 0, errors, 1), shapes


def read_spectra(files: Mapping[str, Any]) -> tuple[BandPowers, bool]:
    """Bands from tables under the keys TT, TE and EE, with optional `windows` and `covariance`.

    Also says whether a covariance was given.
    """
    given = {str(key).lower(): value for key, value in files.items() if value is not None}
    matrix, windows = given.pop("covariance", None), given.pop("windows", {})
    names = [name for name in CMB_SPECTRA if name in given]
    if not isinstance(windows, Mapping):
        windows = dict.fromkeys(names, windows)
    windows = {str(key).lower(): value for key, value in windows.items()}
    paths = [*given.values(), *windows.values(), matrix or ""]
    known = names and set(names).issuperset([*given, *windows])
    if not known or not all(isinstance(path, str | Path) for path in paths):
        raise InputError(
            "Under `data`, name a file for TT, TE or EE, and optionally `covariance` and "
            f"`windows`. Found: {dict(files)}."
        )
    if matrix and list(given) != names:
        raise InputError(
            "List the spectra in the order TT, TE, EE, which the covariance must have."
        )
    tables = {name: Table(given[name]) for name in names}
    parts = [_read_spectrum(tables[name], name, windows.get(name), not matrix) for name in names]
    ell, values, errors = (np.hstack([part[field] for part in parts]) for field in range(3))
    spectrum = np.repeat([CMB_SPECTRA.index(n) for n in names], [len(part[0]) for part in parts])
    if matrix:
        covariance = Covariance(read_matrix(matrix, len(ell)), f"The covariance {matrix}")
        errors = np.tile(covariance.sigma, (2, 1))
        for name, table in tables.items():
            own = covariance.select(spectrum == CMB_SPECTRA.index(name))
            require_errors(own, table, table.find(_SIGMA), " Its order is TT, TE, EE.")
    else:
        covariance = Covariance(errors.mean(axis=0) ** 2)
    shapes = sparse.csr_array(sparse.vstack([part[3] for part in parts]))
    return BandPowers(spectrum, ell, values, covariance, shapes, errors), bool(matrix)


def check_units(bands: BandPowers, spectra: Array) -> None:
    """Refuse data that are not D_l in muK^2, by comparing them with a fiducial model."""
    fiducial, sigma = bands.bin(spectra), bands.covariance.sigma
    for index in np.unique(bands.spectrum):
        inside, name = bands.spectrum == index, CMB_SPECTRA[index].upper()
        model, data = fiducial[inside] / sigma[inside], bands.values[inside] / sigma[inside]
        ratio = model @ data / (model @ model)
        if abs(ratio - 1) > max(0.4, 6 / np.linalg.norm(model)):
            raise InputError(
                f"The {name} data are {ratio:.2g} times the Planck best fit. Give {name} as "
                "D_l = l(l+1) C_l / 2 pi in muK^2: multiply C_l by l(l+1) / 2 pi, and K^2 by 1e12. "
                "If the table is another spectrum, say which in `spectra`."
            )
        if name != "TE" and np.median(model * np.sqrt(2 / bands.modes[inside])) > 3:
            raise InputError(
                f"The {name} errors are far below cosmic variance. Give them in the units of "
                "D_l, muK^2, and a covariance in muK^4."
            )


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
        te = bands.windows[:, : spectra.shape[1]] @ spectra[1]
        cross = totals["ee" not in bands.names]
        totals = [np.maximum(2 * cross**2 - te**2, te**2), np.ones(len(te))]
    return correlate(bands, spectra, *totals)
