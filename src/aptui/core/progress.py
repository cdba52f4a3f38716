"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with a stage's name, the amount done, and the total if known. It may raise `Cancelled`."""


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""
