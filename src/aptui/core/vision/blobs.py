"""Connected regions of object-coloured pixels, with sub-pixel centres and shapes. Points are complex: x + iy."""

import math
from dataclasses import dataclass
from typing import Literal, cast

import cv2
import numpy as np

from aptui.core.arrays import Image
from aptui.core.vision.patches import Window

Fill = Literal["holes", "hull", "none"]

HALF = 127  # the score above which a pixel belongs to the object
_MOST_BLOBS = 12  # the largest are kept, which bounds the work on a speckled picture


@dataclass(slots=True)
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

    def contains(self, point: complex, margin: float = 0.0) -> bool:
        """Whether the point is within `margin` of the bounding box."""
        return (
            self.low.real - margin <= point.real <= self.high.real + margin
            and self.low.imag - margin <= point.imag <= self.high.imag + margin
        )


def find_blobs(scores: Image, window: Window, least_area: float, fill: Fill = "holes") -> list[Blob]:
    """The regions of at least `least_area` pixels in a window's scores."""
    mask = cast(Image, cv2.threshold(scores, HALF, 255, cv2.THRESH_BINARY)[1])
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(contours) > _MOST_BLOBS:
        contours = sorted(contours, key=cv2.contourArea)[-_MOST_BLOBS:]
    origin, step = window.origin, window.step
    blobs = []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        if width * height * step * step < least_area:
            continue
        # One more cell all round holds the faint side of the edge.
        column, row = max(left - 1, 0), max(top - 1, 0)
        part = scores[row : top + height + 1, column : left + width + 1]
        region = np.zeros(part.shape, np.uint8)
        outline = cv2.convexHull(contour) if fill == "hull" else contour
        cv2.drawContours(region, [outline], 0, 255, cv2.FILLED, offset=(-column, -row))
        weights = cv2.min(part, cv2.dilate(region, _NEIGHBOURS))
        if fill != "none":
            weights = cv2.max(weights, cv2.erode(region, _NEIGHBOURS, borderValue=0))
        corner = origin + complex(left - 0.5, top - 0.5) * step
        blob = _measure(
            cast(Image, weights),
            Window(window.left + column * step, window.top + row * step, part.shape[1], part.shape[0], step),
            cv2.mean(part, region)[0] / 255,
            corner,
            corner + complex(width, height) * step,
        )
        if blob.area >= least_area:
            blobs.append(blob)
    return blobs


_NEIGHBOURS = np.ones((3, 3), np.uint8)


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
