"""Connected regions of object-coloured pixels, with sub-pixel centres and shapes. Points are complex: x + iy."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from aptui.core.arrays import Image
from aptui.core.vision.patches import Window

Fill = Literal["holes", "hull", "none"]

HALF = 127  # the score above which a pixel belongs to the object
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_MOST_BLOBS = 12  # the largest are kept, which bounds the work on a speckled picture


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
        xx, xy, yy = self.spread
        difference = math.hypot(xx - yy, 2 * xy)
        return math.sqrt((xx + yy + difference) / (xx + yy - difference))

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
    mask = cv2.threshold(scores, HALF, 255, cv2.THRESH_BINARY)[1]
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    # One region with no holes is the usual case, and then the mask is already its own.
    alone = len(contours) == 1 and fill != "hull"
    if len(contours) > 1:
        outer = [contour for contour in contours if cv2.contourArea(contour, oriented=True) <= 0]
        contours = sorted(outer, key=cv2.contourArea)[-_MOST_BLOBS:]
    window_left, window_top, _, _, step = window
    blobs = []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        if width * height * step * step < least_area:
            continue
        # One more cell all round holds the faint side of the edge.
        column, row = left and left - 1, top and top - 1
        cells = slice(row, top + height + 1), slice(column, left + width + 1)
        part, region = scores[cells], mask[cells]
        if not alone:
            outline = cv2.convexHull(contour) if fill == "hull" else contour
            region = cv2.drawContours(np.zeros_like(part), [outline], 0, 255, cv2.FILLED, offset=(-column, -row))
        weights = part & cv2.dilate(region, _NEIGHBOURS)
        if not alone and fill != "none":
            weights |= cv2.erode(region, _NEIGHBOURS, borderValue=0) & ~mask[cells]
        rows, columns = part.shape
        low = complex(window_left + left * step - 0.5, window_top + top * step - 0.5)
        blob = _measure(
            weights,
            Window(window_left + column * step, window_top + row * step, columns, rows, step),
            cv2.mean(weights, region)[0] / 255,
            low,
            low + complex(width * step, height * step),
        )
        if blob.area >= least_area:
            blobs.append(blob)
    return blobs


def _measure(weights: Image, window: Window, strength: float, low: complex, high: complex) -> Blob:
    moments = cv2.moments(weights)
    mass, step = moments["m00"], window.step
    # A cell is a square, not a point, which also keeps the spread of a single row invertible.
    xx, xy, yy = moments["mu20"] / mass + 1 / 12, moments["mu11"] / mass, moments["mu02"] / mass + 1 / 12
    # Third moments along and across, after the shear and scaling that make the spread a unit circle.
    shear, across = xy / xx, yy - xy * xy / xx
    xxx, xxy, xyy, yyy = moments["mu30"], moments["mu21"], moments["mu12"], moments["mu03"]
    skew = math.sqrt(
        xxx**2 / xx**3
        + 3 * (xxy - shear * xxx) ** 2 / (xx * xx * across)
        + 3 * (xyy - shear * (2 * xxy - shear * xxx)) ** 2 / (xx * across * across)
        + (yyy - shear * (3 * xyy - shear * (3 * xxy - shear * xxx))) ** 2 / across**3
    )
    centre = window.origin + complex(moments["m10"], moments["m01"]) * (step / mass)
    cell = step * step
    spread = xx * cell, xy * cell, yy * cell
    return Blob(centre, mass / 255 * cell, spread, skew / mass, strength, low, high, weights, window)
