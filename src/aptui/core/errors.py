"""The errors that a user can act on. Any other exception is a bug."""


class AptuiError(Exception):
    """A mistake in the input. The message names the file, the cause and the remedy."""


class Cancelled(AptuiError):
    """Raised by a progress callback to stop the work that called it."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
