"""Asking a Linux camera for its modes, and setting its controls. Numbers and layouts are from linux/videodev2.h."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from aptui.core.capture.frame import Size

ENUM_FMT, ENUM_FRAMESIZES, ENUM_FRAMEINTERVALS, S_CTRL = 0xC0405602, 0xC02C564A, 0xC034564B, 0xC008561C
AUTO_WHITE_BALANCE, WHITE_BALANCE_TEMPERATURE = 0x0098090C, 0x0098091A
EXPOSURE_AUTO, EXPOSURE_ABSOLUTE, FOCUS_AUTO = 0x009A0901, 0x009A0902, 0x009A090C
_MANUAL, _APERTURE_PRIORITY = 1, 3  # the second is what webcams call automatic
_VIDEO_CAPTURE = _DISCRETE = 1


@contextmanager
def _opened(device: Path) -> Iterator[int]:
    descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _listed(descriptor: int, request: int, layout: str, *question: int) -> Iterator[tuple[Any, ...]]:
    """The driver's answers for index 0, 1, 2 and so on, until it has no more."""
    for index in count():
        buffer = struct.pack(f"{1 + len(question)}I", index, *question).ljust(struct.calcsize(layout), b"\0")
        try:
            yield struct.unpack(layout, fcntl.ioctl(descriptor, request, buffer))
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTTY):
                raise
            return


def modes(device: Path) -> list[tuple[str, Size, float]]:
    """Each pixel format and size, with its highest rate (0 if unstated). Empty for a device that is no camera."""
    found = []
    with _opened(device) as descriptor:
        for *_, code in _listed(descriptor, ENUM_FMT, "3I32xI16x", _VIDEO_CAPTURE):
            for _, _, kind, *sides in _listed(descriptor, ENUM_FRAMESIZES, "9I8x", code):
                size = (sides[0], sides[1]) if kind == _DISCRETE else (sides[1], sides[4])  # else a range: its top
                intervals = _listed(descriptor, ENUM_FRAMEINTERVALS, "7I24x", code, *size)
                rate = max((frames / seconds for *_, seconds, frames in intervals if seconds), default=0.0)
                found.append((struct.pack("<I", code).decode("latin-1").strip(), size, rate))
    return found


def set_controls(device: Path, exposure: float | None, white_balance: int | None) -> list[str]:
    """Set milliseconds and kelvin, or automatic for None. Returns the names of the settings that were refused.

    Autofocus is turned off, since focusing changes the lens that was calibrated.
    """
    with _opened(device) as descriptor:

        def accepts(control: int, value: int) -> bool:
            try:
                fcntl.ioctl(descriptor, S_CTRL, struct.pack("Ii", control, value))
            except OSError:
                return False
            return True

        accepts(FOCUS_AUTO, 0)
        accepts(EXPOSURE_AUTO, _MANUAL if exposure else _APERTURE_PRIORITY)
        accepts(AUTO_WHITE_BALANCE, not white_balance)
        refused = []
        if exposure and not accepts(EXPOSURE_ABSOLUTE, max(1, round(10 * exposure))):  # in steps of 0.1 ms
            refused.append("exposure")
        if white_balance and not accepts(WHITE_BALANCE_TEMPERATURE, white_balance):
            refused.append("white balance")
        return refused
