"""A colour model that follows the light without drifting, after Track-Learn-Detect's P-N learning."""

from aptui.core.capture.frame import Frame, YuvEncoding
from aptui.core.vision.blobs import Blob
from aptui.core.vision.classifiers import Chart
from aptui.core.vision.objects import Appearance, LearnedColours
from aptui.core.vision.palette import Palette
from aptui.core.vision.sampling import colours_outside, core_colours, main_colours
from aptui.core.vision.spaces import chroma
from aptui.core.vision.table import ColourTable

_FADED = 0.04  # a drop in the blob's mean score that calls for a look at its colour
_PAUSE = 0.2  # seconds between such looks
_SHIFTED = 1.2  # in chart units, a change of colour that calls for a lesson
_LESSON_SPACING, _LESSONS_AT_ONCE = 3.0, 4  # each compiles a table, so on average they are this many seconds apart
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
        self._taught = 0j
        self._next_look = self._rested_at = 0.0

    def learn(self, frame: Frame, blob: Blob, clock: float) -> None:
        """Take a blob that is surely the whole object as positive, and the rest of its frame as negative."""
        self._best_strength = max(self._best_strength, blob.strength)
        if blob.strength > self._best_strength - _FADED or clock < self._next_look or not self._appearance.adapt:
            return
        self._next_look = clock + _PAUSE
        core = core_colours(frame, blob)
        [place] = self._chart.place(chroma(core.mean(axis=0, keepdims=True), self._chart.space))
        # Blur and distance soften a blob too, but leave the colour of its core alone.
        if abs(place - self._taught) < _SHIFTED or abs(place) > _LEASH:
            return
        self._rested_at = max(self._rested_at, clock) + _LESSON_SPACING
        self._next_look = max(self._next_look, self._rested_at - _LESSONS_AT_ONCE * _LESSON_SPACING)
        self._taught, recent = complex(place), main_colours(core)
        inside = self.inside.blend(recent, _RECENT_SHARE)
        around = colours_outside(frame, blob.low, blob.high, inside)
        table = self._compile(inside, self._outside.blend(around, _RECENT_SHARE, focus=inside.mean))
        if table.accepted_share(self.inside) >= _KEPT_SHARE * self.table.accepted_share(self.inside):
            self.table, self._best_strength = table, 0.0

    def _compile(self, inside: Palette, outside: Palette) -> ColourTable:
        chosen = self._appearance
        return ColourTable.compile(inside, outside, self._encoding, chosen.space, chosen.classifier, chosen.tolerance)
