"""Refusals of band powers that cannot be data, by comparison with a fiducial model."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from cobaya_djs.data.bands import CMB_SPECTRA, LMIN, BandPowers, through_windows
from cobaya_djs.data.chance import is_improbable, rounding_step
from cobaya_djs.data.inverses import check_scatter
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

Places = Mapping[tuple[str, float], str]  # for each spectrum and band centre, its file and line

_PLACEHOLDERS = (0, -1, 99, -99, 999, -999, 9999, -9999, 99999, -99999, -99.9, -999.9, -9999.9)


@dataclass(frozen=True)
class _Spectrum:
    """One spectrum's bands, in muK^2. `fiducial` has the model's TT, TE and EE in these bands."""

    name: str
    ell: Array
    values: Array
    sigma: Array
    modes: Array
    fiducial: Array
    places: Places

    @property
    def model(self) -> Array:
        return np.asarray(self.fiducial[CMB_SPECTRA.index(self.name)])

    def refuse(self, bad: Array, fault: str) -> None:
        for ell in self.ell[bad][:1]:
            place = self.places.get((self.name, ell), f"{self.name.upper()} at l = {ell:g}")
            raise InputError(f"{place}: {fault}")


def check_bands(
    bands: BandPowers, spectra: Array, places: Places, unconfirmed: Collection[str] = ()
) -> None:
    """Refuse bands that are not measurements of D_l in muK^2. `spectra` is a fiducial model."""
    fiducial = through_windows(bands.windows, spectra)
    for name in bands.names:
        own = bands.spectrum == CMB_SPECTRA.index(name)
        columns = bands.ell, bands.values, bands.covariance.sigma, bands.modes
        ell, values, sigma, modes = (column[own] for column in columns)
        spectrum = _Spectrum(name, ell, values, sigma, modes, fiducial[:, own], places)
        _check_placeholders(spectrum)
        _check_amplitude(spectrum)
        _check_errors(spectrum)
        if name in unconfirmed:
            model = spectra[CMB_SPECTRA.index(name)]
            slope = np.gradient(model)
            curves = np.array([model, slope, np.gradient(slope)])  # peaks may move and flatten
            shapes = through_windows(bands.windows, curves)[:, own]
            check_scatter(name.upper(), bands.covariance.select(own), ell, values, shapes)


def _check_placeholders(bands: _Spectrum) -> None:
    mend = "Remove the row, or leave it out with `lmin` or `lmax`."
    step = rounding_step(bands.values)
    for placeholder in _PLACEHOLDERS:
        found = bands.values == placeholder
        # The chance that a measurement rounds to it, if the model is good to 10%.
        width = np.hypot(bands.sigma, 0.1 * bands.model)
        distance = (placeholder - bands.model) / width
        chance = step * np.exp(-(distance**2) / 2) / (np.sqrt(2 * np.pi) * width)
        improbable = is_improbable(found.sum(), np.minimum(chance, 1).sum())
        bands.refuse(
            found & (improbable | (abs(distance) > 5)),
            f"{placeholder} is a placeholder, not a band power. {mend}",
        )
    scale = (
        np.sqrt(abs(bands.fiducial[0] * bands.fiducial[2])) if bands.name == "te" else bands.model
    )
    far = abs(bands.values - bands.model) > scale + 10 * bands.sigma
    if far.mean() < 0.5:  # or else the units are at fault
        bands.refuse(far, f"this band power is far off the CMB's spectrum. {mend}")


def _check_amplitude(bands: _Spectrum) -> None:
    name, model, data = bands.name.upper(), bands.model / bands.sigma, bands.values / bands.sigma
    ratio = model @ data / (model @ model)
    if abs(ratio - 1) > max(0.4, 6 / np.linalg.norm(model)):
        raise InputError(
            f"The {name} data are {ratio:.2g} times the Planck best fit. Give {name} as "
            "D_l = l(l+1) C_l / 2 pi in muK^2: multiply C_l by l(l+1) / 2 pi, and K^2 by 1e12. "
            "If the table is another spectrum, say which in `spectra`."
        )


def _check_errors(bands: _Spectrum) -> None:
    tt, te, ee = bands.fiducial
    for name, spectrum in ("TT", tt), ("EE", ee):
        alike = abs(bands.sigma - spectrum) < 0.25 * spectrum
        # Errors can follow a spectrum for a while, but not through its peaks.
        if alike.mean() > 0.9 and spectrum.max() > 3 * spectrum.min():
            bands.refuse(
                alike,
                f"the errors are the {name} spectrum. Give errors, under a header `l Dl sigma`.",
            )
    variance = tt * ee + te**2 if bands.name == "te" else 2 * bands.model**2
    below = bands.sigma < np.sqrt(variance / bands.modes) / 3
    # EE's lowest multipoles go as tau^2, so the fiducial model says little of any one of them.
    bands.refuse(
        below & ((bands.ell >= LMIN) | (below.mean() > 0.5)),
        f"the {bands.name.upper()} error is far below cosmic variance. Give errors in muK^2 "
        "under a header `l Dl sigma`, or a covariance in muK^4 that is not the inverse.",
    )
    if np.linalg.norm(np.sqrt(variance / 2) / bands.sigma) < 0.1:
        bands.refuse(
            bands.sigma > 0,
            f"the {bands.name.upper()} errors dwarf the whole spectrum. Give them in muK^2.",
        )
