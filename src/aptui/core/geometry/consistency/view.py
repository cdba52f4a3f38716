"""Noticing from its own pictures that a camera has been turned.

This catches what the rays cannot show: a turn along the epipolar lines, and any turn of a rig's only camera.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.triangulation import focal_length

_Detail = NDArray[np.float32]

_LOOK_EVERY = 1.0  # seconds
LONGEST_DELAY = 2 * _LOOK_EVERY  # from a shift to the second look that confirms it
_SIDE = 160  # pixels, about, of the small copy's longer side
_LEAST_TURN = np.radians(0.25)
_MOST_CONTRAST = 4.0  # grey levels, so that one bright object cannot outweigh the grain of a whole table
_FINER = 5  # steps a pixel, in which the shift is found
_TILES = 4  # each way
_MOVED_TILES = 7  # a hand, a board or a sheet of paper may shift a part of the picture, but some other part stays
_STILL_TILES = 1
_ALIKE = 0.6  # the correlation above which a tile still shows the same thing


class ViewWatch:
    """Compares a frame each second with the first. `moved_at` becomes the time of a lasting shift of the whole view."""

    def __init__(self, camera: Camera) -> None:
        self.moved_at: float | None = None
        self._least_shift = _LEAST_TURN * focal_length(camera)
        self._first: _Detail | None = None
        self._looked = -np.inf
        self._shift: Floats | None = None

    def see(self, frame: Frame) -> None:
        if self.moved_at is not None or abs(frame.time - self._looked) < _LOOK_EVERY:
            return
        shrink = max(1, max(frame.size) // _SIDE)
        small = cv2.resize(frame.y, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA).astype(np.float32)
        detail = cast(_Detail, np.clip(small - cv2.blur(small, (7, 7)), -_MOST_CONTRAST, _MOST_CONTRAST))
        if self._first is None or self._first.shape != detail.shape:
            self._first = detail
        shift = _whole_shift(self._first, detail, self._least_shift / shrink)
        if shift is not None and self._shift is not None and np.linalg.norm(shift - self._shift) < 1:
            self.moved_at = self._looked
        self._looked, self._shift = frame.time, shift


def _whole_shift(first: _Detail, now: _Detail, least: float) -> Floats | None:
    """The shift that all of the picture has made, or None."""
    unshifted = _correlations(first, now)
    if np.count_nonzero(unshifted > 0.95) > _STILL_TILES:  # the usual case, and cheap
        return None
    margin = min(now.shape) // 5
    likeness = cv2.matchTemplate(now, first[margin:-margin, margin:-margin], cv2.TM_CCORR_NORMED)
    fine = cv2.resize(likeness, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC)
    shift = (np.array(cv2.minMaxLoc(fine)[3]) + 0.5) / _FINER - 0.5 - margin
    if np.linalg.norm(shift) < least:
        return None
    expected = cast(_Detail, cv2.warpAffine(first, np.column_stack([np.eye(2), shift]), now.shape[::-1]))
    shifted = _correlations(expected, now)
    moved, still = ((a > _ALIKE) & (1 - a < 0.7 * (1 - b)) for a, b in ((shifted, unshifted), (unshifted, shifted)))
    return shift if moved.sum() >= _MOVED_TILES and still.sum() <= _STILL_TILES else None


def _correlations(first: _Detail, second: _Detail) -> _Detail:
    across, own, other = (
        cv2.resize(product, (_TILES, _TILES), interpolation=cv2.INTER_AREA)
        for product in (first * second, first * first, second * second)
    )
    return cast(_Detail, across / (np.sqrt(own * other) + 1e-3))
