"""Small parts of a frame, read from its planes without converting the rest."""

import math
from typing import NamedTuple, Self, cast

import cv2

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Frame, Size


class Window(NamedTuple):
    """A grid of square cells, each `step` pixels wide. `left`, `top` and `step` are even, to suit the chroma planes."""

    left: int
    top: int
    columns: int
    rows: int
    step: int

    @classmethod
    def around(cls, centre: complex, reach: complex, step: int, size: Size) -> Self | None:
        """The part of the picture within `reach`, as x + iy, of `centre`; None if there is next to none."""
        low, high = centre - reach, centre + reach
        left, top = int(low.real) & ~1 if low.real > 0 else 0, int(low.imag) & ~1 if low.imag > 0 else 0
        columns = (min(size[0], int(high.real) + step) - left) // step
        rows = (min(size[1], int(high.imag) + step) - top) // step
        return cls(left, top, columns, rows, step) if columns > 1 and rows > 1 else None

    @classmethod
    def whole(cls, size: Size, step: int) -> Self:
        step = min(step, *size) & ~1
        return cls(0, 0, size[0] // step, size[1] // step, step)

    @property
    def origin(self) -> complex:
        """The centre of the first cell, in the picture's pixels."""
        left, top, _, _, step = self
        return complex(left + (step - 1) / 2, top + (step - 1) / 2)

    def cuts(self, low: complex, high: complex, size: Size) -> bool:
        """Whether a rectangle touches a side of the window beyond which there is more picture."""
        left, top, columns, rows, step = self
        right, bottom = left + columns * step, top + rows * step
        return (
            low.real < left > 0
            or low.imag < top > 0
            or high.real + 1 > right <= size[0] - step
            or high.imag + 1 > bottom <= size[1] - step
        )

    def cells(self, low: complex, high: complex) -> tuple[slice, slice]:
        """The rows and columns whose centres lie between two corners."""
        first, last = (low - self.origin) / self.step, (high - self.origin) / self.step
        return (
            slice(max(0, math.ceil(first.imag)), max(0, math.floor(last.imag) + 1)),
            slice(max(0, math.ceil(first.real)), max(0, math.floor(last.real) + 1)),
        )


def read_planes(frame: Frame, window: Window) -> list[Image]:
    """Y, U and V at the middle of each cell, each of shape (rows, columns)."""
    left, top, columns, rows, step = window
    right, bottom = left + columns * step, top + rows * step
    y = cv2.resize(frame.y[top:bottom, left:right], (columns, rows))
    half = slice(top >> 1, bottom >> 1), slice(left >> 1, right >> 1)
    u, v = frame.u[half], frame.v[half]
    planes = [y, u, v] if step == 2 else [y, cv2.resize(u, (columns, rows)), cv2.resize(v, (columns, rows))]
    return cast("list[Image]", planes)


def read_colours(frame: Frame, window: Window) -> Floats:
    """Blue, green and red at the middle of each cell, shape (rows, columns, 3)."""
    return cv2.transform(cv2.merge(read_planes(frame, window)), frame.encoding.to_bgr).astype(float)
