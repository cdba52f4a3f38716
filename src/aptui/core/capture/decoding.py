"""Turning FFmpeg's pictures into upright frames, without copying where that is possible."""

from collections.abc import Callable, Iterator
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from aptui.core.arrays import Image
from aptui.core.capture.frame import BT601, Frame, Size, YuvEncoding
from aptui.core.errors import AptuiError

LONGEST_SIDE = 16_384
"""Pixels. Twice the width of 8K video, and more than a 100-megapixel photograph."""

COLOUR_MATRICES = {6: (0.299, 0.114), 1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
"""The shares of red and blue in luma, by FFmpeg's number for the matrix. Any other is read as BT.601."""

_HALF_CHROMA = ("yuv420p", "yuvj420p")
_FULLER_CHROMA = ("yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "yuv440p", "yuvj440p")


def video_stream(container: InputContainer, name: object) -> av.VideoStream:
    """The stream that a player would show."""
    stream = cast(av.VideoStream | None, container.streams.best("video"))
    # FFmpeg would play a text file as scrolling terminal art.
    if stream is None or stream.codec_context is None or container.format.name == "tty":
        raise AptuiError(f"{name} holds no video that can be decoded. Give a video file, such as MP4 or MKV.")
    width, height = stream.codec_context.width, stream.codec_context.height
    if max(width, height) > LONGEST_SIDE:
        raise AptuiError(f"{name} is {width}x{height}, past the limit of {LONGEST_SIDE:,} pixels a side. Shrink it.")
    # Sources are decoded side by side, a thread each; the decoder's own threads would only add work and delay.
    stream.codec_context.thread_count = 1
    return stream


def pictures(
    container: InputContainer, stream: av.VideoStream, damaged: Callable[[], None] = lambda: None
) -> Iterator[av.VideoFrame]:
    """Every picture that decodes. `damaged` is called for each packet that is broken."""
    for packet in container.demux(stream):
        if packet.is_corrupt:
            damaged()
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            damaged()


def plane_array(plane: VideoPlane) -> Image:
    """A view of a plane's pixels, which keeps the picture alive."""
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), 0, (plane.line_size, 1))


class FrameMaker:
    """Makes frames of one size, turned as the first picture asks to be shown."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._stored = first.width, first.height
        self._reformatter = VideoReformatter()
        self._encodings: dict[tuple[int, int], YuvEncoding] = {}
        display = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(display), np.int32)[:5].tolist() if display else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    @property
    def size(self) -> Size:
        return self._stored[::-1] if self._transposed else self._stored

    def __call__(self, picture: av.VideoFrame, index: int, time: float) -> Frame:
        layout = picture.format.name
        if layout not in _HALF_CHROMA + _FULLER_CHROMA or (picture.width, picture.height) != self._stored:
            picture, layout = self._as_yuv420(picture), "yuv420p"
        planes = [plane_array(plane) for plane in picture.planes]
        if layout in _FULLER_CHROMA:
            half = (picture.width + 1) // 2, (picture.height + 1) // 2
            planes[1:] = [cast(Image, cv2.resize(plane, half, interpolation=cv2.INTER_AREA)) for plane in planes[1:]]
        if self._transposed:
            planes = [cast(Image, cv2.transpose(plane)) for plane in planes]
        if self._flip is not None:
            planes = [cast(Image, cv2.flip(plane, self._flip)) for plane in planes]
        y, u, v = planes
        return Frame(index, time, y, u, v, self._encoding(picture.colorspace, picture.color_range))

    def _as_yuv420(self, picture: av.VideoFrame) -> av.VideoFrame:
        from_rgb = picture.format.is_rgb or picture.format.has_palette
        return self._reformatter.reformat(
            picture,
            *self._stored,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601 if from_rgb else None,
            dst_color_range=ColorRange.JPEG if from_rgb or picture.color_range == ColorRange.JPEG else ColorRange.MPEG,
            threads=1,
        )

    def _encoding(self, matrix: int, colour_range: int) -> YuvEncoding:
        if (matrix, colour_range) not in self._encodings:
            shares = COLOUR_MATRICES.get(matrix, (BT601.red_share, BT601.blue_share))
            self._encodings[matrix, colour_range] = YuvEncoding(*shares, colour_range == ColorRange.JPEG)
        return self._encodings[matrix, colour_range]
