"""From one box to the colours of an object and of everything else."""

import math

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame
from aptui.core.vision.blobs import HALF, Blob, find_blobs
from aptui.core.vision.classifiers import Chart
from aptui.core.vision.palette import Palette
from aptui.core.vision.patches import Window, read_colours, read_planes
from aptui.core.vision.table import ColourTable

_SCENE_SAMPLES = 10_000  # enough to notice a colour that covers a thousandth of the picture
_COMPACT = 0.85  # a region less solid than this has probably leaked into the background
_LARGEST = 0.25  # of the picture; a larger region is a wall or a table
_SAME_COLOUR = 3.0  # in chart units
_MINORITY = 0.3  # of the largest group of colours
_NOTHING = Palette(np.zeros((1, 3)), np.ones(1))


def sample_colours(frame: Frame, box: tuple[int, int, int, int]) -> tuple[Palette, Palette, float]:
    """The palettes of the object that `box` lies in and of the rest of the frame, and the object's area.

    The middle of the box is grown to the whole region of its colour, so it matters little whether the box was drawn
    small, large, or round the object instead of inside it.
    """
    x, y, width, height = box
    low, high = complex(x - 0.5, y - 0.5), complex(x + width - 0.5, y + height - 0.5)
    middle = x + width // 4, y + height // 4, width - width // 4 * 2, height - height // 4 * 2
    inside = _colours_in(frame, middle)
    # At first by its colour alone, since the rest of the frame still includes the rest of the object.
    blob = _region(frame, middle, ColourTable.compile(inside, _NOTHING, frame.encoding))
    if blob and blob.solidity > _COMPACT and blob.area < _LARGEST * frame.y.size:
        low, high = blob.low, blob.high
        inside = inside.blend(main_colours(core_colours(frame, blob)), 0.6)
    else:
        low, high = 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low
    outside = colours_outside(frame, low, high, inside)
    blob = _region(frame, middle, ColourTable.compile(inside, outside, frame.encoding))
    if not blob:
        return inside, outside, float(width * height)
    if blob.solidity > _COMPACT:
        inside = inside.blend(main_colours(core_colours(frame, blob)), 0.5)
    return inside, colours_outside(frame, blob.low, blob.high, inside), blob.area


def look_alikes(frame: Frame, table: ColourTable, point: complex, area: float) -> list[Blob]:
    """The largest regions, other than the one at `point`, that could be taken for an object of that area."""
    window = Window.whole(frame.size, 2)
    blobs = find_blobs(table.score(read_planes(frame, window)), window, area / 5, "none")
    return [blob for blob in blobs if not blob.contains(point, 2)]


def _colours_in(frame: Frame, box: tuple[int, int, int, int]) -> Palette:
    x, y, width, height = box
    rows, columns = np.mgrid[y : y + height : 1 + height // 64, x : x + width : 1 + width // 64].reshape(2, -1)
    planes = [frame.y[rows, columns], frame.u[rows // 2, columns // 2], frame.v[rows // 2, columns // 2]]
    return main_colours((np.column_stack([*planes, np.ones(len(rows))]) @ frame.encoding.to_bgr.T).clip(0, 255))


def _region(frame: Frame, box: tuple[int, int, int, int], table: ColourTable) -> Blob | None:
    """The connected region of the table's colours that covers most of the box."""
    x, y, width, height = box
    window = Window.whole(frame.size, 2)
    scores = table.score(read_planes(frame, window))
    _, labels = cv2.connectedComponents((scores > HALF).astype(np.uint8))
    covered = labels[window.cells(complex(x - 1, y - 1), complex(x + width, y + height))]
    votes = np.bincount(covered.ravel(), minlength=2)[1:]
    return find_blobs(scores * (labels == votes.argmax() + 1), window, 0)[0] if votes.any() else None


def main_colours(pixels: Floats) -> Palette:
    """The palette of pixels, shape (n, 3), less any small group of quite another colour, such as a fingertip."""
    palette = Palette.of(pixels)
    places = Chart.around(palette, "rg").locate(palette)
    company = (abs(places[:, None] - places) < _SAME_COLOUR) @ palette.shares
    kept = company >= _MINORITY * company.max()
    return Palette(palette.colours[kept], palette.shares[kept] / palette.shares[kept].sum())


def core_colours(frame: Frame, blob: Blob) -> Floats:
    """The colours of a blob's core, shape (n, 3), away from the edge where they mix with the background's."""
    depth = cv2.distanceTransform((blob.weights > HALF).astype(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(read_colours(frame, blob.window)[depth >= 0.3 * depth.max()])


def colours_outside(frame: Frame, low: complex, high: complex, inside: Palette) -> Palette:
    """The colours beyond a rectangle and its fringe, kept in most detail where they are like the object's."""
    window = Window.whole(frame.size, max(2, round(math.sqrt(frame.y.size / _SCENE_SAMPLES))))
    beyond = np.ones((window.rows, window.columns), bool)
    fringe = 0.15 * (high - low) + 2 + 2j
    beyond[window.cells(low - fringe, high + fringe)] = False
    if not beyond.any():
        return _NOTHING
    return Palette.of(read_colours(frame, window)[beyond], focus=inside.mean)
