"""A colour model that follows the light without drifting, after Track-Learn-Detect's P-N learning."""

import math

from aptui.core.capture.frame import Frame, YuvEncoding
from aptui.core.vision.blobs import Blob
from aptui.core.vision.classifiers import Chart
from aptui.core.vision.objects import Appearance, LearnedColours
from aptui.core.vision.palette import Palette
from aptui.core.vision.sampling import colours_inside, colours_outside
from aptui.core.vision.table import ColourTable

_PAUSE = 0.25  # seconds between lessons, each of which compiles a table
_LONGEST_PAUSE = 8.0
_FADED = 0.04  # a drop in the blob's mean score that calls for a lesson
_RECENT_SHARE = 0.5  # the rest is always the user's sample, so errors cannot add up
_LEASH = 8.0  # in chart units, how far the recent colours may lie from the sample's
_KEPT_SHARE = 0.7  # of the user's sample must still be accepted afterwards


class AdaptingColours:
    """The table of one object in one camera: the user's sample, and the latest frame that called for a lesson."""

    def __init__(self, appearance: Appearance, colours: LearnedColours, encoding: YuvEncoding) -> None:
        self._appearance, self._encoding = appearance, encoding
        self.inside, self._outside = Palette.parse(colours.inside), Palette.parse(colours.outside)
        self.table = self._compile(self.inside, self._outside)
        self._chart = Chart.around(self.inside, appearance.space)
        self._best_strength = 0.0
        self._lesson_time, self._pause = -math.inf, _PAUSE

    def learn(self, frame: Frame, blob: Blob) -> None:
        """Take a blob that is surely the whole object as positive, and the rest of its frame as negative."""
        self._best_strength = max(self._best_strength, blob.strength)
        faded = blob.strength < self._best_strength - _FADED
        if not faded or not self._appearance.adapt or abs(frame.time - self._lesson_time) < self._pause:
            return
        self._lesson_time = frame.time
        # Lessons that keep being needed are not helping, so they become rarer.
        self._pause = min(1.5 * self._pause, _LONGEST_PAUSE)
        recent = colours_inside(frame, blob)
        if abs(recent.shares @ self._chart.locate(recent)) > _LEASH:
            return
        inside = self.inside.blend(recent, _RECENT_SHARE)
        around = colours_outside(frame, blob.low, blob.high, inside)
        table = self._compile(inside, self._outside.blend(around, _RECENT_SHARE, focus=inside.mean))
        if table.accepted_share(self.inside) >= _KEPT_SHARE * self.table.accepted_share(self.inside):
            self.table, self._best_strength = table, 0.0

    def _compile(self, inside: Palette, outside: Palette) -> ColourTable:
        chosen = self._appearance
        return ColourTable.compile(inside, outside, self._encoding, chosen.space, chosen.classifier, chosen.tolerance)
