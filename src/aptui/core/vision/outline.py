"""Finding the centre of a partly hidden object by fitting its last whole outline to the rim that still shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Bools, Floats
from aptui.core.vision.blobs import HALF, Blob, find_blobs

Points = NDArray[np.complex128]

_LEAST_POINTS = 6
_MOST_VOTERS = 20
_NOT_AN_ELLIPSE = 0.012  # in radii, the error that remains however much rim shows
_NOTCHED = 0.93  # of its convex hull's area
_PLAIN_SUPPORT = 0.6  # with less of the rim, a dome or a bag would pass too
_CLEAR_LEAD = 1.0  # in points on the rim
_AGREEING = 0.85  # the cosine between an edge's normal and the outline's, for the edge to be part of the rim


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
    outline: "Outline"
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

    @property
    def area(self) -> float:
        return math.pi * (self.radius**2 - abs(self.stretch) ** 2)

    @property
    def spread(self) -> tuple[float, float, float]:
        """The covariance (xx, xy, yy) of the filled ellipse."""
        mean, tilt = (self.radius**2 + abs(self.stretch) ** 2) / 4, self.radius * self.stretch / 2
        return mean + tilt.real, tilt.imag, mean - tilt.real

    def to_circle(self, offsets: Points) -> Points:
        """Offsets from the centre, in a plane where the outline is the unit circle."""
        return (self.radius * offsets - self.stretch * offsets.conj()) / (self.radius**2 - abs(self.stretch) ** 2)

    def beyond(self, centre: complex, points: Points) -> Floats:
        """About how many pixels outside the outline each point lies."""
        return np.asarray((abs(self.to_circle(points - centre)) - 1) * self.radius)

    def fit(self, edge: Edge, expected: complex, doubt: float, freedom: float) -> Fit | None:
        """Place the outline on the part of the edge that it suits, near `expected` give or take `doubt` pixels.

        Its size and stretch may change too, by about the share `freedom`.
        """
        if len(edge.points) < _LEAST_POINTS:
            return None
        points = self.to_circle(edge.points - expected)
        normals = self.radius * edge.normals + self.stretch * edge.normals.conj()
        normals /= abs(normals)
        tolerance = 0.25 * edge.step / self.radius + 0.03
        start, size, unique = _best_guess(points, normals, 1.5 * tolerance, doubt / self.radius, freedom)
        if not unique:  # a thin lens could be either side of the outline
            return None
        # The centre, and the radius as a function of angle: 1 + size + stretch . (cos 2a, sin 2a).
        state = np.array([start.real, start.imag, size - 1, 0, 0])
        noise = tolerance / 2
        prior = (noise / np.array([doubt / self.radius] * 2 + [freedom, 0.6 * freedom, 0.6 * freedom])) ** 2
        for width in (3 * tolerance + freedom, 3 * tolerance, 2 * tolerance, 1.5 * tolerance, 1.5 * tolerance):
            offsets = points - complex(state[0], state[1])
            distances = abs(offsets) + 1e-9
            outward = offsets / distances
            doubled = outward * outward
            slopes = np.array([outward.real, outward.imag, np.ones(len(points)), doubled.real, doubled.imag])
            errors = distances - 1 - state[2:] @ slopes[2:]
            weights = np.maximum(1 - (errors / width) ** 2, 0) ** 2 * ((outward * normals.conj()).real > _AGREEING)
            covariance = np.linalg.inv((slopes * weights) @ slopes.T + np.diag(prior))
            state += covariance @ (slopes @ (weights * errors) - prior * state)
        count = weights.sum()
        centre, size, stretch = complex(state[0], state[1]), 1 + float(state[2]), complex(state[3], state[4])
        if count < _LEAST_POINTS - 2 or abs(size - 1) + abs(stretch) > 0.5:
            return None
        scatter = max(math.sqrt(weights @ errors**2 / count), 0.7 * noise)
        sigma = self.radius * math.hypot(
            scatter * math.sqrt((covariance[0, 0] + covariance[1, 1]) / 2), _NOT_AN_ELLIPSE
        )
        support = float(count * edge.step / (0.9 * math.tau * self.radius * size))
        spill = float(np.mean(errors > 2 * tolerance))
        return Fit(expected + self._from_circle(centre), self._reshaped(size, stretch), sigma, support, spill)

    def _from_circle(self, point: complex) -> complex:
        return self.radius * point + self.stretch * point.conjugate()

    def _reshaped(self, size: float, stretch: complex) -> "Outline":
        """The image of the ellipse z -> size * z + stretch * conj(z), less a rotation of the circle."""
        radius = self.radius * size + self.stretch * stretch.conjugate()
        return Outline(abs(radius), (self.radius * stretch + self.stretch * size) * radius / abs(radius))


def notched_ellipse(blob: Blob) -> Outline | None:
    """The whole outline of a blob that is plainly an ellipse with a notch in it, as fingers make."""
    hulls = find_blobs(blob.weights, blob.window, blob.area / _NOTCHED, "hull")
    if not hulls:
        return None
    hull = hulls[0]
    guess = Outline.of(hull.spread, hull.area)
    fit = guess.fit(Edge.of([blob]), hull.centre, 0.2 * guess.radius, 0.08)
    return fit.outline if fit and fit.support > _PLAIN_SUPPORT and fit.spill < 0.02 else None


def _best_guess(
    points: Points, normals: Points, tolerance: float, doubt: float, freedom: float
) -> tuple[complex, float, bool]:
    """Each point votes for a circle through it, at a few radii near 1. Returns the centre and radius of the circle
    that has the most points on it and the fewest outside it, and whether no distant circle does nearly as well.
    """
    changes = np.linspace(-2, 2, 1 + 2 * int(2 * freedom / tolerance)) if 2 * freedom > tolerance else np.zeros(1)
    stride = 1 + len(points) // _MOST_VOTERS
    radii = 1 + freedom * changes[:, None]
    centres = points[::stride] - radii * normals[::stride]
    offsets = points - centres[..., None]
    distances = abs(offsets)
    errors = (distances - radii[..., None]) / tolerance
    agree = (offsets * normals.conj()).real > _AGREEING * distances
    votes = (np.exp(-0.5 * errors**2) * agree - 0.5 * (errors > 2)).sum(axis=-1)
    votes -= 2 * np.log1p((abs(centres) / doubt) ** 2) + 0.5 * changes[:, None] ** 2
    size, voter = np.unravel_index(votes.argmax(), votes.shape)
    rivals = (abs(centres - centres[size, voter]) > 1) & (votes > votes.max() - _CLEAR_LEAD)
    return complex(centres[size, voter]), float(radii[size, 0]), not rivals.any()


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
