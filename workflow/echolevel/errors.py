"""The one exception whose message is meant for users."""


class UserError(ValueError):
    """A fault in the input, the settings or the machine. The message names the cause."""
