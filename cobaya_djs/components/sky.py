"""The band powers that the options of the CMB likelihoods name."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from cobaya.tools import resolve_packages_path

from cobaya_djs.data.band_checks import check_bands
from cobaya_djs.data.bands import CMB_SPECTRA, LMIN, BandPowers
from cobaya_djs.data.catalogue import named_set
from cobaya_djs.data.download import checked_files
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
    "simulation": _simulate,
}


def _spectrum_names(spectra: Any) -> list[str]:
    text = " ".join(map(str, spectra)) if isinstance(spectra, list | tuple) else str(spectra)
    letters = "".join(text.lower().replace(",", " ").split())
    names = [letters[start : start + 2] for start in range(0, len(letters), 2)]
    if not names or not set(names) <= set(CMB_SPECTRA):
        raise InputError(f"`spectra` takes any of TT, TE and EE, not {spectra!r}.")
    return names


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
    if data_set := named_set(data, "cmb"):
        files = checked_files(data_set, packages_path or resolve_packages_path())
        reading = data_set.read(_READERS, files)
    elif is_one_table(data):
        reading = read_spectra({names[0] if names else "tt": data})
    else:
        reading = read_spectra(data)
    bands = reading.bands.select(
        names or reading.bands.names,
        LMIN if lmin is None else max(lmin, 2),
        float("inf") if lmax is None else lmax,
    )
    fiducial = fiducial_spectra(bands.lmax)
    check_bands(bands, fiducial, reading.places, reading.unconfirmed)
    return bands if reading.has_covariance else add_sky_correlation(bands, fiducial)
