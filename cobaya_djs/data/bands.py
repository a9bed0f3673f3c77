"""CMB band powers with their windows and covariance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from cobaya_djs.data.covariance import Covariance
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint

CMB_SPECTRA = ("tt", "te", "ee")
MAX_MULTIPOLE = 10_000
LMIN = 30  # below which band powers are not Gaussian, and Planck changes likelihood
# A cap on r^2 = TE^2 / (TT EE). It keeps the covariance positive where errors misjudge the noise.
_MAX_R_SQUARED = 0.8


@dataclass(frozen=True)
class BandPowers:
    """Bands of D_l = l(l+1) C_l / 2 pi in muK^2, in the order TT, TE, EE."""

    spectrum: Array  # each band's index in CMB_SPECTRA
    ell: Array  # band centres
    values: Array
    covariance: Covariance
    windows: Any  # sparse (bands, lmax + 1): a band is its row times its spectrum's D_l
    errors: Array  # (2, bands): below and above, as the publisher quotes them
    simulated: bool = False
    patches: Array | None = None  # each band's patch by name, if a spectrum has several

    @property
    def patch(self) -> Array:
        return np.full(len(self.ell), "") if self.patches is None else self.patches

    @property
    def series(self) -> Array:
        """For each band, a number that stands for its spectrum in its patch."""
        return self.spectrum + len(CMB_SPECTRA) * np.unique(self.patch, return_inverse=True)[1]

    @property
    def lmax(self) -> int:
        return int(self.windows.indices.max())

    @property
    def names(self) -> list[str]:
        return [CMB_SPECTRA[index] for index in np.unique(self.spectrum)]

    @property
    def modes(self) -> Array:
        """Each band's number of modes: the sum of 2l + 1, for a window of any shape."""
        multiplicity = 2.0 * np.arange(self.windows.shape[1]) + 1
        return np.asarray(self.windows.sum(axis=1) ** 2 / (self.windows**2 @ (1 / multiplicity)))

    def binning(self, length: int) -> Any:
        """The sparse matrix that bins TT, TE and EE laid end to end, each of this length."""
        rows = self.windows.tocoo()
        columns = rows.col + length * self.spectrum[rows.row]
        return sparse.csr_array((rows.data, (rows.row, columns)), (len(self.ell), 3 * length))

    def bin(self, spectra: Array) -> Array:
        """The bands of D_l given as rows TT, TE, EE from l = 0."""
        return np.asarray(self.binning(spectra.shape[1]) @ spectra[:3].ravel())

    def select(self, spectra: Sequence[str], lmin: float, lmax: float) -> "BandPowers":
        """The bands of these spectra whose centres lie in the range."""
        for name in set(spectra).difference(self.names):
            raise InputError(f"The data have no {name.upper()}. Take it out of `spectra`.")
        wanted = np.isin(self.spectrum, [CMB_SPECTRA.index(name) for name in spectra])
        keep = wanted & (self.ell >= lmin) & (self.ell <= lmax)
        for index in set(self.spectrum[wanted]).difference(self.spectrum[keep]):
            ell = self.ell[self.spectrum == index]
            raise InputError(
                f"No {CMB_SPECTRA[index].upper()} band lies in {lmin:g} <= l <= {lmax:g}: they "
                f"span {ell.min():g} to {ell.max():g}. Change `lmin`, `lmax` or `spectra`."
            )
        return self.take(np.flatnonzero(keep))

    def ending_by(self, limits: Mapping[str, float]) -> "BandPowers":
        """The bands whose windows end by their spectrum's limit."""
        last = (sparse.csr_array(self.windows != 0) * np.arange(self.windows.shape[1])).max(axis=1)
        limit = np.array([limits.get(name, np.inf) for name in CMB_SPECTRA])[self.spectrum]
        return self.take(np.flatnonzero(last.toarray().ravel() <= limit))

    def take(self, keep: Array) -> "BandPowers":
        """The bands with these indices, which must rise."""
        return replace(
            self,
            patches=None if self.patches is None else self.patches[keep],
            spectrum=self.spectrum[keep],
            ell=self.ell[keep],
            values=self.values[keep],
            covariance=self.covariance.select(np.isin(np.arange(len(self.ell)), keep)),
            windows=self.windows[keep],
            errors=self.errors[:, keep],
        )

    def fingerprint(self) -> str:
        # Single precision, so that the last bit of a machine's arithmetic does not count.
        parts = (self.ell, self.values, self.covariance.sigma, self.windows.data)
        total = np.float32(abs(self.covariance.matrix).sum())
        return fingerprint(*(part.astype(np.float32) for part in parts), str(total))


