"""Which data a finished run used, however its options spell them."""

import os
from pathlib import Path
from typing import Any

from cobaya_djs.storage import fingerprint

_SAME = {
    "cobaya_djs.LowE": "planck_2018_lowl.EE",
    "cobaya_djs.Lensing": "planck_2018_lensing.native",
}
_SKY = ("data", "spectra", "lmin", "lmax")
_PLIK_LITE = {
    "planck_2018_highl_plik.TTTEEE_lite_native": ("plik_lite", None, 30, None),
    "planck_2018_highl_plik.TT_lite_native": ("plik_lite", "TT", 30, None),
}
_SPECTRA = ("TT", "TE", "EE")
_NAMED_SKIES = ("plik_lite", "pla", "pla_binned", "simulated")
_PROBES = {"supernovae": "sn", "bao": "bao", "hubble": "hubble"}


def _identity(source: Any) -> str:
    """A file's contents if it can be found from here, and else its name in one spelling."""
    try:
        return fingerprint(Path(str(source)).expanduser().read_bytes().hex())
    except (OSError, ValueError, RuntimeError):
        return os.path.normpath(str(source)).lower()


def _sky(data: Any, spectra: Any, lmin: float | None, lmax: float | None) -> set[str]:
    asked = [name for name in _SPECTRA if name in str(spectra).upper()]
    if isinstance(data, dict):
        sources = {str(key).upper(): source for key, source in data.items() if source is not None}
    elif str(data).lower() in _NAMED_SKIES:
        sources = dict.fromkeys(_SPECTRA, data)
    else:  # one table
        sources = {asked[0] if asked else "TT": data}
    limits = float(30 if lmin is None else lmin), float(lmax or "inf")
    used = (name for name in asked or _SPECTRA if name in sources)
    return {f"{name} {_identity(sources[name])} {limits}" for name in used}


def data_of(info: dict[str, Any]) -> set[str]:
    """Names for a run's data that do not depend on which of the likelihoods read them."""
    names = set()
    for label, options in info["likelihood"].items():
        block = options if isinstance(options, dict) else {}
        name = str(block.get("class") or label)
        if name in _PLIK_LITE or all(key in block for key in _SKY):
            names |= _sky(*_PLIK_LITE.get(name) or [block[key] for key in _SKY])
        elif name.startswith("cobaya_djs.") and "bao" in block:
            given = (key for key in _PROBES if block.get(key))
            names |= {f"{_PROBES[key]}.{_identity(block[key])}" for key in given}
        else:
            names.add(_SAME.get(name, name))
    return names
