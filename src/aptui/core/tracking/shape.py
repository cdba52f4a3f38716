"""What an object's blob has lately been like, and how far a new blob's centre can therefore be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aptui.core.capture.frame import Size
from aptui.core.vision.blobs import Blob
from aptui.core.vision.outline import Edge, Fit, Outline

_EDGE_NOISE = 0.04  # the standard error of a whole blob's centre, in cells
_SYMMETRIC = 0.05  # the skew of an ellipse with about a twentieth cut off
_SHARP = 0.96  # the strength of a blob with crisp edges
_SHIFT = 0.5  # how far hiding one side moves the centroid, in radii for each unit of skew
_ELLIPTICAL = 0.12  # an object whose usual skew is greater has no outline worth fitting
_SAME_AREA = 0.2  # the change in log area that perspective and blur can make in one frame
_LEAST_SUPPORT = 0.12  # the share of the rim needed to place an outline
_FULL_SUPPORT = 0.6
_CHANGE_RATE = 0.2  # the share by which an outline usually changes in a second
_SLIVER = 0.15  # with less of its area in view and no rim, an object counts as hidden
_SETTLING = 0.5  # seconds after which an unexplained shape is taken for the object's own


class Measurement(NamedTuple):
    centre: complex
    sigma: float
    area: float
    whole: bool = False


class Shape:
    """The area, outline and usual skew of one object in one camera."""

    def __init__(self, area: float, picture: Size) -> None:
        self.area, self._picture = area, picture
        self._spread = (1.0, 0.0, 1.0)
        self._skew: float | None = None
        self._staleness = 0.0

    @property
    def radius(self) -> float:
        return math.sqrt(self.area / math.pi)

    @property
    def reach(self) -> complex:
        """Half the width and half the height."""
        xx, xy, yy = self._spread
        return complex(math.sqrt(xx), math.sqrt(yy)) * (self.radius / (xx * yy - xy * xy) ** 0.25)

    @property
    def outline(self) -> Outline:
        return Outline.of(self._spread, self.area)

    def age(self, seconds: float) -> None:
        """Let time pass, in which the object may turn or come nearer."""
        self._staleness += seconds

    def fit(self, edge: Edge, expected: complex, doubt: float) -> Fit | None:
        return self.outline.fit(edge, expected, doubt, min(0.01 + _CHANGE_RATE * self._staleness, 0.15))

    def restart(self, blob: Blob) -> None:
        """Begin again from a blob found afresh, which may be nearer or further than before."""
        if self._skew is None or self._symmetric(blob):
            self.area, self._spread = blob.area, blob.spread
            self._skew = blob.skew if self._skew is None else self._skew

    def is_whole(self, blob: Blob) -> bool:
        if not self._symmetric(blob):
            return False
        change = abs(math.log(blob.area / self.area))
        return change < _SAME_AREA or (change < 2.5 * _SAME_AREA + self._staleness and blob.solidity > 0.97)

    def measure(
        self, blob: Blob, fragments: Sequence[Blob], expected: complex, doubt: float, elapsed: float
    ) -> Measurement | None:
        """Where the object is, given its main blob and any others beside it; None if too little shows."""
        if self.is_whole(blob):
            unrest = 0.5 * blob.skew + 0.1 * abs(math.log(blob.area / self.area))
            self._absorb(blob, 1.0, 0.1)
            sigma = math.hypot(_EDGE_NOISE * blob.window.step, 0.3 * unrest * self.radius)
            return Measurement(blob.centre, sigma, blob.area, whole=True)
        parts = [blob, *fragments]
        area = sum(part.area for part in parts)
        if self._skew is not None and self._skew < _ELLIPTICAL:
            fit = self.fit(Edge.of(parts), expected, doubt)
            if fit and fit.support > _LEAST_SUPPORT and self._explains(fit, blob, area):
                return self.accept(fit)
        if area < _SLIVER * self.area:
            return None
        centre = sum(part.centre * part.area for part in parts) / area
        sigma = self.radius * min(1.0, _SHIFT * math.hypot(blob.skew, math.log(area / self.area)) + 0.02)
        rate = min(1.0, elapsed / _SETTLING) * min(1.0, area / self.area)
        self._absorb(blob, rate, rate / 3)
        return Measurement(centre, sigma, area)

    def accept(self, fit: Fit) -> Measurement:
        """The measurement that a fitted outline gives. With most of its rim in view, it is kept as the shape."""
        if fit.support > _FULL_SUPPORT:
            self.area, self._spread = fit.outline.area, fit.outline.spread
            self._staleness *= 1 - min(1.0, fit.support)
        return Measurement(fit.centre, fit.sigma, fit.outline.area)

    def _explains(self, fit: Fit, blob: Blob, area: float) -> bool:
        """Whether the blob is the outline with a part hidden, or most of the outline with something attached."""
        if fit.spill < 0.1 and area < 1.1 * fit.outline.area:
            return fit.support > 0.45 * min(1.0, area / fit.outline.area)
        return fit.support > 0.5 and blob.area > 1.2 * fit.outline.area

    def _symmetric(self, blob: Blob) -> bool:
        """Whether the blob is clear of the picture's sides, and no more lopsided than usual or than blur makes it."""
        if blob.skew > _SYMMETRIC + 1.5 * (self._skew or 0.0) + max(0.0, _SHARP - blob.strength):
            return False
        margin = blob.window.step
        low, high, (width, height) = blob.low, blob.high, self._picture
        return low.real > 1 and low.imag > 1 and high.real < width - margin and high.imag < height - margin

    def _absorb(self, blob: Blob, rate: float, skew_rate: float) -> None:
        self._staleness *= 1 - rate
        self.area += rate * (blob.area - self.area)
        (xx, xy, yy), (new_xx, new_xy, new_yy) = self._spread, blob.spread
        self._spread = xx + rate * (new_xx - xx), xy + rate * (new_xy - xy), yy + rate * (new_yy - yy)
        self._skew = blob.skew if self._skew is None else self._skew + skew_rate * (blob.skew - self._skew)
