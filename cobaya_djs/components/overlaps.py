"""CMB likelihoods that would count one sky twice."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from cobaya_djs.components.sky import PLANCK
from cobaya_djs.data.bands import CMB_SPECTRA, BandPowers
from cobaya_djs.errors import InputError


@dataclass(frozen=True)
class Footprint:
    """The multipoles that a likelihood uses. Two that share any mark measure the same sky."""

    marks: set[Any]
    ranges: dict[str, tuple[float, float]]


def band_footprint(data: Any, bands: BandPowers) -> Footprint:
    """Marked by the bands themselves and by their files, so that no spelling hides them."""
    measured = np.column_stack([bands.ell, bands.values, bands.covariance.sigma])
    marks: set[Any] = {row.tobytes() for row in measured.astype(np.float32)}
    sources = data.items() if isinstance(data, Mapping) else [("tt", data)]
    for key, source in sources:
        if str(key).lower() in CMB_SPECTRA and isinstance(source, str | os.PathLike):
            planck = str(source).lower() in PLANCK or "COM_PowerSpect" in str(source)
            simulated = "simulated" * bands.simulated
            marks.add("Planck" if planck else simulated or Path(source).expanduser().resolve())
    centres = {name: bands.ell[bands.spectrum == CMB_SPECTRA.index(name)] for name in bands.names}
    return Footprint(marks, {name: (ell.min(), ell.max()) for name, ell in centres.items()})


def _planck_ranges(likelihood: Any) -> dict[str, tuple[float, float]]:
    family = " ".join(f"{cls.__module__}.{cls.__name__}" for cls in type(likelihood).__mro__)
    if "planck" not in family.lower():
        return {}
    if "lensing" in family.lower():
        return {"pp": (2, np.inf)}
    if hasattr(likelihood, "used_bins"):  # plik_lite, whose bands may have been cut
        centres = zip(CMB_SPECTRA, (likelihood.lav[b] for b in likelihood.used_bins), strict=True)
        return {name: (ell.min(), ell.max()) for name, ell in centres if len(ell)}
    requested = dict(likelihood.get_requirements()).get("Cl", {})
    return {name.lower(): (2 if top < 30 else 30, top) for name, top in requested.items()}


def check_cmb_overlaps(likelihoods: dict[str, Any]) -> None:
    ours = {
        name: each.footprint for name, each in likelihoods.items() if hasattr(each, "footprint")
    }
    used = {
        name: ours.get(name) or Footprint({"Planck"}, _planck_ranges(each))
        for name, each in likelihoods.items()
    }
    for first, second in combinations(used, 2):
        shared = used[first].marks & used[second].marks
        pairs = product(used[first].ranges.items(), used[second].ranges.items()) if shared else ()
        for (one, (a, b)), (two, (c, d)) in sorted(pairs, key=lambda p: p[0][0] != p[1][0]):
            low, high = max(a, c), min(b, d)
            # The spectra of one sky are correlated, but for the lowest multipoles and lensing.
            correlated = (first in ours or second in ours) and high >= 30 and "pp" not in (one, two)
            if low <= high and (one == two or correlated):
                sky = "Planck" if "Planck" in shared else "the same"
                spectra = " and ".join(dict.fromkeys((one.upper(), two.upper())))
                raise InputError(
                    f"{first} and {second} use {sky} {spectra} at l = {low:g} to {high:g}, which "
                    "counts one sky twice. Remove one, or part them with `lmin` and `lmax`."
                )
