"""Sending a changing grid to the terminal within a budget of bytes.

Textual repaints a line from its widget's left edge, so the grid is shown by narrow widgets side by side.
"""

import time

import numpy as np
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from aptui.core.arrays import Floats
from aptui.widgets.grid import UNSET, Grid

TILE_WIDTH = 6
CURSOR_MOVE = 10
"""Bytes."""
BURST = 0.15
"""Seconds of the budget that may be saved up. A key's answer waits behind at most this much."""
FILLING = 1.0
"""Seconds after a fresh start, in which the budget is doubled."""
WRITING_URGENCY = 2000.0
"""A marker, box or label counts as much as a few cells going from black to white."""


class Tile(Widget):
    """A few columns of a grid, as they were last sent."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Tile { height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Strip] = []

    def render_line(self, y: int) -> Strip:
        return self.lines[y] if y < len(self.lines) else Strip.blank(self.size.width, self.visual_style.rich_style)


def _distance(one: Grid, other: Grid) -> Floats:
    """How wrong each cell of one grid looks in place of the other's."""
    distance = one.differs(other).astype(float)
    for shift in (0, 8, 16):
        upper = [np.where(grid.characters == " ", grid.paper, grid.ink) >> shift & 255 for grid in (one, other)]
        distance += abs(upper[0] - upper[1]) + abs((one.paper >> shift & 255) - (other.paper >> shift & 255))
    distance[(one.characters != other.characters) & (one.bold | other.bold)] += WRITING_URGENCY
    return distance


def _sketch(grid: Grid) -> Grid:
    sketch = Grid(grid.size)
    sketch.paste(grid)
    picture = (grid.paper != UNSET) & ~grid.bold
    if picture.any():
        colours, counts = np.unique(grid.paper[picture], return_counts=True)
        sketch.characters[picture], sketch.ink[picture], sketch.paper[picture] = " ", UNSET, colours[counts.argmax()]
    return sketch


class Tiles:
    """Fills a widget with tiles, and brings them up to date as fast as the budget allows, the most wrong first."""

    def __init__(self, parent: Widget, bytes_a_second: float) -> None:
        self._parent, self._rate = parent, bytes_a_second
        self._tiles: list[Tile] = []
        self._shown = Grid(Size(0, 0))
        self._credit = 0.0
        self._credited_at = self._started_at = time.monotonic()

    def restart(self, grid: Grid) -> None:
        """Show only a grid's writing, on its commonest colour, for `update` to fill in.

        Textual is about to repaint everything, and a whole picture would hold up a slow link for half a second.
        """
        width, height = grid.size
        lefts = range(0, width, TILE_WIDTH)
        added = [Tile() for _ in lefts[len(self._tiles) :]]
        self._tiles += added
        self._shown = _sketch(grid)
        self._credit = 0.0
        self._credited_at = self._started_at = time.monotonic()
        for index, tile in enumerate(self._tiles):
            tile.display = index < len(lefts)
            if tile.display:
                tile.styles.width = min(TILE_WIDTH, width - lefts[index])
                tile.lines = [self._strip(self._shown, y, lefts[index]) for y in range(height)]
                tile.refresh()
        if added:
            self._parent.mount_all(added)

    def update(self, grid: Grid) -> bool:
        """Send what the budget allows, and say whether that was everything."""
        if grid.size != self._shown.size:
            self.restart(grid)
        now = time.monotonic()
        earned = (now - self._credited_at) * self._rate * (2 if now < self._started_at + FILLING else 1)
        self._credit, self._credited_at = min(self._credit + earned, BURST * self._rate), now
        distance = _distance(grid, self._shown)
        wrong = np.add.reduceat(distance, range(0, grid.size.width, TILE_WIDTH), axis=1)
        for place in np.argsort(-wrong, axis=None)[: np.count_nonzero(wrong)]:
            if self._credit <= 0:
                return False
            y, index = divmod(int(place), wrong.shape[1])
            changed = np.flatnonzero(distance[y, index * TILE_WIDTH :][:TILE_WIDTH])
            self._send(grid, y, index, int(changed[-1]) + 1)
        return True

    def _strip(self, grid: Grid, y: int, left: int) -> Strip:
        return grid.strip(y, self._parent.visual_style.rich_style, left, left + TILE_WIDTH)

    def _send(self, grid: Grid, y: int, index: int, length: int) -> None:
        """Repaint the first `length` cells of one line of a tile."""
        tile, left = self._tiles[index], index * TILE_WIDTH
        tile.lines[y] = strip = self._strip(grid, y, left)
        tile.refresh(Region(0, y, length, 1))
        self._credit -= len(strip.crop(0, length).render(self._parent.app.console).encode()) + CURSOR_MOVE
        self._shown.paste(grid, np.s_[y, left : left + TILE_WIDTH])
