"""Statistics by name.

A statistic's module defines `STATISTIC`, a class or a function that returns a `Statistic`. It may
define `SCALED` too, for runs that give a number as `scale`. The names of their arguments say what
they need of the likelihood, which docs/method.md lists.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cobaya_djs.cosmology.finder import is_shipped, named_module, trying
from cobaya_djs.divergence import weightings
from cobaya_djs.divergence.statistics import Statistic
from cobaya_djs.divergence.trial import behaviour
from cobaya_djs.errors import InputError


@dataclass(frozen=True)
class Recipe:
    name: str
    make: Callable[..., Statistic]
    shipped: bool

    def takes(self, argument: str) -> bool:
        return argument in inspect.signature(self.make).parameters

    def build(self, offered: Mapping[str, Any]) -> tuple[Statistic, str]:
        """The statistic, given those of the `offered` arguments that it takes.

        With it comes its part of a fingerprint, which is empty for a shipped one.
        """
        taken = {name: value for name, value in offered.items() if self.takes(name)}
        try:
            inspect.signature(self.make).bind(**taken)
        except TypeError as error:
            raise InputError(
                f"The statistic {self.name} does not suit these data ({error}). Choose one that "
                f"needs no more than {', '.join(offered)}."
            ) from None
        with trying(f"The statistic {self.name}", "Mend its module."):
            statistic = self.make(**taken)
        if not isinstance(statistic, Statistic):
            raise InputError(f"{self.name} must make a subclass of {Statistic.__qualname__}.")
        if self.shipped:
            return statistic, ""
        data, sigma = offered["data"], offered["covariance"].sigma
        return statistic, behaviour(self.name, statistic, data, sigma)


def named_statistic(name: object, scaled: bool = False) -> Recipe:
    """That of a module: one in `weightings/` by its bare name, or else any that Python finds."""
    module = named_module(name, weightings.__name__, "STATISTIC", "statistic")
    if scaled and not hasattr(module, "SCALED"):
        raise InputError(f"The statistic {name} has no free scale. Set `scale: calibrated`.")
    make = module.SCALED if scaled else module.STATISTIC
    if not callable(make):
        raise InputError(
            f"The statistic {name} is an instance of {type(make).__name__}. Give the class itself, "
            "without brackets, or a function that returns a Statistic."
        )
    return Recipe(str(name), make, is_shipped(module))
