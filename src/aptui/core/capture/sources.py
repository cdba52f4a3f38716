"""Opening any source by what a user would type."""

import os
import re
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from aptui.core.capture.frame import Frame, Source
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath


class SourceSettings(BaseModel):
    """Where frames come from: a camera's number or device path, a stream's URL, a video file or an image folder.

    What is left out stays as the camera has it, with exposure and white balance automatic. `exposure` is in
    milliseconds and `white_balance` in kelvin. `rate` also gives a recording even times in place of its own.
    `name` replaces the name that is matched with a rig's cameras.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    location: str = Field(min_length=1)
    name: str | None = None
    size: tuple[PositiveInt, PositiveInt] | None = None
    rate: float | None = Field(default=None, gt=0)
    exposure: float | None = Field(default=None, gt=0)
    white_balance: int | None = Field(default=None, gt=0)

    @property
    def is_stream(self) -> bool:
        return bool(re.match(r"[A-Za-z][A-Za-z0-9+]+://", self.location))

    @property
    def is_camera(self) -> bool:
        return self.location.isdecimal() or self.location.startswith(("/dev/video", "/dev/v4l/"))

    @property
    def live(self) -> bool:
        """Whether the location is a camera or a stream, and so not a path to resolve against a folder."""
        return self.is_stream or self.is_camera


def open_source(location: AnyPath | SourceSettings) -> Source:
    """Open a camera, stream, video file or image folder. A file or folder named as a number wins over the camera."""
    from aptui.core.capture.images import IMAGE_SUFFIXES, ImageFolder
    from aptui.core.capture.video import VideoFile

    if not isinstance(location, SourceSettings) and not os.fspath(location):
        raise AptuiError("A source's name is empty. Give a video, an image folder, a camera or a URL.")
    settings = location if isinstance(location, SourceSettings) else SourceSettings(location=os.fspath(location))
    path = Path(settings.location)
    stills = path.is_dir() or (path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())
    source = ImageFolder(path, settings.rate) if stills else VideoFile(path, settings.rate)
    source.name = settings.name or source.name
    return source


def frame_at(source: Source, index: int) -> Frame:
    """The frame of a recording with exactly this index, or the next frame of a live source."""
    if index >= 0:
        with closing(source.frames(index)) as frames:
            for frame in frames:
                return frame
    last = f" Choose one from 0 to {source.frame_count - 1}." if source.frame_count else ""
    raise AptuiError(f"{source.name} has no frame {index}.{last}")
