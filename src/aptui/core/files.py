"""Reading text, and writing files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aptui.core.errors import AptuiError

AnyPath = str | os.PathLike[str]


def read_text(path: AnyPath) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise AptuiError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise AptuiError(f"{path} is not a text file. Save it as UTF-8 text.")
    text = str(match)
    if not text.strip():
        raise AptuiError(f"{path} is empty. Check that it was saved completely.")
    return text


@contextmanager
def written_whole(path: AnyPath) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        scratch.touch()
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise AptuiError(f"Cannot write {path}: {cause}. Choose a writable folder with free space.") from error


def write_text(path: AnyPath, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
