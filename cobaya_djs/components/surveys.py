"""The skies and surveys behind other packages' likelihoods, which have no description."""

import re
from typing import Any

# A pattern in the names of a likelihood's class and its bases, and the name that descriptions
# give to its data under `measures`. eBOSS's LRGs include BOSS's CMASS.
PATTERNS = {
    r"planck": "Planck",
    r"\.actdr6(?!lens)\w*$": "ACT",
    r"^cobaya\.likelihoods\.base_classes\.sn\.": "the nearby supernovae",
    r"^cobaya\..*(h0\.riess|pantheonplusshoes)": "SH0ES",
    r"^cobaya\..*sixdf": "6dFGS",
    r"^cobaya\..*sdss_dr7_mgs": "SDSS MGS",
    r"^cobaya\..*(sdss_dr12|sdss_dr16.*lrg)": "BOSS galaxies",
    r"^cobaya\..*sdss_dr16.*_qso": "eBOSS quasars",
    r"^cobaya\..*(sdss_dr16.*_ly|eboss_bao_lya)": "BOSS Lyman-alpha",
    r"^cobaya\..*desi_": "DESI",
}


def lineage(likelihood: Any) -> str:
    """The full names of a likelihood's class and its bases, in lower case, one on each line."""
    names = (f"{cls.__module__}.{cls.__name__}" for cls in type(likelihood).__mro__)
    return "\n".join(names).lower()


def surveys_of(likelihood: Any) -> set[str]:
    names = lineage(likelihood)
    return {name for pattern, name in PATTERNS.items() if re.search(pattern, names, re.MULTILINE)}
