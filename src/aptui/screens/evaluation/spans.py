"""Stretches of time as a coloured bar."""

from collections.abc import Sequence
from typing import NamedTuple

from aptui.core.drawing.cells import cells
from aptui.widgets import look
from aptui.widgets.grid import Grid, Picture

_SHORTEST_LABEL = 4  # cells, when it has to be cut


class Span(NamedTuple):
    start: float
    end: float
    label: str
    colour: str


class SpanBar(Picture):
    """Spans to scale, and under them one that is pointed at, between the first and the last time."""

    DEFAULT_CSS = "SpanBar { height: 2; padding: 0 1; }"
    _shown: tuple[Sequence[Span], Span | None, float] = ((), None, 0.0)

    def show(self, spans: Sequence[Span], pointed: Span | None = None, origin: float = 0.0) -> None:
        """Times are written as seconds since `origin`."""
        if (spans, pointed, origin) != self._shown:
            self._shown = spans, pointed, origin
            self.redraw()

    def draw(self, grid: Grid) -> None:
        spans, pointed, origin = self._shown
        if not spans:
            return
        first, last, width = spans[0].start, spans[-1].end, grid.size.width

        def columns(span: Span) -> tuple[int, int]:
            left, right = (round((time - first) / (last - first or 1) * width) for time in span[:2])
            return min(left, width - 1), max(right - left, 1)

        for span in sorted(spans, key=lambda span: span.colour == "bad"):  # too short to see, a misfit still shows
            x, room = columns(span)
            label = cells(span.label, room - 1) if room > min(len(span.label), _SHORTEST_LABEL) else []
            text = "".join(["┣", *label]) + "━" * (room - len(label) - 1)
            grid.write(x, 0, text, look.colour(self, span.colour), bold=True)
        if pointed:
            x, room = columns(pointed)
            grid.write(x, 1, pointed.label * room, look.colour(self, pointed.colour), bold=True)
        muted = look.colour(self, "muted")
        grid.write(0, 1, f"{first - origin:z.1f} s ", muted)
        grid.write(width - len(end := f" {last - origin:.1f} s"), 1, end, muted)