class Series(NamedTuple):
    """The bands of one spectrum in one patch."""

    spectrum: str
    patch: str
    ell: Array
    values: Array
    windows: Any  # (bands, multipoles), from l = 0


def assemble(series: Sequence[Series], matrix: Array, source: str) -> BandPowers:
    """Bands in the order TT, TE, EE, from series in any order and their covariance in that one."""
    counts = [len(each.ell) for each in series]
    spectrum = np.repeat([CMB_SPECTRA.index(each.spectrum) for each in series], counts)
    order = np.argsort(spectrum, kind="stable")
    ell = np.concatenate([each.ell for each in series])[order]
    values = np.concatenate([each.values for each in series])[order]
    shapes = [sparse.csr_array(each.windows, copy=True) for each in series]
    for shape in shapes:
        if not (np.isfinite(values).all() and np.isfinite(shape.data).all()):
            raise InputError(f"{source} holds NaN or infinity. Give finite bands and windows.")
        if shape[:, MAX_MULTIPOLE + 1 :].count_nonzero():
            raise InputError(
                f"{source} has windows beyond l = {MAX_MULTIPOLE}. Remove those bands."
            )
        shape.resize(shape.shape[0], MAX_MULTIPOLE + 1)
    windows = sparse.csr_array(sparse.vstack(shapes))[order]
    windows.eliminate_zeros()
    covariance = Covariance(matrix[np.ix_(order, order)], f"The covariance in {source}")
    errors = np.tile(covariance.sigma, (2, 1))
    patches = np.repeat([each.patch for each in series], counts)[order]
    return BandPowers(spectrum[order], ell, values, covariance, windows, errors, patches=patches)


def join(parts: Mapping[str, BandPowers], source: str) -> BandPowers:
    """Independent sets of bands as one. Each becomes a patch of its name."""
    series, matrices = [], []
    for patch, bands in parts.items():
        for name in bands.names:
            own = np.flatnonzero(bands.spectrum == CMB_SPECTRA.index(name))
            series.append(
                Series(name, patch, bands.ell[own], bands.values[own], bands.windows[own])
            )
        matrices.append(sparse.csr_array(bands.covariance.matrix).toarray())
    return assemble(series, linalg.block_diag(*matrices), source)


def through_windows(windows: Any, spectra: Array) -> Array:
    """TT, TE and EE, given as rows of D_l from l = 0, each in every window: shape (3, bands)."""
    return np.asarray(windows[:, : spectra.shape[1]] @ spectra[:3].T).T


def top_hats(first: Array, last: Array, heights: Array | None = None) -> Any:
    """Windows from l = `first` to `last`: the mean of D_l, or `heights[l]` as they are."""
    widths = last - first + 1
    band = np.repeat(np.arange(len(first)), widths)
    place_in_band = np.arange(widths.sum()) - (np.cumsum(widths) - widths)[band]
    ell = first[band] + place_in_band
    entries = 1 / widths[band] if heights is None else heights[ell]
    return sparse.csr_array((entries, (band, ell)), (len(first), MAX_MULTIPOLE + 1))


def sky_correlation(bands: BandPowers, squared: Array) -> Any:
    """The correlation matrix of TT, TE and EE where they share a band, on a Gaussian sky.

    `squared` is r |r| for each band, with r = TE / sqrt(TT EE), noise included.
    """
    order = np.lexsort((bands.spectrum, bands.ell))
    correlation = sparse.eye_array(len(order))
    for gap in (1, 2):
        first, second = order[:-gap], order[gap:]
        shared = bands.ell[first] == bands.ell[second]
        first, second = first[shared], second[shared]
        r2 = squared[first]
        with_te = np.sign(r2) * np.sqrt(2 * abs(r2) / (1 + abs(r2)))
        entries = np.where(bands.spectrum[second] - bands.spectrum[first] == 2, abs(r2), with_te)
        upper = sparse.coo_array((entries, (first, second)), correlation.shape)
        correlation = correlation + upper + upper.T
    return correlation


def correlate(bands: BandPowers, spectra: Array, total_tt: Array, total_ee: Array) -> BandPowers:
    """Give independent bands the correlation that comes of seeing one sky.

    The totals are signal plus noise for each band, and `spectra` is a fiducial model.
    """
    te = through_windows(bands.windows, spectra)[1]
    squared = np.clip(te * abs(te) / (total_tt * total_ee), -_MAX_R_SQUARED, _MAX_R_SQUARED)
    sigma = sparse.diags_array(bands.covariance.sigma)
    return replace(bands, covariance=Covariance(sigma @ sky_correlation(bands, squared) @ sigma))
