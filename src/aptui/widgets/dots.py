"""Line drawing at eight dots a cell: braille, or the ASCII character that slopes the same way."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.drawing.cells import BRAILLE
from aptui.widgets.grid import Grid, packed

ACROSS, DOWN = 2, 4
"""Dots in a cell. As a cell is twice as high as it is wide, they are evenly spaced."""
_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], np.uint8)
_FAR = 1e6
"""Dots. Coordinates are clipped here, so that they fit OpenCV's integers at any zoom."""


def _ascii_form(pattern: int) -> str:
    rows, columns = np.nonzero(_BITS & pattern)
    if len(rows) == 0 or len(rows) > 5:
        return "#" if len(rows) else " "
    if np.ptp(rows) <= 1:
        level = np.ptp(columns) > 0
        return "'" if rows.mean() < 0.6 and not level else ("_" if rows.min() == 3 else "-") if level else "."
    if np.ptp(columns) == 0:
        return "|"
    slope = np.mean((rows - rows.mean()) * (columns - columns.mean()))
    return "+" if abs(slope) < 0.2 else "\\" if slope > 0 else "/"


_BRAILLE = np.array([" ", *(chr(BRAILLE + pattern) for pattern in range(1, 256))])
_ASCII = np.array([_ascii_form(pattern) for pattern in range(256)])


def blank(grid: Grid) -> Image:
    return np.zeros((grid.size.height * DOWN, grid.size.width * ACROSS), np.uint8)


def draw_lines(dots: Image, lines: Sequence[Floats], thick: bool = False) -> None:
    """Lines of shape (n, 2), in dots from the top left, broken at points that are not finite."""
    if not lines:
        return
    points = np.concatenate(lines)
    finite = np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])
    whole = np.nan_to_num(points).clip(-_FAR, _FAR).round().astype(np.int32)
    gaps = np.flatnonzero(~finite)
    cuts = np.unique(np.concatenate([np.cumsum([0, *map(len, lines)]), gaps, gaps + 1])).tolist()
    pieces = [whole[a:b] if b - a > 1 else whole[[a, a]] for a, b in pairwise(cuts) if finite[a]]
    cv2.polylines(dots, pieces, False, 1)
    if thick:
        dots[:] = cv2.dilate(dots, np.ones((2, 2), np.uint8))


def draw_band(dots: Image, ellipses: Sequence[Floats]) -> None:
    """The outline of what a moving ellipse covers."""
    outlines = [each.clip(-_FAR, _FAR).round().astype(np.int32) for each in ellipses if np.isfinite(each).all()]
    for one, other in pairwise(outlines[:1] + outlines):
        cv2.fillConvexPoly(dots, cv2.convexHull(np.concatenate([one, other])), 1)
    dots[cv2.erode(dots, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0] = 0


def stamp(grid: Grid, dots: Image, colour: str, ascii_only: bool, bold: bool = False) -> None:
    """Put dots on a grid. A cell has one colour, so they replace what was in the cells that they touch."""
    blocks = dots.reshape(grid.size.height, DOWN, grid.size.width, ACROSS)
    patterns = np.einsum("ydxa,da->yx", blocks, _BITS)
    touched = patterns > 0
    grid.characters[touched] = (_ASCII if ascii_only else _BRAILLE)[patterns[touched]]
    grid.ink[touched], grid.bold[touched] = packed(colour), bold
