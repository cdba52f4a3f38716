"""What is done to a camera's whole picture before objects are looked for. By default, nothing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Bools, Image
from aptui.core.capture.frame import Frame, Size
from aptui.core.geometry.rig import Camera
from aptui.core.vision.objects import PictureFilter, ViewSettings
from aptui.core.vision.patches import Window

_LEAST_VARIANCE = 9.0  # compressed video repeats still pixels exactly, and then any change at all would be foreground
_FOREGROUND_SLOWNESS = 10  # what was put down and left becomes background too, but this many times more slowly


def filtered(frame: Frame, view: ViewSettings) -> Frame:
    """The frame after the view's picture filters."""
    if not view.filters:
        return frame
    image = frame.to_bgr()
    for name in view.filters:
        image = _apply(name, image, view.filter_size)
    return Frame.from_bgr(image, frame.index, frame.time)


def undistorted(frame: Frame, camera: Camera) -> Frame:
    """The frame as a lens of the same focal length with no distortion would show it. For display only."""
    image = cv2.remap(frame.to_bgr(), *_distorted_pixels(camera, frame.size), cv2.INTER_LINEAR)
    return Frame.from_bgr(cast(Image, image), frame.index, frame.time)


@lru_cache(maxsize=8)
def _distorted_pixels(camera: Camera, size: Size) -> tuple[cv2.typing.MatLike, cv2.typing.MatLike]:
    make = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
    return make(camera.matrix, camera.distortion, np.eye(3), camera.matrix, size, cv2.CV_16SC2)


def _apply(name: PictureFilter, image: Image, size: int) -> Image:
    match name:
        case "median":
            result = cv2.medianBlur(image, size)
        case "gaussian":
            result = cv2.GaussianBlur(image, (size, size), 0)
        case "box":
            result = cv2.blur(image, (size, size))
        case "dilate":
            result = cv2.dilate(image, np.ones((size, size), np.uint8))
        case "erode":
            result = cv2.erode(image, np.ones((size, size), np.uint8))
    return cast(Image, result)


class Background:
    """The selective running Gaussian average: a mean and a variance for each channel of each 2x2 block of pixels."""

    def __init__(self, frame: Frame, view: ViewSettings) -> None:
        self._view, self._time = view, frame.time
        self._mean = _blocks(frame)
        self._variance = np.full_like(self._mean, 2 * _LEAST_VARIANCE)
        self._moving = np.ones(frame.u.shape, bool)

    def remove(self, frame: Frame, objects: Iterable[tuple[complex, complex]] = ()) -> Frame:
        """Learn from the frame, and return it with the background painted black.

        `objects` are rectangles, as two corners, that stay foreground and are not learned however long they rest.
        """
        blocks = _blocks(frame)
        squares = (blocks - self._mean) ** 2
        limit = self._view.background_gate**2 * np.maximum(self._variance, _LEAST_VARIANCE)
        still = cast(Image, cv2.inRange(squares - limit, (-np.inf,) * 3, (0,) * 3))
        free = np.full_like(still, 255)
        for low, high in objects:
            free[Window.whole(frame.size, 2).cells(low, high)] = 0
        still &= free
        rate = min(1.0, abs(frame.time - self._time) / self._view.background_seconds)
        self._time = frame.time
        cv2.accumulateWeighted(squares, self._variance, rate, still)
        cv2.accumulateWeighted(blocks, self._mean, rate, still)
        cv2.accumulateWeighted(blocks, self._mean, rate / _FOREGROUND_SLOWNESS, free & ~still)
        self._moving = cv2.dilate(~still, np.ones((3, 3), np.uint8)) > 0
        u, v = (np.where(self._moving, plane, 128) for plane in (frame.u, frame.v))
        return replace(frame, y=frame.y * self.foreground(frame.size), u=u, v=v)

    def foreground(self, size: Size) -> Bools:
        """Which pixels of the latest frame were foreground, shape (height, width)."""
        return cv2.resize(self._moving.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0


def _blocks(frame: Frame) -> np.typing.NDArray[np.float32]:
    y = cv2.resize(frame.y, frame.u.shape[::-1], interpolation=cv2.INTER_AREA)
    return cv2.merge([y, frame.u, frame.v]).astype(np.float32)
