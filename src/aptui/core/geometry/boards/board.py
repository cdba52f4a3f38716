"""Calibration boards: their size, their corners and their pattern."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image, Ints
from aptui.core.errors import AptuiError

METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}
FEWEST_CORNERS, MOST_CORNERS = 3, 40
"""Inner corners along one side."""

_LARGEST_SQUARE = 0.3
"""Metres. A bare number above this must be in some other unit."""


@dataclass(frozen=True)
class Markers:
    """How a ChArUco board's markers are printed.

    `dictionary` is one of OpenCV's, and `share` a marker's side over a square's. Older versions of OpenCV began
    boards of an even height with a marker instead of a black square.
    """

    dictionary: int = cv2.aruco.DICT_4X4_1000
    share: float = 2 / 3
    begins_with_marker: bool = False


@dataclass(frozen=True)
class Board:
    """`columns` and `rows` count inner corners, and `square` is a square's side in `unit` (empty if unknown).

    `kind` matters only for printing: in pictures, the kind of board is recognised.
    """

    columns: int = 9
    rows: int = 6
    square: float = 0.025
    kind: Literal["chessboard", "charuco"] = "chessboard"
    unit: str = "m"

    def __post_init__(self) -> None:
        if not FEWEST_CORNERS <= min(self.columns, self.rows) <= max(self.columns, self.rows) <= MOST_CORNERS:
            raise AptuiError(f"A board of {self} cannot be used. It needs 3 to {MOST_CORNERS} inner corners a side.")
        if not 0 < self.square < math.inf:
            raise AptuiError(f"A square cannot measure {self.square:g}. Give its side, such as 25mm.")

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}"

    @cached_property
    def grid(self) -> Floats:
        """Each corner's column and row, shape (n, 2), row by row from the top left."""
        return np.mgrid[: self.rows, : self.columns][::-1].reshape(2, -1).T.astype(float)

    @cached_property
    def points(self) -> Floats:
        """The corners, shape (n, 3), about the board's centre: X to the right, Y up the print and Z out of it."""
        flat = (self.grid - self.grid.mean(axis=0)) * [self.square, -self.square]
        return np.column_stack([flat, np.zeros(len(flat))])

    def turns(self) -> list[Ints]:
        """The orders in which a plain chessboard's corners may be found, the right one first."""
        order = np.arange(self.rows * self.columns).reshape(self.rows, self.columns)
        return [np.rot90(order, turn).ravel() for turn in range(0, 4, 1 if self.rows == self.columns else 2)]

    def picture(self, pixels_per_square: int) -> Image:
        """The pattern in grey, with a white margin of one square."""
        side = pixels_per_square
        dark = np.indices((self.rows + 1, self.columns + 1)).sum(axis=0) % 2 == 0
        image = np.kron(np.where(dark, 0, 255), np.ones((side, side))).astype(np.uint8)
        if self.kind == "charuco":
            markers = Markers()
            dictionary, inset = (
                cv2.aruco.getPredefinedDictionary(markers.dictionary),
                round(side * (1 - markers.share) / 2),
            )
            for number, (x, y) in enumerate(marker_squares(self.columns + 1, self.rows + 1, False) * side + inset):
                marker = dictionary.generateImageMarker(number, side - 2 * inset)
                image[y : y + len(marker), x : x + len(marker)] = marker
        return cast(Image, np.pad(image, side, constant_values=255))


def marker_squares(across: int, down: int, begins_with_marker: bool) -> Ints:
    """The column and row of the square that holds each marker, shape (n, 2), in the order of their ids."""
    return np.argwhere(np.indices((down, across)).sum(axis=0) % 2 != begins_with_marker)[:, ::-1]


def parse_board(corners: str, square: str) -> Board:
    """From text such as "9x6" and "25mm". A bare length is in metres if it could be, and else in an unknown unit."""
    counts = re.fullmatch(r"\s*(\d{1,4})\s*[xX*,\u00d7]\s*(\d{1,4})\s*", corners)
    if not counts:
        raise AptuiError(f"Cannot read the board size {corners!r}. Give its inner corners, such as 9x6.")
    length = re.fullmatch(r"\s*(\d*\.?\d+(?:e-?\d+)?)\s*(mm|cm|m|in|)\s*", square.lower().replace(",", "."))
    if not length:
        raise AptuiError(f"Cannot read the square's side {square!r}. Give it as 25mm, 2.5cm, 1in or 0.025 (metres).")
    rows, columns = sorted(map(int, counts.groups()))
    side, unit = float(length[1]), length[2]
    if unit or side <= _LARGEST_SQUARE:
        return Board(columns, rows, side * METRES[unit or "m"])
    return Board(columns, rows, side, unit="")
