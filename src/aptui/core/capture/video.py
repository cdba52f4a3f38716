"""A video file as a source: true timestamps, and seeking to the exact frame."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from aptui.core.arrays import Ints
from aptui.core.capture.decoding import FrameMaker, pictures, video_stream
from aptui.core.capture.frame import USUAL_RATE, Frame
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath

log = logging.getLogger(__name__)

_PROBED_FRAMES = 6
"""Enough to show timestamps that are missing, or stored in decoding order as in AVI."""

_CLOCK_RESET = 0.5
"""Seconds. A timestamp that goes back further begins a joined recording; one that goes back less is a glitch."""

_END_TOLERANCE = 3
"""Frames by which a sound file may fall short of the length in its header."""


class VideoFile:
    """A recording in any format that FFmpeg reads. Each call of `frames` has a decoder of its own.

    `rate` replaces the file's timestamps by even ones, for slow-motion video that is stored at its playing speed.
    """

    live = False

    def __init__(self, path: AnyPath, rate: float | None = None) -> None:
        self.path = Path(path)
        self.name = self.path.stem
        self._url = f"file:{self.path.absolute()}"  # or a colon in the name would be taken for a protocol
        self._even = rate is not None
        self._damaged = self._warned = False
        with self._opened() as (container, stream):
            probed = list(islice(self._pictures(), _PROBED_FRAMES))
            if not probed:
                raise AptuiError(f"{path} has no frame that can be decoded. Record or copy it again.")
            self.codec = stream.codec_context.name
            self.size = FrameMaker(probed[0]).size
            self.rate = rate or float(stream.guessed_rate or stream.average_rate or USUAL_RATE)
            self._tick = float(stream.time_base)
            self._stamps = [picture.pts for picture in probed if picture.pts is not None]
            self._stamped = len(self._stamps) == len(probed) and all(a <= b for a, b in pairwise(self._stamps))
            self._origin = min(self._stamps, default=0)
            self._stated_length = _stated_end(container, stream) - self._origin * self._tick
            self._unfinished = _is_unfinished(container, self.path)
            self._period = 1 / float(stream.guessed_rate or self.rate)
            self.frame_count = stream.frames or max(0, round(self._stated_length / self._period)) or None

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """Frames from the one with index `start`. A file that is damaged or cut short logs one warning."""
        index, time, shift, step = -1, -self._period, 0.0, self._period
        with closing(self._numbered(start)) as numbered:
            make = None
            for index, picture in numbered:
                make = make or FrameMaker(picture)
                stamp = picture.pts if self._stamped else None
                stated = time + self._period if stamp is None else (stamp - self._origin) * self._tick + shift
                if stated < time - _CLOCK_RESET:
                    shift, stated = shift + time + self._period - stated, time + self._period
                step, time = stated - time, stated if stated > time else time + self._period / 100
                if index >= start:
                    yield make(picture, index, index / self.rate if self._even else time)
        self.frame_count = index + 1
        self._warn_of_damage(time + max(min(step, 1.0), self._period))

    def close(self) -> None:
        """Nothing is held open between readings."""

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            container = av.open(self._url, "r")
        except av.FFmpegError as error:
            raise AptuiError(self._why_not(error)) from error
        with container:
            yield container, video_stream(container, self.path)

    def _why_not(self, error: av.FFmpegError) -> str:
        if isinstance(error, FileNotFoundError | PermissionError):
            return f"Cannot read {self.path}: {error.strerror}. Check the path."
        if not self.path.stat().st_size:
            return f"{self.path} is empty. Record or copy it again."
        with self.path.open("rb") as file:
            if file.read(8)[4:] == b"ftyp":
                return (
                    f"{self.path} is incomplete: it ends early, before the index that an MP4 file needs. "
                    "Copy it again, or rebuild the index with a tool such as untrunc."
                )
        return f"{self.path} is not a video that can be read. Give a video file, such as MP4 or MKV."

    def _numbered(self, start: int) -> Generator[tuple[int, av.VideoFrame], None, None]:
        """Pictures with their indices, beginning at or before `start`."""
        for position in self._entry_points(start):
            with closing(self._pictures(position)) as decoded:
                first, stamps = next(decoded, None), self._index[0]
                if first and first.pts is not None and first.pts <= stamps[min(start, len(stamps) - 1)]:
                    yield from enumerate(chain([first], decoded), int(np.searchsorted(stamps, first.pts)))
                    return
        with closing(self._pictures()) as decoded:
            yield from enumerate(decoded)

    def _pictures(self, position: int | None = None) -> Generator[av.VideoFrame, None, None]:
        """All that decodes from a timestamp on, or from the beginning."""

        def note_damage() -> None:
            self._damaged = True

        with self._opened() as (container, stream):
            try:
                if position is not None:
                    container.seek(position, stream=stream)
                # Just after a seek, a sound file too may have packets that do not decode.
                yield from pictures(container, stream, note_damage if position is None else lambda: None)
            except av.FFmpegError:
                self._damaged |= position is None

    def _entry_points(self, start: int) -> list[int]:
        """Timestamps to seek to, nearest first, since some formats land late."""
        if start < _PROBED_FRAMES or not self._stamped or not len(self._index[0]):
            return []
        stamps, keys = self._index
        earlier = keys[keys <= stamps[min(start, len(stamps) - 1)]]
        return [int(stamp) for stamp in earlier[::-1][:2]]

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """The timestamps of all frames and of key frames, read without decoding; empty if they cannot be trusted."""
        nothing = np.empty(0, np.int64), np.empty(0, np.int64)
        with self._opened() as (container, stream):
            try:
                packets = [(p.pts, p.is_keyframe) for p in container.demux(stream) if p.size and not p.is_discard]
            except av.FFmpegError:
                return nothing
        if any(stamp is None for stamp, _ in packets):
            return nothing
        stamps, is_key = np.array(packets, np.int64).reshape(-1, 2).T
        ordered, keys = np.sort(stamps[stamps >= self._origin]), stamps[is_key == 1]
        one_each = ordered[: len(self._stamps)].tolist() == self._stamps and (np.diff(ordered) > 0).all()
        return (ordered, keys) if one_each and (np.diff(keys) > 0).all() else nothing

    def _warn_of_damage(self, length: float) -> None:
        if self._warned:
            return
        if length < self._stated_length - _END_TOLERANCE * self._period:
            problem = f"ends early, after {length:.1f} of {self._stated_length:.1f} s"
        elif self._damaged:
            problem = "is damaged or incomplete"
        elif self._unfinished:
            problem = f"was never finished, so it may end early, after {length:.1f} s"
        else:
            return
        self._warned = True
        log.warning("%s %s. The %d frames that can be read are used.", self.path, problem, self.frame_count)


def _stated_end(container: InputContainer, stream: av.VideoStream) -> float:
    """When the header says that the video ends, in seconds on its own clock; 0 if it does not say."""
    if container.format.name == "avi":  # FFmpeg shortens the duration of an AVI file to fit what is left of it
        return float(stream.frames * stream.time_base)
    if container.duration_estimation_method == "bitrate":
        return 0.0
    if stream.duration:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    try:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
    except (KeyError, ValueError):
        # With sound, the container's length may be that of the sound.
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
    return 3600 * hours + 60 * minutes + seconds


def _is_unfinished(container: InputContainer, path: Path) -> bool:
    """Whether the writer never came back to complete the file's beginning, as after a kill."""
    if "matroska" in container.format.name:
        return container.duration is None
    with path.open("rb") as file:
        start = file.read(256)
    # A fragmented MP4 that is to be made whole at the end reserves 16 bytes for that, after its first box.
    reserved = start[int.from_bytes(start[:4]) :]
    return start[4:8] == b"ftyp" and reserved[4:8] in (b"free", b"wide") and reserved[12:16] in (b"free", b"wide")
