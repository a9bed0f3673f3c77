"""CMB likelihoods that would count one sky twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from cobaya_djs.components.surveys import lineage, surveys_of
from cobaya_djs.data.bands import CMB_SPECTRA, LMIN, BandPowers
from cobaya_djs.data.catalogue import measured_by, sets_holding
from cobaya_djs.data.description import DataSet
from cobaya_djs.data.files import is_path
from cobaya_djs.errors import InputError

Ranges = dict[str, tuple[float, float]]  # the first and the last multipole of each spectrum


@dataclass(frozen=True)
class Footprint:
    """The multipoles that a likelihood uses. Two that share a sky or a mark measure one sky."""

    skies: set[str]
    ranges: Ranges
    marks: frozenset[bytes | Path] = frozenset()
    if_counted_twice: str = ""


def band_footprint(data: Any, data_set: DataSet | None, bands: BandPowers) -> Footprint:
    """Marked by the bands themselves and by their files, so that no spelling hides them."""
    measured = np.column_stack([bands.ell, bands.values, bands.covariance.sigma])
    marks: set[bytes | Path] = {row.tobytes() for row in measured.astype(np.float32)}
    if data_set:
        origins, tables = [data_set], [data_set.source]
    else:
        sources = data.items() if isinstance(data, Mapping) else [("tt", data)]
        tables = [
            path for key, path in sources if str(key).lower() in CMB_SPECTRA and is_path(path)
        ]
        origins = [each for table in tables for each in sets_holding(table, "cmb")]
    marks |= {Path(table).expanduser().resolve() for table in tables}
    centres = {name: bands.ell[bands.spectrum == CMB_SPECTRA.index(name)] for name in bands.names}
    mend = data_set.if_counted_twice if data_set else ""
    return Footprint(set(measured_by(origins)), _spans(centres), frozenset(marks), mend)


def _spans(centres: Mapping[str, Any]) -> Ranges:
    return {name: (ell.min(), ell.max()) for name, ell in centres.items() if len(ell)}


def _footprint(likelihood: Any) -> Footprint:
    """Ours know theirs. That of another likelihood follows from its class and what it asks for."""
    if isinstance(own := getattr(likelihood, "footprint", None), Footprint):
        return own
    skies = surveys_of(likelihood)
    if not skies:
        return Footprint(skies, {})
    if "lensing" in lineage(likelihood):
        return Footprint(skies, {"pp": (2, np.inf)})
    if hasattr(likelihood, "used_bins"):  # plik_lite, whose bands may have been cut
        centres = (likelihood.lav[bins] for bins in likelihood.used_bins)
        return Footprint(skies, _spans(dict(zip(CMB_SPECTRA, centres, strict=True))))
    needs = likelihood.get_requirements()
    requested = needs.get("Cl", {}) if isinstance(needs, Mapping) else {}
    ranges: Ranges = {
        name.lower(): (2 if top < LMIN else LMIN, top) for name, top in requested.items()
    }
    return Footprint(skies, ranges)


def _counted_twice(first: Footprint, second: Footprint) -> str:
    """The spectra and multipoles that both use of one sky, in words; empty if none."""
    skies = first.skies & second.skies
    if not skies and first.marks.isdisjoint(second.marks):
        return ""
    # Cobaya's own likelihoods of different spectra are made to go together.
    has_bands = bool(first.marks or second.marks)
    pairs = product(first.ranges, second.ranges)
    for one, two in sorted(pairs, key=lambda pair: pair[0] != pair[1]):
        starts, ends = zip(first.ranges[one], second.ranges[two], strict=True)
        low, high = max(starts), min(ends)
        # The spectra of one sky are correlated, but for the lowest multipoles and lensing.
        correlated = has_bands and high >= LMIN and "pp" not in (one, two)
        if low <= high and (one == two or correlated):
            spectra = " and ".join(dict.fromkeys((one.upper(), two.upper())))
            return f"{min(skies, default='the same')} {spectra} at l = {low:g} to {high:g}"
    return ""


def check_cmb_overlaps(likelihoods: dict[str, Any]) -> None:
    footprints = {name: _footprint(each) for name, each in likelihoods.items()}
    for (name, first), (other, second) in combinations(footprints.items(), 2):
        if shared := _counted_twice(first, second):
            usual = "Remove one, or part them with `lmin` and `lmax`."
            mend = first.if_counted_twice or second.if_counted_twice or usual
            raise InputError(f"{name} and {other} use {shared}, which counts one sky twice. {mend}")
