"""What an object's blob has lately been like, and how far a new blob's centre can therefore be trusted."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from aptui.core.capture.frame import Size
from aptui.core.vision.blobs import Blob, axis_variances
from aptui.core.vision.outline import Edge, Fit, Outline, notched_ellipse

_EDGE_NOISE = 0.04  # the standard error of a whole blob's centre, in cells
_SYMMETRIC = 0.05  # the skew of an ellipse with about a twentieth cut off
_BLURRED_SKEW = 0.25  # the most that noise in a soft edge makes
_SHIFT = 0.5  # how far hiding one side moves the centroid, in radii for each unit of skew
_ELLIPTICAL = 0.12  # an object whose usual skew is greater has no outline worth fitting
_SAME_AREA = 0.2  # the change in log area that perspective and blur can make in one frame
_LEAST_SUPPORT = 0.12  # the share of the rim needed to place an outline
_FULL_SUPPORT = 0.6
_CHANGE_RATE = 0.2  # the share by which an outline usually changes in a second
_MOST_CHANGE = 0.12  # any freer, and an outline would fit whatever piece shows
_TWO_FACED = 0.25  # a smaller piece could be either side of the outline, unless its course is known
_SLIVER = 0.15  # so small a share of the area says only that the object is within a radius
_SLIVER_SECONDS = 2.0  # after a good view; later it is more likely a speck
_REVIEW_PERIOD = 0.5  # seconds between tests of whether an irregular object is a round one held in the fingers
_CONVEX = 0.95  # a notch skews a blob more than it shifts it, and makes it less solid than this
_SETTLING = 0.5  # seconds after which an unexplained shape is taken for the object's own


class Measurement(NamedTuple):
    centre: complex
    sigma: float
    area: float
    whole: bool = False


class Shape:
    """The area, outline and usual skew of one object in one camera."""

    def __init__(self, area: float, picture: Size) -> None:
        self._picture = picture
        self._set(area, (1.0, 0.0, 1.0))
        self._new = True
        self._skew = self._softness = self._staleness = self._until_review = 0.0
        self.was_whole, self.sharp_area = True, area

    def _set(self, area: float, spread: tuple[float, float, float]) -> None:
        xx, xy, yy = self._spread = spread
        self.area, self.radius = area, math.sqrt(area / math.pi)
        self.reach: complex = complex(math.sqrt(xx), math.sqrt(yy)) * (self.radius / (xx * yy - xy * xy) ** 0.25)
        """Half the width and half the height."""

    @property
    def outline(self) -> Outline:
        return Outline.of(self._spread, self.area)

    @property
    def lean(self) -> complex:
        """The focal length times the shift of the outline's centre by perspective, which enlarges the nearer half.

        The outline is taken for a tilted disk, whose near side is the lower one. A ball's is round, and gives 0.
        """
        xx, xy, yy = self._spread
        long, short = axis_variances(self._spread)
        short_axis = 1j * cmath.exp(0.5j * math.atan2(2 * xy, xx - yy))
        # With half-axes a and b it is b * sqrt(a^2 - b^2). It fades out where neither side is the lower one.
        return 4 * math.sqrt(short * (long - short)) * short_axis * short_axis.imag

    def age(self, seconds: float) -> None:
        """Let time pass, in which the object may turn or come nearer."""
        self._staleness += seconds
        self._until_review -= seconds

    def fit(self, edge: Edge, expected: complex, doubt: float) -> Fit | None:
        return self.outline.fit(edge, expected, doubt, min(0.01 + _CHANGE_RATE * self._staleness, _MOST_CHANGE))

    def restart(self, blob: Blob) -> None:
        """Begin again from a blob found afresh, which may be nearer or further than before."""
        if self._new or self._symmetric(blob):
            self._set(blob.area, blob.spread)
        elif self._skew < _ELLIPTICAL and (outline := notched_ellipse(blob)):
            self._set(outline.area, outline.spread)
        if self._new:
            self._new, self._skew, self._softness = False, blob.skew, blob.softness

    def measure_whole(self, blob: Blob, twins: bool) -> Measurement | None:
        """The blob's centroid, if the blob is all of the object and nothing else.

        With unnamed `twins` about, sudden growth is taken for one of them overlapping it.
        """
        if self._skew > _ELLIPTICAL and self._until_review <= 0:
            self._until_review = _REVIEW_PERIOD
            if outline := notched_ellipse(blob):
                self._set(outline.area, outline.spread)
                self._skew = _SYMMETRIC / 2
        change, softness = abs(math.log(blob.area / self.area)), blob.softness
        blurred = softness > 1.25 * self._softness + 0.05
        if twins and blob.area > (1.1 + self._staleness * _CHANGE_RATE) * self.area:
            self.was_whole = False
        elif blurred:  # blur changes the outline, but leaves the centroid true
            noise = min(_BLURRED_SKEW, _SYMMETRIC + 0.35 * (softness - self._softness))
            self.was_whole = blob.skew < noise + 1.5 * self._skew and change < 3 * _SAME_AREA and self._clear(blob)
        else:
            self.was_whole = self._symmetric(blob) and (
                change < _SAME_AREA or (change < 2.5 * _SAME_AREA + self._staleness and blob.solidity > 0.97)
            )
        if change < _SAME_AREA:
            self._softness += (softness - self._softness) * (0.2 if softness < self._softness else 0.01)
        if not self.was_whole:
            return None
        self._set(blob.area, blob.spread)
        self._staleness = 0.0
        if not blurred:
            self.sharp_area = blob.area
        # Fingers that creep over a round object must not pass, a little at a time, for its own shape.
        self._skew += 0.1 * ((blob.skew if self._skew > _ELLIPTICAL else min(blob.skew, _SYMMETRIC)) - self._skew)
        sigma = math.hypot(_EDGE_NOISE * blob.window.step, (0.15 * blob.skew + 0.03 * change) * self.radius)
        return Measurement(blob.centre, sigma, blob.area, True)

    def measure_part(
        self, blob: Blob, fragments: Sequence[Blob], expected: complex, doubt: float, elapsed: float
    ) -> Measurement | None:
        """Where the object is, given a blob that is not just the object, and any others beside it."""
        parts = [blob, *fragments]
        area = sum(part.area for part in parts)
        if self._skew < _ELLIPTICAL and (area > _TWO_FACED * self.area or doubt < 0.7 * self.radius):
            fit = self.fit(Edge.of(parts), expected, doubt)
            if fit and fit.support > _LEAST_SUPPORT and self._explains(fit, blob, area):
                # A loose outline can settle on the cut shape itself, though the skew shows that a side is missing.
                missing = _SHIFT * min(blob.skew, 0.4) * self.radius - abs(fit.centre - blob.centre)
                if missing > 0.03 * self.radius and not fragments and blob.solidity > _CONVEX:
                    return Measurement(fit.centre, math.hypot(fit.sigma, 1.5 * missing), fit.outline.area)
                return self.accept(fit)
        centre = sum(part.centre * part.area for part in parts) / area
        if area < _SLIVER * self.area:
            return Measurement(centre, 0.8 * self.radius, area) if self._staleness < _SLIVER_SECONDS else None
        sigma = self.radius * min(1.0, _SHIFT * math.hypot(blob.skew, 0.7 * math.log(area / self.area)) + 0.02)
        rate = min(1.0, elapsed / _SETTLING) * min(1.0, area / self.area)
        self._absorb(blob, rate)
        return Measurement(centre, sigma, area)

    def accept(self, fit: Fit) -> Measurement:
        """The measurement that a fitted outline gives. With most of its rim in view, it is kept as the shape."""
        # An old outline errs the same way on frame after frame, so averaging will not help as much as it seems.
        sigma = fit.sigma * min(max(1.0, self._staleness / _SETTLING), 3.0)
        if fit.support > _FULL_SUPPORT:
            self._set(fit.outline.area, fit.outline.spread)
            self._staleness *= 1 - min(1.0, fit.support)
        return Measurement(fit.centre, sigma, fit.outline.area)

    def _explains(self, fit: Fit, blob: Blob, area: float) -> bool:
        """Whether the blob is the outline with a part hidden, or most of the outline with something attached."""
        if fit.spill < 0.1 and area < 1.1 * fit.outline.area:
            return fit.support > 0.45 * min(1.0, area / fit.outline.area)
        return fit.support > 0.5 and blob.area > 1.2 * fit.outline.area

    def _symmetric(self, blob: Blob) -> bool:
        return blob.skew < _SYMMETRIC + 1.5 * self._skew and self._clear(blob)

    def _clear(self, blob: Blob) -> bool:
        """Whether the blob is clear of the picture's sides."""
        margin = blob.window.step
        low, high, (width, height) = blob.low, blob.high, self._picture
        return low.real > 1 and low.imag > 1 and high.real < width - margin and high.imag < height - margin

    def _absorb(self, blob: Blob, rate: float) -> None:
        self._staleness *= 1 - rate
        self._skew += rate / 3 * (blob.skew - self._skew)
        xx, xy, yy = (old + rate * (new - old) for old, new in zip(self._spread, blob.spread, strict=True))
        self._set(self.area + rate * (blob.area - self.area), (xx, xy, yy))
