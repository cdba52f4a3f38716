"""Where else in the picture an object's colour is, learned while the object itself is known to be elsewhere."""

import math
from collections.abc import Iterable
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Bools, Image
from aptui.core.vision.blobs import HALF, Blob
from aptui.core.vision.objects import Box
from aptui.core.vision.patches import Window

_MEMORY = 5.0  # seconds for which a look-alike may be covered, say by an arm, and still be known when it shows again
_FRINGE = np.ones((3, 3), np.uint8)


class LookAlikes:
    """A coarse map of the things that share an object's colour and stand still."""

    def __init__(self, grid: Window, known: Iterable[Box] = ()) -> None:
        self._grid = grid
        self._previous: Image | None = None
        self._standing: Image = np.zeros((grid.rows, grid.columns), np.uint8)
        self._last_seen = np.full(self._standing.shape, -math.inf)
        for box in known:
            reach = complex(box.width, box.height) / 2
            self._last_seen[grid.cells(box.centre - reach, box.centre + reach)] = 0.0
        self._remembered: Image = np.isfinite(self._last_seen).view(np.uint8)
        self.any_standing = False
        self._any_remembered = bool(self._remembered.any())
        self.stray_area = self.moving_area = 0.0
        """Pixels of the colour that were no object's at the last survey; and those that were moving."""

    def survey(self, scores: Image, clock: float, objects: Iterable[Blob], trusted: bool) -> None:
        """Take in the scores on the whole grid. New look-alikes are noted only if `objects` is `trusted`."""
        coloured = (scores > HALF).view(np.uint8)
        for blob in objects:
            fringe = 0.25 * blob.extent + complex(self._grid.step, self._grid.step)
            coloured[self._grid.cells(blob.low - fringe, blob.high + fringe)] = 0
        count = cv2.countNonZero(coloured)
        if not count and not self._any_remembered:
            self._previous, self.stray_area, self.moving_area = coloured, 0.0, 0.0
            return
        if trusted:
            self.stray_area = count * self._grid.step**2
            self._standing = coloured & (self._remembered | (coloured if self._previous is None else self._previous))
            self.moving_area = cv2.countNonZero(coloured - self._standing) * self._grid.step**2
            self._previous = coloured
        else:
            self._standing = coloured & self._remembered
        self.any_standing = bool(self._standing.any())
        self._last_seen[self._standing > 0] = clock
        self._remembered = (self._last_seen > clock - _MEMORY).astype(np.uint8)
        self._any_remembered = bool(self._remembered.any())

    def loose_area(self, scores: Image) -> float:
        """Pixels of look-alikes that could be anywhere: they were moving, or have left their place in `scores`."""
        vacated = cv2.countNonZero(self._standing & (scores <= HALF)) if self.any_standing else 0
        return self.moving_area + vacated * self._grid.step**2

    def without_known(self, scores: Image) -> Image:
        """Scores on the whole grid, cleared where a look-alike is remembered."""
        return cast(Image, scores * (1 - cv2.dilate(self._remembered, _FRINGE))) if self._any_remembered else scores

    def share_of(self, blob: Blob) -> float:
        """About how much of a blob lies where a look-alike is remembered."""
        return float(self._remembered[self._grid.cells(blob.low, blob.high)].sum()) * self._grid.step**2 / blob.area

    def touch(self, blob: Blob) -> bool:
        return bool(self._standing[self._grid.cells(blob.low, blob.high)].any())

    def free(self, window: Window) -> Bools:
        """The window's cells with no look-alike. Without the rest, one hides the object instead of joining it."""
        scale, shift = window.step / self._grid.step, (window.origin - self._grid.origin) / self._grid.step
        to_grid = np.array([[scale, 0, shift.real], [0, scale, shift.imag]])
        cut = cv2.warpAffine(
            cv2.dilate(self._standing, _FRINGE),
            to_grid,
            (window.columns, window.rows),
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cast(Bools, cut == 0)
