"""A rectangle of coloured cells, and the base of the widgets that draw one."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from aptui.core.arrays import Bools
from aptui.core.drawing.cells import cells

UNSET = -1
"""In place of a colour: the widget's own."""


def packed(colour: str) -> int:
    """A "#rrggbb" as one number."""
    return int(colour[1:], 16)


@lru_cache(8192)
def _style(base: Style, ink: int, paper: int, bold: bool) -> Style:
    colours = (None if value == UNSET else Color.from_rgb(*value.to_bytes(3)) for value in (ink, paper))
    return base + Style.from_color(*colours) + Style(bold=bold or None)


class Grid:
    """Arrays of shape (height, width). Colours are packed. A wide character is followed by an empty cell."""

    def __init__(self, size: Size) -> None:
        shape = (size.height, size.width)
        self.size = size
        self.characters = np.full(shape, " ", "U3")
        self.ink = np.full(shape, UNSET)
        self.paper = np.full(shape, UNSET)
        self.bold = np.zeros(shape, bool)

    def write(self, x: int, y: int, text: str, colour: str, *, paper: str | None = None, bold: bool = False) -> None:
        """Write whatever part of the text falls inside."""
        if not 0 <= y < self.size.height:
            return
        letters, row = cells(text), self.characters[y]
        start, end = max(x, 0), min(x + len(letters), self.size.width)
        if start >= end:
            return
        # Half of a wide character cannot be drawn.
        if start and not row[start]:
            row[start - 1] = " "
        if end < len(row) and not row[end]:
            row[end] = " "
        row[start:end] = letters[start - x : end - x]
        row[start] = row[start] or " "
        if letters[end - x : end - x + 1] == [""]:
            row[end - 1] = " "
        self.ink[y, start:end], self.bold[y, start:end] = packed(colour), bold
        if paper is not None:
            self.paper[y, start:end] = packed(paper)

    def centre(self, y: int, text: str, colour: str, *, bold: bool = False) -> None:
        self.write(max(0, (self.size.width - len(cells(text))) // 2), y, text, colour, bold=bold)

    def paste(self, other: "Grid", area: tuple[int | slice, slice] = np.s_[:, :]) -> None:
        """Copy cells from a grid of the same size."""
        self.characters[area], self.bold[area] = other.characters[area], other.bold[area]
        self.ink[area], self.paper[area] = other.ink[area], other.paper[area]

    def differs(self, other: "Grid") -> Bools:
        """Which cells differ from those of a grid of the same size."""
        styled = (self.ink != other.ink) | (self.paper != other.paper) | (self.bold != other.bold)
        return np.asarray(styled | (self.characters != other.characters))

    def strip(self, y: int, base: Style, left: int = 0, right: int | None = None) -> Strip:
        """Part of a line, in as few runs as it can be: a blank joins the run before it, whatever its ink."""
        span = slice(left, right)
        if y >= self.size.height or not (characters := self.characters[y, span].tolist()):
            return Strip([])
        inks, papers, bolds = (array[y, span].tolist() for array in (self.ink, self.paper, self.bold))
        starts = [0]
        for x, character in enumerate(characters):
            run = starts[-1]
            if papers[x] != papers[run] or (character != " " and (inks[x], bolds[x]) != (inks[run], bolds[run])):
                starts.append(x)
        runs = pairwise([*starts, len(characters)])
        return Strip([Segment("".join(characters[a:b]), _style(base, inks[a], papers[a], bolds[a])) for a, b in runs])


class Picture(Widget):
    """Draws a grid when it is shown, resized or restyled, and sends only the lines that changed."""

    ALLOW_SELECT = False
    _grid: Grid | None = None

    def draw(self, grid: Grid) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        """Call this after a change of what `draw` would draw."""
        before, self._grid = self._grid, None
        if before is None or before.size != self.size:
            self.refresh()
            return
        for y, changed in enumerate(self._drawn().differs(before)):
            if changed.any():
                self.refresh(Region(0, y, int(np.flatnonzero(changed)[-1]) + 2, 1))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._grid = None

    def _drawn(self) -> Grid:
        if self._grid is None or self._grid.size != self.size:
            self._grid = Grid(self.size)
            if self.size.area:
                self.draw(self._grid)
        return self._grid

    def render_line(self, y: int) -> Strip:
        return self._drawn().strip(y, self.visual_style.rich_style)
