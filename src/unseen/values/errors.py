"""The errors that a user can act on. The command prints them without a traceback."""

from unseen.values.notes import Note


class UnseenError(ValueError):
    """Something about the request that the message explains."""

    @property
    def note(self) -> Note:
        """The refusal, as the note of a row that has no answer."""
        return Note("refused", str(self), error=type(self).__name__)


class InputError(UnseenError):
    """The data or an argument is not what the question needs."""


class MethodError(UnseenError):
    """The sample is valid, but the chosen method cannot answer for it."""
