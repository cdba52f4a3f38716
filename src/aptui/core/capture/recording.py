"""Writing frames to a video file that keeps their times and survives a kill."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import ChromaLocation, ColorRange

from aptui.core.capture.decoding import COLOUR_MATRICES, plane_array
from aptui.core.capture.frame import Frame, Size
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath

_TICK = Fraction(1, 90_000)
_FLUSH_MS = 200
"""A kill loses about this much of the recording."""

_FRAGMENTS = {"movflags": "hybrid_fragmented", "frag_duration": str(1000 * _FLUSH_MS)}
_CONTAINER_OPTIONS = {".mp4": _FRAGMENTS, ".mov": _FRAGMENTS, ".mkv": {"cluster_time_limit": str(_FLUSH_MS)}}
_MATRIX_NUMBERS = {shares: number for number, shares in COLOUR_MATRICES.items()}


class VideoRecorder:
    """Writes H.264 as .mp4, .mov or .mkv, straight to `path`, which must not hold anything yet.

    Times are kept from the first frame written: to 11 microseconds, or to a millisecond in .mkv. `crf` is
    x264's quality scale, where 0 is lossless; the default hides the loss below a webcam's noise.
    `preset` is x264's too: "ultrafast" trades a larger file for less work.
    """

    def __init__(self, path: AnyPath, size: Size, rate: float, crf: int = 17, preset: str = "superfast") -> None:
        self.path = Path(path)
        options = _CONTAINER_OPTIONS.get(self.path.suffix.lower())
        if options is None:
            raise AptuiError(f"Cannot write video to {path}. End the name with .mp4, .mov or .mkv.")
        self._origin: float | None = None
        self._last_stamp = -1
        self._least_step = 90 if self.path.suffix.lower() == ".mkv" else 1
        with self._explained():
            with self.path.open("ab") as file:  # FFmpeg would not try the path until the first frame
                if file.tell():
                    raise AptuiError(f"{path} already exists. Choose another name for the recording.")
            self._container = av.open(
                f"file:{self.path.absolute()}", "w", container_options={**options, "flush_packets": "1"}
            )
        # With no frames held back in the encoder, all that was written is in the file.
        encoder = {"crf": str(crf), "preset": preset, "tune": "zerolatency"}
        self._stream = self._container.add_stream("libx264", Fraction(rate).limit_denominator(1001), encoder)
        codec = self._stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt = "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"  # H.264 cannot halve an odd side
        codec.time_base = self._stream.time_base = _TICK
        codec.gop_size = max(1, round(rate))  # a key frame each second keeps seeking quick
        codec.chroma_sample_location = ChromaLocation.CENTER
        codec.thread_count = 1

    def write(self, frame: Frame) -> None:
        codec = self._stream.codec_context
        if self._origin is None:
            self._origin = frame.time
            codec.colorspace = _MATRIX_NUMBERS[frame.encoding.red_share, frame.encoding.blue_share]
            codec.color_range = ColorRange.JPEG if frame.encoding.full_range else ColorRange.MPEG
        picture = av.VideoFrame(*frame.size, "yuv420p")
        for plane, pixels in zip(picture.planes, (frame.y, frame.u, frame.v), strict=True):
            plane_array(plane)[:] = pixels
        picture.colorspace, picture.color_range = codec.colorspace, codec.color_range
        stamp = round((frame.time - self._origin) / _TICK)
        self._last_stamp = max(stamp, self._last_stamp + self._least_step) if self._last_stamp >= 0 else 0
        picture.pts, picture.time_base = self._last_stamp, _TICK
        with self._explained():
            self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        """Finish the file, or remove it if it has no frame."""
        with self._explained(), self._container:
            if self._origin is None:
                self.path.unlink(missing_ok=True)
            elif self._last_stamp >= 0:
                self._last_stamp = -1
                self._container.mux(self._stream.encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise AptuiError(
                f"Cannot write {self.path}: {error.strerror}. Choose a writable folder with free space."
            ) from error
