"""What an object's blob has lately been like, and how far a new blob's centre can therefore be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from aptui.core.capture.frame import Size
from aptui.core.vision.blobs import Blob
from aptui.core.vision.outline import Edge, Fit, Outline

_EDGE_NOISE = 0.04  # the standard error of a whole blob's centre, in cells
_SYMMETRIC = 0.05  # the skew of an ellipse with about a twentieth cut off
_ELLIPTICAL = 0.12  # an object whose usual skew is greater has no outline worth fitting
_SAME_AREA = 0.2  # the change in log area that perspective and blur can make in one frame
_LEAST_SUPPORT = 0.12  # the share of the rim needed to place an outline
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

    def restart(self, blob: Blob) -> None:
        """Begin again from a blob found afresh, which may be nearer or further than before."""
        if self._skew is None or (blob.skew < self._skew_limit and not self._cut_off(blob)):
            self.area, self._spread = blob.area, blob.spread
            self._skew = blob.skew if self._skew is None else self._skew

    def is_whole(self, blob: Blob) -> bool:
        change = abs(math.log(blob.area / self.area))
        if blob.skew > self._skew_limit or self._cut_off(blob):
            return False
        return change < _SAME_AREA or (change < 2.5 * _SAME_AREA and blob.solidity > 0.98)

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
            fit = self.outline.fit(Edge.of(parts), expected, doubt)
            if fit and fit.support > _LEAST_SUPPORT and self._explains(fit, area):
                return self.accept(fit)
        if area < _SLIVER * self.area:
            return None
        centre = sum(part.centre * part.area for part in parts) / area
        sigma = self.radius * min(1.0, 0.05 + 0.2 * blob.skew + 0.6 * abs(math.log(area / self.area)))
        rate = min(1.0, elapsed / _SETTLING) * min(1.0, area / self.area)
        self._absorb(blob, rate, rate)
        return Measurement(centre, sigma, area)

    def accept(self, fit: Fit) -> Measurement:
        """The measurement that a fitted outline gives. The size follows it as far as the rim in view can tell."""
        self.area *= fit.scale ** (2 * min(1.0, fit.support))
        # The less rim shows, the more a change of shape since the last whole view passes for a shift.
        stale = 0.05 * self.radius * max(0.0, 1 - fit.support) ** 2
        return Measurement(fit.centre, math.hypot(fit.sigma, stale), self.area)

    def _explains(self, fit: Fit, area: float) -> bool:
        """Whether the blob is the outline with a part hidden, or most of the outline with something attached."""
        if fit.spill < 0.1:
            return fit.support > 0.45 * min(1.0, area / self.area)
        return fit.support > 0.5

    @property
    def _skew_limit(self) -> float:
        return _SYMMETRIC + 1.5 * (self._skew or 0.0)

    def _cut_off(self, blob: Blob) -> bool:
        margin = blob.window.step
        low, high, (width, height) = blob.low, blob.high, self._picture
        return low.real < 1 or low.imag < 1 or high.real > width - margin or high.imag > height - margin

    def _absorb(self, blob: Blob, rate: float, skew_rate: float) -> None:
        self.area += rate * (blob.area - self.area)
        (xx, xy, yy), (new_xx, new_xy, new_yy) = self._spread, blob.spread
        self._spread = xx + rate * (new_xx - xx), xy + rate * (new_xy - xy), yy + rate * (new_yy - yy)
        self._skew = blob.skew if self._skew is None else self._skew + skew_rate * (blob.skew - self._skew)
