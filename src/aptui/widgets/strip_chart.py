"""A value over the last few seconds, against the levels that matter."""

from collections.abc import Mapping

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.widgets import dots, look
from aptui.widgets.grid import Grid, Picture
from aptui.widgets.shapes import same

HEADROOM = 3.0
"""The chart's top, in multiples of the highest level. It is fixed so that the levels stay apart and in place."""
CAPTION_WIDTH = 13


class StripChart(Picture):
    """Speed against the recorder's triggers. The area under the line is filled while a take is recorded."""

    DEFAULT_CSS = "StripChart { width: 1fr; height: 6; }"

    def __init__(self, seconds: float = 10.0, *, id: str | None = None, classes: str | None = None) -> None:  # noqa: A002
        super().__init__(id=id, classes=classes)
        self._seconds = seconds
        self._times = self._values = np.empty(0)
        self._levels: dict[str, float] = {}
        self._active = np.empty(0, bool)
        self._unit = ""

    def show(
        self,
        times: Floats,
        values: Floats,
        levels: Mapping[str, float] | None = None,
        active: Bools | None = None,
        unit: str = "",
    ) -> None:
        """`times`, `values` and `active` have shape (n,), newest last. NaN leaves a gap. The arrays are copied."""
        flags = np.zeros(len(times), bool) if active is None else np.array(active, bool)
        data = (np.array(times, float), np.array(values, float), dict(levels or {}), flags, unit)
        if not same(data, (self._times, self._values, self._levels, self._active, self._unit)):
            self._times, self._values, self._levels, self._active, self._unit = data
            self.redraw()

    def draw(self, grid: Grid) -> None:
        levels = {name: level for name, level in self._levels.items() if np.isfinite(level) and level > 0}
        peak = self._values[np.isfinite(self._values)].max(initial=0)
        top = HEADROOM * max(levels.values()) if levels else 2 ** np.ceil(np.log2(peak or 1))
        height, plain = grid.size.height * dots.DOWN, look.ascii_only(self)
        captions = {name: f"{name} {level:.3g}" for name, level in levels.items()}
        decimals = max(0, 2 - int(np.floor(np.log10(top))))
        now = f"{self._values[-1]:.{decimals}f} {self._unit}" if np.isfinite(self._values[-1:]).any() else "no speed"
        left = grid.size.width - max(CAPTION_WIDTH, *(len(text) + 1 for text in (now, *captions.values())))

        def to_dots(values: Floats) -> Floats:
            return np.asarray((1 - (values / top).clip(0, 1)) * (height - 1))

        line = 0
        for name, level in sorted(levels.items(), key=lambda item: -item[1]):
            y = round(float(to_dots(np.array(level))))
            grid.write(0, y // dots.DOWN, "╌" * left, look.colour(self, "notice"))
            line = max(line + 1, min(y // dots.DOWN, grid.size.height - len(captions)))
            grid.write(left + 1, line, captions.pop(name), look.colour(self, "notice"))
        grid.write(left + 1, 0, now, look.colour(self, "strong"), bold=True)
        if not len(self._times):
            return
        right = left * dots.ACROSS - 1
        # Samples keep their dots as the chart scrolls, so that the line does not shimmer.
        x = np.floor(self._times * right / self._seconds)
        points = np.column_stack([x - x[-1] + right, to_dots(self._values)])
        for chosen, colour in ((~self._active, "accent"), (self._active, "bad")):
            layer = dots.blank(grid)
            joined = chosen | np.append(chosen[1:], False)
            dots.draw_lines(layer, [np.where(joined[:, None], points, np.nan)])
            if chosen is self._active:
                layer = np.maximum.accumulate(layer, axis=0)
            dots.stamp(grid, layer, look.colour(self, colour), plain)
