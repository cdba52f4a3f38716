"""Finding the centre of a partly hidden object by fitting its last whole outline to the rim that still shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Bools, Floats
from aptui.core.vision.blobs import HALF, Blob

Points = NDArray[np.complex128]

_LEAST_POINTS = 6
_MOST_GUESSES = 32
_AGREEING = 0.85  # the cosine between an edge's normal and the outline's, for the edge to be part of the rim
_SCALE_FREEDOM = 0.02  # the standard deviation of the change in size from one frame to the next


class Edge(NamedTuple):
    """Sub-pixel points on the boundaries of blobs, their outward unit normals, and their spacing in pixels."""

    points: Points
    normals: Points
    step: int

    @classmethod
    def of(cls, blobs: Sequence[Blob]) -> Self:
        points, normals = zip(*map(_boundary, blobs), strict=True)
        return cls(np.concatenate(points), np.concatenate(normals), blobs[0].window.step)

    def only(self, kept: Bools) -> "Edge":
        return Edge(self.points[kept], self.normals[kept], self.step)


class Fit(NamedTuple):
    """`support` is the share of the outline that was seen, and `spill` the share of the edge that lies beyond it."""

    centre: complex
    scale: float
    sigma: float
    support: float
    spill: float


@dataclass(frozen=True)
class Outline:
    """An ellipse, as the map z -> radius * z + stretch * conj(z) of the unit circle."""

    radius: float
    stretch: complex = 0j

    @classmethod
    def of(cls, spread: tuple[float, float, float], area: float) -> Self:
        """The ellipse of that area whose shape is that of a covariance (xx, xy, yy)."""
        xx, xy, yy = spread
        root = math.sqrt(xx * yy - xy * xy)
        size = math.sqrt(area / math.pi / root / (xx + yy + 2 * root))
        return cls(size * ((xx + yy) / 2 + root), size * complex((xx - yy) / 2, xy))

    def to_circle(self, offsets: Points) -> Points:
        """Offsets from the centre, in a plane where the outline is the unit circle."""
        return (self.radius * offsets - self.stretch * offsets.conj()) / (self.radius**2 - abs(self.stretch) ** 2)

    def beyond(self, centre: complex, points: Points) -> Floats:
        """About how many pixels outside the outline each point lies."""
        return (abs(self.to_circle(points - centre)) - 1) * self.radius

    def fit(self, edge: Edge, expected: complex, doubt: float) -> Fit | None:
        """Place the outline on the part of the edge that it suits, near `expected` give or take `doubt` pixels."""
        if len(edge.points) < _LEAST_POINTS:
            return None
        points = self.to_circle(edge.points - expected)
        normals = self.radius * edge.normals + self.stretch * edge.normals.conj()
        normals /= abs(normals)
        tolerance = 0.25 * edge.step / self.radius + 0.03
        centre, scale = _best_guess(points, normals, 1.5 * tolerance, doubt / self.radius), 1.0
        noise = tolerance / 2
        prior = np.diag([(noise * self.radius / doubt) ** 2] * 2 + [(noise / _SCALE_FREEDOM) ** 2])
        for width in (3 * tolerance, 2 * tolerance, 1.5 * tolerance, 1.5 * tolerance):
            distances = abs(points - centre) + 1e-9
            outward, errors = (points - centre) / distances, distances - scale
            weights = np.maximum(1 - (errors / width) ** 2, 0) ** 2 * ((outward * normals.conj()).real > _AGREEING)
            slopes = np.array([outward.real, outward.imag, np.ones(len(points))])
            covariance = np.linalg.inv((slopes * weights) @ slopes.T + prior)
            change = covariance @ (slopes @ (weights * errors) - prior @ [centre.real, centre.imag, scale - 1])
            centre, scale = centre + complex(change[0], change[1]), scale + change[2]
        count = weights.sum()
        if count < _LEAST_POINTS - 2:
            return None
        scatter = max(math.sqrt(weights @ errors**2 / count), noise / 2)
        # Neighbouring points err together, so there are fewer independent ones than it seems.
        sigma = 2 * scatter * self.radius * math.sqrt(covariance[0, 0] + covariance[1, 1])
        support = count * edge.step / (0.9 * math.tau * self.radius)
        offset = self.radius * centre + self.stretch * centre.conjugate()
        return Fit(expected + offset, float(scale), sigma, float(support), float(np.mean(errors > 3 * tolerance)))


def _best_guess(points: Points, normals: Points, tolerance: float, doubt: float) -> complex:
    """Each point votes for the centre of a unit circle through it; the vote that most others agree with wins."""
    guesses = np.append((points - normals)[:: 1 + len(points) // _MOST_GUESSES], 0)
    offsets = points - guesses[:, None]
    distances = abs(offsets)
    agree = (offsets * normals.conj()).real > _AGREEING * distances
    on_rim = (np.exp(-0.5 * ((distances - 1) / tolerance) ** 2) * agree).sum(axis=1)
    return complex(guesses[np.argmax(on_rim - np.log1p((abs(guesses) / doubt) ** 2))])


def _boundary(blob: Blob) -> tuple[Points, Points]:
    """Where the weights cross a half. A side cut off by the window gives no points, since it is not a real edge."""
    weights = cv2.GaussianBlur(blob.weights.astype(np.float32), (3, 3), 0.6, borderType=cv2.BORDER_REPLICATE)
    inside = (weights > HALF).astype(np.uint8)
    rows, columns = np.nonzero(inside - cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))))
    dx, dy = (cv2.Scharr(weights, -1, *order, scale=1 / 32)[rows, columns] for order in ((1, 0), (0, 1)))
    downhill = -(dx + 1j * dy).astype(np.complex128) + 1e-6
    normals = downhill / abs(downhill)
    # Interpolate between the last cell inside and the place one cell further out.
    cells = columns + 1j * rows
    if not len(cells):
        return cells, normals
    further = (cells + normals).astype(np.complex64)[None, :, None].view(np.float32)
    here = weights[rows, columns]
    there = cv2.remap(weights, further[..., 0], further[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
    crossing = np.minimum((here - HALF) / np.maximum(here - there, 1), 1)
    return blob.window.origin + (cells + normals * crossing) * blob.window.step, normals
