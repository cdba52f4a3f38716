"""Connected regions of object-coloured pixels, with sub-pixel centres and shapes. Points are complex: x + iy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import cv2
import numpy as np

from aptui.core.arrays import Image
from aptui.core.vision.patches import Window

Fill = Literal["holes", "hull", "none"]

HALF = 127  # the score above which a pixel belongs to the object
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_MOST_BLOBS = 12  # the largest are kept, which bounds the work on a speckled picture


def axis_variances(spread: tuple[float, float, float]) -> tuple[float, float]:
    """The variances along the long and the short axis of a covariance (xx, xy, yy)."""
    xx, xy, yy = spread
    difference = math.hypot(xx - yy, 2 * xy)
    return (xx + yy + difference) / 2, (xx + yy - difference) / 2


@dataclass(slots=True, eq=False)
class Blob:
    """One region, measured in the picture's pixels, with each pixel weighted by how much of it is object.

    `spread` is the covariance (xx, xy, yy). `skew` is 0 for a shape that is symmetric about its centre, and grows
    as one side is hidden. `strength` is the mean score inside, from 0.5 to 1. `weights` covers `window`.
    """

    centre: complex
    area: float
    spread: tuple[float, float, float]
    skew: float
    strength: float
    low: complex
    high: complex
    weights: Image
    window: Window

    @property
    def extent(self) -> complex:
        """Width and height."""
        return self.high - self.low

    @property
    def elongation(self) -> float:
        """The long axis over the short one."""
        long, short = axis_variances(self.spread)
        return math.sqrt(long / short)

    @property
    def solidity(self) -> float:
        """The area over that of the ellipse with the same spread: 1 for an ellipse, less for anything else."""
        xx, xy, yy = self.spread
        return self.area / (4 * math.pi * math.sqrt(xx * yy - xy * xy))

    @property
    def softness(self) -> float:
        """How wide the edge is, in rough units that do not depend on the size."""
        return (1 - self.strength) * math.sqrt(self.area) / self.window.step

    def contains(self, point: complex, margin: float = 0.0) -> bool:
        """Whether the point is within `margin` of the bounding box."""
        return (
            self.low.real - margin <= point.real <= self.high.real + margin
            and self.low.imag - margin <= point.imag <= self.high.imag + margin
        )


def find_blobs(scores: Image, window: Window, least_area: float, fill: Fill = "holes") -> list[Blob]:
    """The regions of at least `least_area` pixels in a window's scores."""
    column, row, columns, rows = cv2.boundingRect(scores)
    if not columns:
        return []
    mask = cv2.threshold(scores, HALF, 255, cv2.THRESH_BINARY)[1]
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(contours) == 1 and fill != "hull":
        bounds = cv2.boundingRect(contours[0])
        if columns <= bounds[2] + 2 and rows <= bounds[3] + 2:
            # The usual case, one solid region and nothing else, needs no mask of its own.
            blob = _measure(scores, cv2.mean(scores, mask)[0], window, window, bounds)
            return [blob] if blob.area >= least_area else []
    outer = [contour for contour in contours if cv2.contourArea(contour, oriented=True) <= 0]
    blobs = []
    for contour in sorted(outer, key=cv2.contourArea)[-_MOST_BLOBS:]:
        left, top, width, height = bounds = cv2.boundingRect(contour)
        if width * height * window.step**2 < least_area:
            continue
        # One more cell all round holds the faint side of the edge.
        column, row = max(left - 1, 0), max(top - 1, 0)
        cells = slice(row, top + height + 1), slice(column, left + width + 1)
        outline = cv2.convexHull(contour) if fill == "hull" else contour
        region = cv2.drawContours(np.zeros_like(mask[cells]), [outline], 0, 255, cv2.FILLED, offset=(-column, -row))
        weights = cv2.min(scores[cells], cv2.dilate(region, _NEIGHBOURS))
        if fill != "none":
            weights = cv2.max(weights, cv2.subtract(region, mask[cells]))
        rows, columns = weights.shape
        part = Window(window.left + column * window.step, window.top + row * window.step, columns, rows, window.step)
        score = cv2.mean(scores[cells], cv2.min(region, mask[cells]))[0]
        blobs.append(_measure(cast(Image, weights), score, part, window, bounds))
    return [blob for blob in blobs if blob.area >= least_area]


def _measure(weights: Image, score: float, part: Window, window: Window, bounds: Sequence[int]) -> Blob:
    """`weights` covers `part`, and `bounds` is a rectangle of cells in `window`."""
    moments = cv2.moments(weights)
    mass = moments["m00"]
    # A cell is a square, not a point, which also keeps the spread of a single row invertible.
    xx, xy, yy = moments["mu20"] / mass + 1 / 12, moments["mu11"] / mass, moments["mu02"] / mass + 1 / 12
    # Third moments, after the shear and scaling that make the spread a unit circle.
    shear = xy / xx
    across = yy - xy * shear
    xxx = moments["mu30"]
    xxy = moments["mu21"] - shear * xxx
    xyy = moments["mu12"] - shear * (2 * xxy + shear * xxx)
    yyy = moments["mu03"] - shear * (3 * xyy + shear * (3 * xxy + shear * xxx))
    skew = math.sqrt(
        (xxx * xxx / xx + 3 * xxy * xxy / across) / (xx * xx) + (3 * xyy * xyy / xx + yyy * yyy / across) / across**2
    )
    step = window.step
    cell = step * step
    left, top, width, height = bounds
    low = complex(window.left + left * step - 0.5, window.top + top * step - 0.5)
    return Blob(
        part.origin + complex(moments["m10"], moments["m01"]) * (step / mass),
        mass / 255 * cell,
        (xx * cell, xy * cell, yy * cell),
        skew / mass,
        score / 255,
        low,
        low + complex(width * step, height * step),
        weights,
        part,
    )
