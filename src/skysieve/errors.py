"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A mistake in the config or the data. The message gives the cause and the fix."""
