"""Linear functions of a theory's spectra, made quick where the theory is the emulator."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cobaya_djs.components.emulator import Emulator
from cobaya_djs.emulator.prediction import Spectra
from cobaya_djs.storage import Array


def projector(
    provider: Any, windows: Mapping[str, Any], then: Callable[[Array], Array] = np.asarray
) -> Callable[[], Array]:
    """A function giving `then(sum of window @ D_l)` at the current point.

    `windows` holds a matrix (outputs, lmax + 1) for each spectrum, and `then` is linear.
    """

    def linear(spectra: Spectra) -> Array:
        parts = [window @ spectra[name][: window.shape[1]] for name, window in windows.items()]
        return then(sum(parts[1:], parts[0]))

    theory = provider.requirement_providers["Cl"]
    if isinstance(theory, Emulator):
        return theory.projector(linear)
    return lambda: linear(provider.get_Cl(ell_factor=True))
