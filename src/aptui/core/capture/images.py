"""A folder of pictures as a source."""

import logging
import re
from collections.abc import Generator
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

import av

from aptui.core.capture.decoding import FrameMaker, pictures, video_stream
from aptui.core.capture.frame import USUAL_RATE, Frame
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.text import natural_order

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")

_CLOCK_NAME = re.compile(r"(1\d{9})(\.\d+|\d{3}|\d{6}|\d{9})")
"""Unix time in seconds with a fraction, or in milli-, micro- or nanoseconds, as robotics data sets name frames."""

_SLOWEST_VIDEO = 0.25
"""Seconds. Pictures further apart are snapshots, whose names say when they were saved."""


def image_files(folder: Path, pattern: str = "*") -> list[Path]:
    """The pictures in a folder whose names fit the pattern, with 2.png before 10.png. Hidden files are left out."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    except OSError as error:
        raise AptuiError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    files = [path for path in files if fnmatch(path.name, pattern)]
    return sorted(files, key=lambda path: (_clock_time(path) or 0, natural_order(path.name)))


def _clock_time(path: Path) -> float | None:
    match = _CLOCK_NAME.fullmatch(path.stem)
    return float(f"{match[1]}.{match[2].lstrip('.')}") if match else None


class ImageFolder:
    """Pictures of one size, in the order of their names, at `rate` a second (30 by default).

    `folder` may also be one picture, or a pattern such as shots/left*.jpg.
    Names that are Unix times give the frames their times, and set `timed`. A picture that cannot be read is
    skipped with a warning, and the others keep their indices.
    """

    live = False

    def __init__(self, folder: AnyPath, rate: float | None = None) -> None:
        self.path = Path(folder)
        if self.path.is_dir():
            self.name, self.files = self.path.absolute().name, image_files(self.path)
        elif self.path.exists():
            self.name, self.files = self.path.stem, [self.path]
        else:
            self.name, self.files = self.path.stem.replace("*", ""), image_files(self.path.parent, self.path.name)
        self.frame_count = len(self.files)
        self._unreadable: set[Path] = set()
        clock = [time for time in map(_clock_time, self.files) if time]
        steps = [b - a for a, b in pairwise(clock)] if len(clock) == len(self.files) else []
        self.timed = rate is None and bool(steps) and 0 < min(steps) < _SLOWEST_VIDEO
        if self.timed:
            self.rate = (len(clock) - 1) / (clock[-1] - clock[0])
            self._times = [time - clock[0] for time in clock]
        else:
            self.rate = rate or USUAL_RATE
            self._times = [index / self.rate for index in range(len(self.files))]
        first = next(filter(None, map(self._read, range(len(self.files)))), None)
        if first is None:
            raise AptuiError(f"{folder} has no pictures that can be read. Give a folder of JPEG or PNG files.")
        self.size = first.size

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        for frame in filter(None, map(self._read, range(start, len(self.files)))):
            if frame.size != self.size:
                raise AptuiError(
                    f"{self.files[frame.index]} is {frame.size[0]}x{frame.size[1]}, but the folder's first picture is "
                    f"{self.size[0]}x{self.size[1]}. Keep one camera's pictures, all held the same way, in a folder."
                )
            yield frame

    def close(self) -> None:
        """Nothing is held open between readings."""

    def _read(self, index: int) -> Frame | None:
        path = self.files[index]
        try:
            with path.open("rb") as file, av.open(file, "r") as container:
                for picture in pictures(container, video_stream(container, path)):
                    return FrameMaker(picture)(picture, index, self._times[index])
        except (OSError, av.FFmpegError):
            pass
        if path not in self._unreadable:
            self._unreadable.add(path)
            log.warning("%s is not a picture that can be read, and is skipped.", path)
        return None
