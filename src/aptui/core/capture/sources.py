"""Opening any source by what a user would type."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.settings import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath

__all__ = ["SourceSettings", "frame_at", "open_source", "opened_sources"]


def open_source(location: AnyPath | SourceSettings) -> Source:
    """Open a camera, stream, video file, image folder or picture. A path that exists wins over a camera's number."""
    if not isinstance(location, SourceSettings) and not os.fspath(location):
        raise AptuiError("A source's name is empty. Give a video, an image folder, a camera or a URL.")
    settings = location if isinstance(location, SourceSettings) else SourceSettings(location=os.fspath(location))
    is_file = settings.location.isdecimal() and Path(settings.location).exists()
    return _open_live(settings) if settings.live and not is_file else _open_recording(settings)


@contextmanager
def opened_sources(locations: Sequence[AnyPath | SourceSettings]) -> Iterator[list[Source]]:
    """Several sources, all closed afterwards, even if one fails to open."""
    with ExitStack() as stack:
        yield [stack.enter_context(closing(open_source(location))) for location in locations]


def _open_recording(settings: SourceSettings) -> Source:
    from aptui.core.capture.images import IMAGE_SUFFIXES, ImageFolder
    from aptui.core.capture.video import VideoFile

    path = Path(settings.location)
    stills = path.is_dir() or (path.suffix.lower() in IMAGE_SUFFIXES and (path.is_file() or "*" in path.name))
    source = ImageFolder(path, settings.rate) if stills else VideoFile(path, settings.rate)
    source.name = settings.name or source.name
    return source


def _open_live(settings: SourceSettings) -> Source:
    from aptui.core.capture.devices import camera_frames, camera_name, stable_location
    from aptui.core.capture.live import LiveSource
    from aptui.core.capture.streams import stream_frames, stream_name

    if settings.is_stream:
        name, connect = stream_name(settings.location), partial(stream_frames, settings.location)
    else:
        # A camera that is plugged in again may get another number, so it is sought by its stable path.
        stable = settings.model_copy(update={"location": stable_location(settings.location)})
        name, connect = camera_name(stable.location), partial(camera_frames, stable)
    return LiveSource(settings.name or name, connect, settings.rate)


def frame_at(source: Source, index: int) -> Frame:
    """The frame of a recording with exactly this index, or the next frame of a live source."""
    if index >= 0:
        with closing(source.frames(index)) as frames:
            for frame in frames:
                return frame
    last = f" Choose one from 0 to {source.frame_count - 1}." if source.frame_count else ""
    raise AptuiError(f"{source.name} has no frame {index}.{last}")
