"""What all components share: clear errors, checks of the run, and provenance."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cobaya.log import LoggedError
from cobaya.theory import Theory

from cobaya_djs import __version__
from cobaya_djs.components.caller import lower_walls_for_minimize
from cobaya_djs.components.checks import check_run
from cobaya_djs.errors import InputError


class Component(Theory):
    """Mix in before Cobaya's class, and define `set_up`, `connect` and `fingerprint`.

    The version that Cobaya records with a chain ends in the fingerprint. On resuming,
    Cobaya hands the recorded version back, and a different fingerprint stops the run.
    """

    def set_up(self) -> None:
        """Read the options and the data."""

    def connect(self, model: Any) -> None:
        """Do the start-up work that needs the rest of the run."""

    def fingerprint(self) -> str:
        """A hash of the inputs as they were read, the same on every machine."""
        return "0"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn bad input into Cobaya's own error, which always stops a run."""
        try:
            yield
        except InputError as error:
            raise LoggedError(self.log, "%s", error) from None

    def initialize(self) -> None:
        with self.reporting():
            super().initialize()
            self.set_up()

    def get_can_support_params(self) -> list[str]:
        # Claimed so that `check_run` can name the mend, where Cobaya would only refuse.
        return [*super().get_can_support_params(), "w0"]

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        lower_walls_for_minimize(provider.model)
        with self.reporting():
            check_run(provider.model)
            self.connect(provider.model)
            recorded = str(self.version or "").partition("+")[2]
            if recorded not in ("", self.get_version().partition("+")[2]):
                raise InputError(
                    "The data, the calibration or the emulator's weights have changed since this "
                    "run began. Restore them, or start anew with --force. To accept the change, "
                    "delete the `version` lines of the run's .updated.yaml."
                )

    def get_version(self) -> str:
        return f"{__version__}+h{self.fingerprint()}"
