"""Recognising any print of a ChArUco board, and finding the corners that are in view."""

from dataclasses import dataclass
from itertools import product
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.geometry.boards.board import FEWEST_CORNERS, MOST_CORNERS, Board, Markers, marker_squares
from aptui.core.geometry.boards.chess import sharpened

# The smaller dictionaries of each family are the first entries of its largest.
_DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000, cv2.aruco.DICT_5X5_1000, cv2.aruco.DICT_6X6_1000, cv2.aruco.DICT_7X7_1000,
    cv2.aruco.DICT_ARUCO_ORIGINAL, cv2.aruco.DICT_ARUCO_MIP_36h12, cv2.aruco.DICT_APRILTAG_36h11,
    cv2.aruco.DICT_APRILTAG_25h9, cv2.aruco.DICT_APRILTAG_16h5,
)  # fmt: skip
_FEWEST_MARKERS = 6
_FEWEST_CORNERS_SEEN = 6
_OUTLINE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_MOST_MISFIT = 0.3
"""Squares by which lens distortion may move a marker from its place. A wrong layout moves it by one or more."""


@dataclass(frozen=True)
class Print:
    """A ChArUco board as recognised: its inner corners across, and down at least as far as was seen."""

    columns: int
    rows: int
    markers: Markers


def _detector(*dictionaries: int) -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerDistanceRate = 0.05  # or a marker is merged with the white square round it
    return cv2.aruco.ArucoDetector([cv2.aruco.getPredefinedDictionary(number) for number in dictionaries], parameters)


def marker_outlines(grey: Image, dictionary: int) -> dict[int, Floats]:
    """The four corners of each marker, by its id. An id that is found twice is left out."""
    outlines, found, _ = _detector(dictionary).detectMarkers(grey)
    ids = [int(n) for n in np.ravel(found)] if len(outlines) else []
    return {
        n: outline.reshape(4, 2).astype(float) for n, outline in zip(ids, outlines, strict=True) if ids.count(n) == 1
    }


def recognise(grey: Image) -> Print | None:
    """The dictionary and layout that explain the markers in a picture."""
    outlines, _, _, families = _detector(*_DICTIONARIES).detectMarkersMultiDict(grey)
    if len(outlines) < _FEWEST_MARKERS:
        return None
    dictionary = _DICTIONARIES[np.bincount(np.ravel(families)).argmax()]
    seen = marker_outlines(grey, dictionary)
    if len(seen) < _FEWEST_MARKERS:
        return None
    ids, corners = np.array(list(seen)), np.array(list(seen.values()))
    fits = []
    for across, begins in product(range(FEWEST_CORNERS + 1, MOST_CORNERS + 2), (False, True)):
        squares = marker_squares(across, 2 * ids.max() // across + 2, begins)[ids].astype(float)
        if fit := _fit(squares, corners):
            count, share, last_row = fit
            fits.append((count, Print(across - 1, last_row, Markers(dictionary, share, begins))))
    fits.sort(key=lambda fit: -fit[0])
    # Markers from too small a part of the board fit several layouts.
    decisive = fits and fits[0][0] >= 0.8 * len(ids) and (len(fits) == 1 or fits[0][0] > fits[1][0])
    return fits[0][1] if decisive else None


def _fit(squares: Floats, corners: Floats) -> tuple[int, float, int] | None:
    """If the markers can lie on these squares: how many do, their share of a square, and the last row."""
    to_board, agreeing = cv2.findHomography(corners.mean(axis=1), squares, cv2.RANSAC, _MOST_MISFIT, maxIters=50)
    if to_board is None or agreeing.sum() < _FEWEST_MARKERS:
        return None
    kept = agreeing.ravel() > 0
    flat = cv2.perspectiveTransform(corners[kept], to_board)
    outlines = flat - flat.mean(axis=1, keepdims=True)
    share = float(np.median((outlines * _OUTLINE).sum(axis=(1, 2)) / 2))
    upright = np.median(np.abs(outlines - share * _OUTLINE).max(axis=(1, 2))) < 0.1
    return (int(kept.sum()), share, int(squares[kept, 1].max())) if upright and 0.3 < share < 0.95 else None


def charuco_corners(grey: Image, board: Board, markers: Markers, outlines: dict[int, Floats]) -> Floats | None:
    """The corners, shape (n, 2), with NaN for each that does not have both its markers in view."""
    squares = marker_squares(board.columns + 1, board.rows + 1, markers.begins_with_marker)
    seen = {tuple(squares[n]): outline for n, outline in outlines.items() if n < len(squares)}
    corners, sides = np.full((board.rows * board.columns, 2), np.nan), []
    for number, (x, y) in enumerate(board.grid.astype(int)):
        beside = [square for square in product((x, x + 1), (y, y + 1)) if square in seen]
        if len(beside) == 2:
            flat = np.concatenate([np.array(square) + markers.share * _OUTLINE for square in beside])
            pixels = np.concatenate([seen[square] for square in beside])
            to_picture = cv2.findHomography(flat - [x + 0.5, y + 0.5], pixels)[0]
            if to_picture is not None:
                corners[number] = to_picture[:2, 2] / to_picture[2, 2]
                sides.append(np.linalg.norm(np.diff(pixels[:4], axis=0), axis=1).min() / markers.share)
    found = ~np.isnan(corners[:, 0])
    if found.sum() < _FEWEST_CORNERS_SEEN:
        return None
    side = float(np.median(sides))
    exact = sharpened(grey, corners[found], side * (1 - markers.share) / 2)  # up to the markers, and no further
    exact[np.linalg.norm(exact - corners[found], axis=1) > 0.15 * side + 1] = np.nan
    corners[found] = exact
    return cast(Floats, corners) if fixes_a_pose(board, corners) else None


def fixes_a_pose(board: Board, corners: Floats) -> bool:
    """Whether enough corners are known, and not all but one of them on a line."""
    grid = board.grid[~np.isnan(corners[:, 0])]
    lines = (np.unique(grid @ direction, return_counts=True)[1] for direction in ([1, 0], [0, 1], [1, 1], [1, -1]))
    return len(grid) >= _FEWEST_CORNERS_SEEN and all(counts.max() <= len(grid) - 2 for counts in lines)
