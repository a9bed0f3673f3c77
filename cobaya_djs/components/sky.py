"""The band powers that the options of the CMB likelihoods name."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from cobaya.tools import resolve_packages_path
from scipy import sparse

from cobaya_djs.data.band_checks import check_bands
from cobaya_djs.data.bands import CMB_SPECTRA, LMIN, BandPowers, join
from cobaya_djs.data.candl_sets import read_candl
from cobaya_djs.data.catalogue import limits_beside, named_set, parts_of
from cobaya_djs.data.description import DataSet
from cobaya_djs.data.download import checked_files
from cobaya_djs.data.sacc_files import read_sacc
from cobaya_djs.data.simulated_sky import simulate_sky
from cobaya_djs.data.spectra import (
    Reading,
    add_sky_correlation,
    is_one_table,
    read_plik_lite,
    read_spectra,
    read_tables,
)
from cobaya_djs.emulator.reference import fiducial_spectra
from cobaya_djs.errors import InputError


def _simulate(seed: int) -> Reading:
    return Reading(simulate_sky(fiducial_spectra(), seed))


_READERS: dict[str, Callable[..., Reading]] = {
    "tables": read_tables,
    "plik_lite": read_plik_lite,
    "sacc": read_sacc,
    "candl": read_candl,
    "simulation": _simulate,
}


def _read(data_set: DataSet, packages_path: str | None) -> Reading:
    """The parts of a set are independent, once each is cut where another takes over."""
    if not (parts := parts_of(data_set)):
        return data_set.read(_READERS, checked_files(data_set, packages_path))
    cut = {}
    for part in parts:
        reading = _read(part, packages_path)
        if not reading.has_covariance:
            raise InputError(f"{data_set.source}: {part.name} has no covariance. Choose another.")
        cut[part.name] = reading.bands.ending_by(limits_beside(parts, part.measures))
    return Reading(join(cut, str(data_set.source)))


def _check_patches(data_set: DataSet, bands: BandPowers) -> None:
    for name, nuisance in data_set.nuisances.items():
        for patch in set(nuisance.in_patch).difference(bands.patch):
            raise InputError(
                f"{data_set.source}: `{name}` has powers in `{patch}`, which is no patch of these "
                f"data. They have {', '.join(filter(None, np.unique(bands.patch))) or 'none'}."
            )


def _spectrum_names(spectra: Any) -> list[str]:
    text = " ".join(map(str, spectra)) if isinstance(spectra, list | tuple) else str(spectra)
    letters = "".join(text.lower().replace(",", " ").split())
    names = [letters[start : start + 2] for start in range(0, len(letters), 2)]
    if not names or not set(names) <= set(CMB_SPECTRA):
        raise InputError(f"`spectra` takes any of TT, TE and EE, not {spectra!r}.")
    return names


def _reading(data: Any, names: list[str] | None, packages_path: str | None) -> Reading:
    """All the bands of the option `data`. A lone table is the first of `names`."""
    if data_set := named_set(data, "cmb"):
        reading = _read(data_set, packages_path or resolve_packages_path())
        _check_patches(data_set, reading.bands)
        return reading
    return read_spectra({names[0] if names else "tt": data} if is_one_table(data) else data)


def correlation_across(
    data: Any, own: BandPowers, other: BandPowers, packages_path: str | None
) -> float:
    """The largest correlation between combinations of `own` bands of `data` and of `other` ones."""
    reading = _reading(data, own.names, packages_path)
    whole = reading.bands
    first, second = (
        np.isin(whole.ell + 1j * whole.values, bands.ell + 1j * bands.values)
        for bands in (own, other)
    )
    if not (reading.has_covariance and second.any()):
        return 0.0
    cross = sparse.csr_array(whole.covariance.matrix)[first][:, second].toarray()
    for rows in first, second:
        cross = whole.covariance.select(rows).whiten(cross).T
    return float(np.linalg.norm(cross, 2))


def _check_parts(data: Any, bands: BandPowers) -> None:
    data_set = named_set(data, "cmb")
    for part in set(data_set.parts if data_set else ()).difference(bands.patch):
        raise InputError(
            f"No band of {part} is left in `{data}`. Widen `lmin` and `lmax`, or name the rest "
            f"alone: {', '.join(np.unique(bands.patch))}."
        )


def load_sky(
    data: Any = "plik_lite",
    spectra: Any = None,
    lmin: float | None = LMIN,
    lmax: float | None = None,
    packages_path: str | None = None,
) -> BandPowers:
    """The band powers that these options of the CMB likelihoods name."""
    names = None if spectra in (None, "all") else _spectrum_names(spectra)
    limits: list[object] = [limit for limit in (lmin, lmax) if limit is not None]
    if not all(isinstance(limit, Real) and not isinstance(limit, bool) for limit in limits):
        raise InputError(f"`lmin` and `lmax` must be numbers, not {lmin!r} and {lmax!r}.")
    reading = _reading(data, names, packages_path)
    bands = reading.bands.select(
        names or reading.bands.names,
        LMIN if lmin is None else max(lmin, 2),
        float("inf") if lmax is None else lmax,
    )
    _check_parts(data, bands)
    fiducial = fiducial_spectra(bands.lmax)
    check_bands(bands, fiducial, reading.places, reading.unconfirmed)
    return bands if reading.has_covariance else add_sky_correlation(bands, fiducial)
