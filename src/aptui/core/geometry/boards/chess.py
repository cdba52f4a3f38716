"""Finding a plain chessboard's corners."""

from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Bools, Floats, Image
from aptui.core.geometry.boards.board import Board

_QUICK = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 20, 0.005)
_WINDOW_SHARE = 0.3
"""Half the refining window, as a share of the smallest distance between corners: it must hold only one."""

_LARGEST_WINDOW = 20
_LEAST_CONTRAST = 8
"""Grey levels between neighbouring squares."""


def rough_corners(grey: Image, board: Board, thorough: bool) -> Floats | None:
    """All the corners, shape (n, 2), to about a pixel. The thorough search is slower, and bears blur and glare."""
    shape = board.columns, board.rows
    found, corners = cv2.findChessboardCorners(grey, shape, flags=_QUICK)
    if not found and thorough:
        found, corners = cv2.findChessboardCornersSB(grey, shape, flags=cv2.CALIB_CB_EXHAUSTIVE)
    return corners.reshape(-1, 2).astype(float) if found else None


def sharpened(grey: Image, corners: Floats, reach: float) -> Floats:
    """Corners to a fraction of a pixel, from the edges within `reach` pixels of each."""
    half = int(np.clip(round(reach), 2, _LARGEST_WINDOW))
    inside = np.clip(corners, 0, np.array(grey.shape[::-1]) - 1).astype(np.float32)
    return cv2.cornerSubPix(grey, inside, (half, half), (-1, -1), _REFINE_UNTIL).reshape(-1, 2).astype(float)


def exact_corners(grey: Image, board: Board, rough: Floats) -> Floats | None:
    """Refined corners, or None unless they are those of a whole chessboard of just this size.

    They are ordered as on the print, as far as the pattern shows: seen from the front, a dark square first.
    """
    lattice = rough.reshape(board.rows, board.columns, 2)
    spacing = min(np.linalg.norm(np.diff(lattice, axis=axis), axis=2).min() for axis in (0, 1))
    lattice = sharpened(grey, rough, _WINDOW_SHARE * spacing).reshape(lattice.shape)
    if np.linalg.det([lattice[0, -1] - lattice[0, 0], lattice[-1, 0] - lattice[0, 0]]) < 0:
        lattice = lattice[::-1]
    # Continue the lattice by one corner each way, to see whether the pattern goes on.
    contrast = _saddle_contrast(grey, _continued(_continued(lattice).swapaxes(0, 1)).swapaxes(0, 1))
    inner = contrast[1:-1, 1:-1]
    typical = np.median(inner)
    if abs(typical) < _LEAST_CONTRAST or (inner / typical).min() < 0.1 or not _is_smooth(lattice).all():
        return None
    beyond = (contrast[0, 1:-1], contrast[-1, 1:-1], contrast[1:-1, 0], contrast[1:-1, -1])
    if any((line / typical > 0.75).mean() > 0.5 for line in beyond):  # a board's edge has half the contrast
        return None
    if typical < 0 and (board.rows + board.columns) % 2:
        lattice = lattice[::-1, ::-1]
    return lattice.reshape(-1, 2).copy()


def _continued(lattice: Floats) -> Floats:
    return np.concatenate([2 * lattice[:1] - lattice[1:2], lattice, 2 * lattice[-1:] - lattice[-2:-1]])


def _saddle_contrast(grey: Image, lattice: Floats) -> Floats:
    """How much lighter one diagonal is than the other round each corner, with the sign that a board alternates."""
    down, across = (0.25 * np.gradient(lattice, axis=axis) for axis in (0, 1))

    def level(offset: Floats) -> Floats:
        where = (lattice + offset).astype(np.float32)
        return cv2.remap(grey, where[..., 0], where[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE).astype(float)

    saddle = level(across - down) + level(down - across) - level(across + down) - level(-across - down)
    return cast(Floats, saddle / 2 * (1 - 2 * (np.indices(saddle.shape).sum(axis=0) % 2)))


def _is_smooth(lattice: Floats) -> Bools:
    """Whether each cell is nearly a parallelogram, which one with a misplaced corner is not."""
    twist = np.linalg.norm(np.diff(np.diff(lattice, axis=0), axis=1), axis=2)
    diagonal = np.linalg.norm(lattice[1:, 1:] - lattice[:-1, :-1], axis=2)
    return cast(Bools, twist < 2 * np.median(twist) + 0.1 * diagonal)


def size_in_picture(grey: Image) -> tuple[int, int] | None:
    """The inner corners of whatever chessboard is in the picture, the longer side first."""
    found, _, meta = cv2.findChessboardCornersSBWithMeta(grey, (3, 3), cv2.CALIB_CB_LARGER)
    return (max(meta.shape), min(meta.shape)) if found else None
