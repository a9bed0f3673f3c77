"""The three ways in which anything in the package fails."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""


class Excluded(Exception):
    """A point that has no universe or no likelihood, so that its posterior is zero."""


class OutsideDomain(Exception):
    """A point that the emulator cannot answer, and CAMB may. The message says why."""
