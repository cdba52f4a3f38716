"""From one box to the colours of an object and of everything else."""

import math

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame
from aptui.core.vision.blobs import HALF, Blob, find_blobs
from aptui.core.vision.palette import Palette
from aptui.core.vision.patches import Window, read_colours, read_planes
from aptui.core.vision.table import ColourTable

_SCENE_SAMPLES = 10_000  # enough to notice a colour that covers a thousandth of the picture
_COMPACT = 0.85  # a region less solid than this has probably leaked into the background


def sample_colours(frame: Frame, box: tuple[int, int, int, int]) -> tuple[Palette, Palette, float]:
    """The palettes of the object that `box` lies in and of the rest of the frame, and the object's area.

    The box is grown to the whole region of its colour, so the result depends little on how it was drawn.
    """
    x, y, width, height = box
    low, high = complex(x - 0.5, y - 0.5), complex(x + width - 0.5, y + height - 0.5)
    rows, columns = np.mgrid[y : y + height : 1 + height // 64, x : x + width : 1 + width // 64].reshape(2, -1)
    planes = [frame.y[rows, columns], frame.u[rows // 2, columns // 2], frame.v[rows // 2, columns // 2]]
    boxed = Palette.of((np.column_stack([*planes, np.ones(len(rows))]) @ frame.encoding.to_bgr.T).clip(0, 255))
    outside = colours_outside(frame, 2 * low - high, 2 * high - low, boxed)

    window = Window.whole(frame.size, 2)
    scores = ColourTable.compile(boxed, outside, frame.encoding).score(read_planes(frame, window))
    _, labels = cv2.connectedComponents((scores > HALF).astype(np.uint8))
    votes = np.bincount(labels[window.cells(low - 1 - 1j, high + 1 + 1j)].ravel(), minlength=2)[1:]
    if not votes.any():
        return boxed, outside, float(width * height)
    [blob] = find_blobs(scores * (labels == votes.argmax() + 1), window, 0)
    inside = boxed.blend(Palette.of(core_colours(frame, blob)), 0.5) if blob.solidity > _COMPACT else boxed
    return inside, colours_outside(frame, blob.low, blob.high, inside), blob.area


def core_colours(frame: Frame, blob: Blob) -> Floats:
    """The colours of a blob's core, shape (n, 3), away from the edge where they mix with the background's."""
    depth = cv2.distanceTransform((blob.weights > HALF).astype(np.uint8), cv2.DIST_L2, 3)
    return read_colours(frame, blob.window)[depth >= 0.3 * depth.max()]


def colours_outside(frame: Frame, low: complex, high: complex, inside: Palette) -> Palette:
    """The colours beyond a rectangle and its fringe, kept in most detail where they are like the object's."""
    window = Window.whole(frame.size, max(2, round(math.sqrt(frame.y.size / _SCENE_SAMPLES))))
    beyond = np.ones((window.rows, window.columns), bool)
    fringe = 0.15 * (high - low) + 2 + 2j
    beyond[window.cells(low - fringe, high + fringe)] = False
    if not beyond.any():
        return Palette(np.zeros((1, 3)), np.ones(1))
    return Palette.of(read_colours(frame, window)[beyond], focus=inside.mean)
