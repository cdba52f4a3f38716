"""A timestamped picture, and what every source of them offers."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image

Size = tuple[int, int]
"""Width and height in pixels."""

USUAL_RATE = 30.0
"""Frames a second, assumed where a source does not say."""


@dataclass(frozen=True)
class YuvEncoding:
    """How the numbers in a frame's planes stand for colours. The default is BT.601, limited range."""

    red_share: float = 0.299
    blue_share: float = 0.114
    full_range: bool = False

    @cached_property
    def from_bgr(self) -> Floats:
        """The affine map, shape (3, 4), from blue, green and red to Y, U and V, all from 0 to 255."""
        luma = np.array([self.blue_share, 1 - self.red_share - self.blue_share, self.red_share])
        u = ([1, 0, 0] - luma) / (2 - 2 * self.blue_share)
        v = ([0, 0, 1] - luma) / (2 - 2 * self.red_share)
        gains, black = ([255, 255, 255], 0) if self.full_range else ([219, 224, 224], 16)
        return np.column_stack([np.array([luma, u, v]) * np.array(gains)[:, None] / 255, [black, 128, 128]])

    @cached_property
    def to_bgr(self) -> Floats:
        """The inverse of `from_bgr`."""
        return cast(Floats, np.linalg.inv(np.vstack([self.from_bgr, [0, 0, 0, 1]]))[:3])


BT601 = YuvEncoding()


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture as video stores it, so that nothing is converted until it is needed.

    `y` has shape (height, width); `u` and `v` are half as high and wide, rounded up. `index` counts from 0.
    `time` is in seconds: since the first frame for a recording, and on `time.monotonic` for a live source.
    """

    index: int
    time: float
    y: Image
    u: Image
    v: Image
    encoding: YuvEncoding = BT601

    @classmethod
    def from_bgr(cls, image: Image, index: int = 0, time: float = 0.0) -> Self:
        height, width = image.shape[:2]
        y, u, v = cv2.split(cv2.transform(image, BT601.from_bgr))
        half = ((width + 1) // 2, (height + 1) // 2)
        u, v = (cv2.resize(plane, half, interpolation=cv2.INTER_AREA) for plane in (u, v))
        return cls(index, time, cast(Image, y), cast(Image, u), cast(Image, v))

    @property
    def size(self) -> Size:
        return self.y.shape[1], self.y.shape[0]

    def to_bgr(self, size: Size | None = None) -> Image:
        """The picture as blue, green and red, shape (height, width, 3), resized if `size` is given."""
        size = size or self.size
        planes = [
            cv2.resize(plane, size, interpolation=cv2.INTER_AREA if size[0] < plane.shape[1] else cv2.INTER_LINEAR)
            for plane in (self.y, self.u, self.v)
        ]
        return cast(Image, cv2.transform(cv2.merge(planes), self.encoding.to_bgr))


class Source(Protocol):
    """A camera, video file, image folder, stream or simulated camera."""

    @property
    def name(self) -> str:
        """A short name, such as a file's stem. It is matched with the names of a rig's cameras."""

    @property
    def size(self) -> Size: ...

    @property
    def rate(self) -> float:
        """Nominal frames a second. True times are on the frames."""

    @property
    def frame_count(self) -> int | None:
        """An estimate for progress bars; None if live or unknown."""

    @property
    def live(self) -> bool:
        """Whether frames arrive in real time and cannot be read again."""

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """Frames in order. A recording can be read any number of times, from the exact frame `start`."""

    def close(self) -> None:
        """Release the source. From any thread, it ends a live source's `frames`."""
