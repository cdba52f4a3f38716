"""Reading text, and writing files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aptui.core.errors import AptuiError

AnyPath = str | os.PathLike[str]

LARGEST_TEXT = 2 * 10**9
LARGEST_SETTINGS = 4 * 10**6
"""Bytes of a file that people edit. Every object that a project may have, in every camera, takes half of this."""

_BLOCK = 2**20


def read_text(path: AnyPath, largest: int = LARGEST_TEXT) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252. One of over `largest` bytes is refused."""
    from charset_normalizer import from_bytes

    try:
        content = _read_bytes(Path(path), largest)
    except OSError as error:
        raise AptuiError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise AptuiError(f"{path} is not a text file. Save it as UTF-8 text.")
    text = str(match)
    if not text.strip():
        raise AptuiError(f"{path} is empty. Check that it was saved completely.")
    return text


def _read_bytes(path: Path, largest: int) -> bytes:
    """A pipe or a device states no size, so it is read in blocks until it ends or passes the limit."""
    blocks, size = list[bytes](), 0
    with path.open("rb") as file:
        stated = os.fstat(file.fileno()).st_size
        while max(stated, size) <= largest:
            if not (block := file.read(max(stated - size, _BLOCK))):
                return b"".join(blocks)
            blocks.append(block)
            size += len(block)
    raise AptuiError(
        f"{path} is over {largest // 10**6:,} MB, the limit for such a file. Check that it is the right one."
    )


@contextmanager
def written_whole(path: AnyPath) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds.

    A file that is replaced keeps its permissions. One that is write-protected is refused, and so is a device or pipe.
    """
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            cause = "read-only" if target.is_file() else "a folder, pipe or device"
            raise AptuiError(f"Cannot write {path}: it is {cause}. Choose another name.")
        scratch.touch()
        try:
            if target.exists():
                with suppress(OSError):  # memory cards and some network drives have no permissions
                    shutil.copymode(target, scratch)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or str(error)
        raise AptuiError(f"Cannot write {path}: {cause}. Choose a writable folder with free space.") from error


def write_text(path: AnyPath, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with written_whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
