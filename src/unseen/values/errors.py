"""The errors that a user can act on. The command prints them without a traceback."""


class UnseenError(ValueError):
    """Something about the request that the message explains."""


class InputError(UnseenError):
    """The data or an argument is not what the question needs."""


class MethodError(UnseenError):
    """The sample is valid, but the chosen method cannot answer for it."""
