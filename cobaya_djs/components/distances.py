"""What the likelihoods of distance data share: their data, its installation, and overlaps."""

from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.likelihoods.base_classes import BAO, SN
from cobaya.tools import resolve_packages_path

from cobaya_djs.components.base import Component
from cobaya_djs.components.peers import peers
from cobaya_djs.data.expansion import ExpansionData, load_expansion
from cobaya_djs.data.supernovae import PUBLISHED, Supernovae
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array, fingerprint


class DistanceLikelihood(Component, Likelihood):
    """A subclass lists its data in `sets`, and Cobaya's installers of them in `_installers`."""

    _installers: tuple[Any, ...] = (BAO,)
    sets: list[Supernovae | ExpansionData]

    @classmethod
    def is_installed(cls, **options: Any) -> bool:
        return all(installer.is_installed(**options) for installer in cls._installers)

    @classmethod
    def install(cls, **options: Any) -> bool:
        return all(installer.install(**options) for installer in cls._installers)

    def _packages(self) -> str | None:
        path: str | None = self.packages_path or resolve_packages_path()
        return path

    def _load_expansion(self) -> ExpansionData | None:
        options = self.bao, self.hubble, self.bao_covariance, self.hubble_covariance
        return load_expansion(*options, self.bao_rs_fid, self._packages()) if any(options) else None

    def fingerprint(self) -> str:
        return fingerprint(*(data.fingerprint for data in self.sets))

    def connect(self, model: Any) -> None:
        for name, other in peers(model).items():
            for data in self.sets:
                if other is not self and _overlap(data, other):
                    raise InputError(
                        f"{name} holds some of the data in {data.name}, which would count twice. "
                        "Keep them in one likelihood only."
                    )


def _overlap(data: Supernovae | ExpansionData, other: Any) -> bool:
    """Whether another likelihood has the same measurements, or published supernovae too."""
    sets = other.sets if isinstance(other, DistanceLikelihood) else []
    # The published samples share their nearby supernovae.
    if data.name in PUBLISHED and (isinstance(other, SN) or any(s.name in PUBLISHED for s in sets)):
        return True
    points: list[Array] = [s.z + 1j * s.values for s in sets]
    if isinstance(other, BAO) and "value" in other.data:
        points.append(np.asarray(other.data["z"] + 1j * other.data["value"]))
    own = np.round(data.z + 1j * data.values, 6)
    return any(np.isin(own, np.round(theirs, 6)).any() for theirs in points)
