"""What the likelihoods of distance data share: their data, its installation, and overlaps."""

import re
from typing import Any, ClassVar

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.likelihoods.base_classes import BAO, SN
from cobaya.log import get_logger
from cobaya.tools import VersionCheckError, resolve_packages_path

from cobaya_djs.components.base import Component
from cobaya_djs.data.expansion import ExpansionData
from cobaya_djs.data.selection import load_distances
from cobaya_djs.data.supernovae import NEARBY, Supernovae
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint

# The surveys behind Cobaya's BAO likelihoods, by their names. eBOSS's LRGs include BOSS's CMASS.
_COBAYA_SURVEYS = {
    "sixdf": "6dFGS",
    "sdss_dr7_mgs": "SDSS MGS",
    "sdss_dr12|sdss_dr16.*lrg": "BOSS galaxies",
    "sdss_dr16.*_qso": "eBOSS quasars",
    "sdss_dr16.*_ly|eboss_bao_lya": "BOSS Lyman-alpha",
    "desi_": "DESI",
}


class DistanceLikelihood(Component, Likelihood):
    """A subclass lists its data in `sets`, and Cobaya's installers of them in `_installers`."""

    _installers: ClassVar[dict[str, Any]] = {"bao.desi_dr2": BAO}
    sets: list[Supernovae | ExpansionData]

    @classmethod
    def is_installed(cls, **options: Any) -> bool:
        return all(installer.is_installed(**options) for installer in cls._installers.values())

    @classmethod
    def install(cls, **options: Any) -> bool:
        """Fetch the missing packages only, since Cobaya deletes a folder that it installs again."""
        log, done = get_logger(cls.__name__), True
        for name, installer in cls._installers.items():
            try:
                if installer.is_installed(**options, show_error=False):
                    log.info("Kept the data of %s. To replace them, install that by name.", name)
                else:
                    done &= installer.install(**options)
            except VersionCheckError:
                log.error("Replace the outdated data: `cobaya-install %s --upgrade`.", name)
                done = False
        return done

    def _load(self) -> tuple[Supernovae | None, ExpansionData | None]:
        return load_distances(vars(self), self.packages_path or resolve_packages_path())

    def fingerprint(self) -> str:
        return fingerprint(*(data.fingerprint for data in self.sets))

    def connect(self, model: Any) -> None:
        for name, other in model.likelihood.items():
            for data in self.sets:
                if other is not self and (shared := _overlap(data, other)):
                    has_both = "hubble_38" in f"{data.name} {getattr(other, 'hubble', '')}"
                    raise InputError(
                        f"{name} and {data.name} both hold {shared}, which would count twice. "
                        "Keep them in one likelihood only."
                        + " `hubble: chronometers_30` is hubble_38 without BAO."
                        * has_both
                    )


def _contents(likelihood: Any) -> tuple[set[str], list[Array]]:
    """The surveys that a likelihood is known to use, and its measurements as z + i value."""
    if isinstance(likelihood, DistanceLikelihood):
        sets = likelihood.sets
        return {s for data in sets for s in data.surveys}, [d.z + 1j * d.values for d in sets]
    if isinstance(likelihood, SN):
        return {NEARBY}, [likelihood.zcmb + 1j * likelihood.mag]
    if not isinstance(likelihood, BAO):
        return set(), []
    modules = [c.__module__ for c in type(likelihood).__mro__ if c.__module__.startswith("cobaya.")]
    surveys = {s for pattern, s in _COBAYA_SURVEYS.items() if re.search(pattern, modules[0])}
    table = likelihood.data
    return surveys, [np.asarray(table["z"] + 1j * table["value"])] if "value" in table else []


def _overlap(data: Supernovae | ExpansionData, other: Any) -> str:
    """What another likelihood shares with these data, in words; empty if nothing."""
    surveys, points = _contents(other)
    own = np.round(data.z + 1j * data.values, 6)
    if any(np.isin(own, np.round(theirs, 6)).any() for theirs in points):
        return "some of the same measurements"
    shared = sorted(surveys.intersection(data.surveys))
    return f"data from {' and '.join(shared)}" if shared else ""
