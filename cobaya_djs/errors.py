"""The one exception that the package raises for bad input."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""
