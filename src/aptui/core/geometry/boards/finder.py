"""Finding the board in pictures, whatever its kind and however it was printed."""

import threading
from collections import Counter
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.geometry.boards.board import Board, Markers
from aptui.core.geometry.boards.charuco import charuco_corners, marker_outlines, recognise
from aptui.core.geometry.boards.chess import exact_corners, rough_corners, size_in_picture

_SEARCH_SIDES = (960, 1920)
"""A picture is searched with its longer side shrunk to the first of these; for a distant board, to the second."""

_MARKER_SEARCH_SIDES = (1920, 4096)

_SQUARE_PIXELS, _MARKER_PIXELS = 16, 32
"""Near its last place, a board is searched shrunk until its squares, or its markers, have this side."""

_MISSES_PER_DIAGNOSIS = 4
_MOST_DIAGNOSES = 12


@dataclass(frozen=True)
class _Pattern:
    board: Board
    markers: Markers | None
    inverted: bool


class BoardFinder:
    """Learns from the first picture that shows the board which print it is. Cameras on several threads share one."""

    def __init__(self, board: Board) -> None:
        self._stated = board
        self._pattern: _Pattern | None = None
        self._lock = threading.Lock()
        self._other_sizes: Counter[tuple[int, int]] = Counter()
        self._misses = 0

    @property
    def board(self) -> Board:
        """The board with the kind that was recognised, and a ChArUco board's sides as they are printed."""
        return self._pattern.board if self._pattern else self._stated

    @property
    def advice(self) -> str:
        """What to try when the board is not found."""
        stated = self._stated
        if self._pattern or not self._other_sizes:
            return "Show it whole, flat and sharp, filling a good part of the picture."
        columns, rows = max(self._other_sizes, key=lambda size: (self._other_sizes[size], size))
        size, (short, long) = f"{columns}x{rows}", sorted((stated.columns, stated.rows))
        if (rows, columns) == (short - 1, long - 1):
            return f"A {size} board is in view: give that as its size. Count where four squares meet, not the squares."
        if rows <= short and columns <= long:
            return f"Only {size} corners are in view. Show the whole board or, if that is all, give that as its size."
        return f"A {size} board is in view: give that as its size."

    def find(self, grey: Image, near: Floats | None = None, thorough: bool = False) -> Floats | None:
        """The corners in the order of `board.points`, shape (n, 2), NaN where hidden; or None.

        `near` is the result for the frame before, which makes the search much quicker.
        """
        if self._pattern is None:
            with self._lock:
                self._pattern = self._pattern or self._recognise(grey, thorough)
        return _corners(grey, self._pattern, near, thorough) if self._pattern else None

    def _recognise(self, grey: Image, thorough: bool) -> _Pattern | None:
        stated, small = self._stated, _shrunk(grey, _SEARCH_SIDES[1] / max(grey.shape))
        for inverted in (False, True):
            if found := recognise(~small if inverted else small):
                rows = stated.rows if found.columns == stated.columns else stated.columns
                if found.columns in (stated.columns, stated.rows) and found.rows <= rows:
                    return _Pattern(
                        replace(stated, columns=found.columns, rows=rows, kind="charuco"), found.markers, inverted
                    )
                self._other_sizes[max(found.columns, found.rows), min(found.columns, found.rows)] += 1
                return None
        for inverted, slowly in [(False, False), (True, False), (False, True)][: 2 + thorough]:
            pattern = _Pattern(replace(stated, kind="chessboard"), None, inverted)
            if _corners(grey, pattern, None, slowly) is not None:
                return pattern
        if (thorough or self._misses % _MISSES_PER_DIAGNOSIS == 0) and self._other_sizes.total() < _MOST_DIAGNOSES:
            size = size_in_picture(_shrunk(grey, _SEARCH_SIDES[0] / max(grey.shape)))
            if size and sorted(size) != sorted((stated.columns, stated.rows)):
                self._other_sizes[size] += 1
        self._misses += 1
        return None


def _corners(grey: Image, pattern: _Pattern, near: Floats | None, thorough: bool) -> Floats | None:
    """The pattern is found in a small picture, and its corners are then refined in the whole one."""
    board, markers = pattern.board, pattern.markers
    grey = ~grey if pattern.inverted else grey
    sides = _MARKER_SEARCH_SIDES if markers else _SEARCH_SIDES
    searches = [(grey, np.zeros(2), scale) for scale in sorted({min(1, side / max(grey.shape)) for side in sides})]
    if near is not None:
        lattice = near.reshape(board.rows, board.columns, 2)
        steps = np.concatenate([np.linalg.norm(np.diff(lattice, axis=axis), axis=2).ravel() for axis in (0, 1)])
        if not np.isnan(steps).all():
            margin = 3 * np.nanmax(steps)
            low = np.maximum(np.nanmin(near, axis=0) - margin, 0).astype(int)
            high = (np.nanmax(near, axis=0) + margin).astype(int)
            scale = (_MARKER_PIXELS / markers.share if markers else _SQUARE_PIXELS) / np.nanmin(steps)
            searches.insert(0, (grey[low[1] : high[1], low[0] : high[0]], low, scale))
    for part, origin, scale in searches:
        small = _shrunk(part, scale)
        stretch = np.divide(part.shape, small.shape)[::-1]
        shift, corners = (stretch - 1) / 2 + origin, None
        if markers:
            outlines = {
                n: outline * stretch + shift for n, outline in marker_outlines(small, markers.dictionary).items()
            }
            corners = charuco_corners(grey, board, markers, outlines)
        elif (rough := rough_corners(small, board, thorough)) is not None:
            corners = exact_corners(grey, board, rough * stretch + shift)
        if corners is not None:
            return corners
    return None


def _shrunk(grey: Image, scale: float) -> Image:
    return cast(Image, cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)) if scale < 1 else grey
