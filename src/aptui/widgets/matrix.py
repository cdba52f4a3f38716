"""A table of numbers as a heat map: the transition matrix, or the confusion table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.geometry import Size
from textual.message import Message

from aptui.core.arrays import Floats, Ints
from aptui.core.drawing.cells import cells
from aptui.widgets import look
from aptui.widgets.grid import Grid, Picture, packed
from aptui.widgets.shapes import same

ROW_LABEL, COLUMN_LABEL = 14, 10
"""The most cells that a label takes. The last line has the selected cell's labels in full."""
MOST_TINT = 0.55
"""How far the largest value tints its cell, which must leave the number readable."""


def _cut(text: str, width: int) -> str:
    letters = cells(text, max(width, 2))
    return " " * (width - len(letters)) + "".join(letters)


class Matrix(Picture, can_focus=True):
    """Numbers by row and column. One too large to show opens as a map of the whole; z switches to the numbers."""

    DEFAULT_CSS = "Matrix { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *look.arrows("move", "Move"),
        *look.shifted_arrows("leap", "Move a page"),
        Binding("n", "next_entry", "Go to the next cell that is not zero", show=False),
        Binding("z", "toggle_map", "Show the whole map or the numbers", show=False),
    ]

    @dataclass
    class Selected(Message):
        """The user moved the cursor."""

        row: int
        column: int

    def __init__(self, empty: str = "", *, id: str | None = None, classes: str | None = None) -> None:  # noqa: A002
        super().__init__(id=id, classes=classes)
        self.cursor = (0, 0)
        self._empty = empty
        self._values: Floats = np.empty((0, 0))
        self._rows: list[str] = []
        self._columns: list[str] = []
        self._titles, self._confusion = ("", ""), False
        self._wants_map: bool | None = None
        self._is_map = False
        self._corner, self._page, self._block = (0, 0), (1, 1), 1

    def show(
        self,
        values: Floats | Ints,
        rows: Sequence[str],
        columns: Sequence[str],
        titles: tuple[str, str] = ("from", "to"),
        confusion: bool = False,
    ) -> None:
        """`values` has shape (rows, columns). In a `confusion` table, a cell whose labels differ is a mistake."""
        data = (np.nan_to_num(np.array(values, float)), list(rows), list(columns), titles, confusion)
        if not same(data, (self._values, self._rows, self._columns, self._titles, self._confusion)):
            self._values, self._rows, self._columns, self._titles, self._confusion = data
            self.cursor = self._inside(*self.cursor)
            self.redraw()

    def select(self, row: int, column: int) -> None:
        """Move the cursor without posting a message."""
        if (cursor := self._inside(row, column)) != self.cursor:
            self.cursor = cursor
            self.redraw()

    def _inside(self, row: int, column: int) -> tuple[int, int]:
        return max(0, min(row, len(self._rows) - 1)), max(0, min(column, len(self._columns) - 1))

    def _pick(self, row: int, column: int) -> None:
        if self._inside(row, column) != self.cursor:
            self.select(row, column)
            self.post_message(self.Selected(*self.cursor))

    def action_move(self, dx: int, dy: int) -> None:
        step = self._block if self._is_map else 1
        self._pick(self.cursor[0] + dy * step, self.cursor[1] + dx * step)

    def action_leap(self, dx: int, dy: int) -> None:
        self._pick(self.cursor[0] + dy * self._page[0], self.cursor[1] + dx * self._page[1])

    def action_next_entry(self) -> None:
        entries = [(int(row), int(column)) for row, column in np.argwhere(self._values)]
        if entries:
            self._pick(*next((entry for entry in entries if entry > self.cursor), entries[0]))

    def action_toggle_map(self) -> None:
        self._wants_map = not self._is_map
        self.redraw()

    def draw(self, grid: Grid) -> None:
        muted = look.colour(self, "muted")
        if not self._values.size or grid.size.height < 3:
            grid.centre(grid.size.height // 2, self._empty, muted)
            return
        counts = bool((self._values == self._values.round()).all())
        digits = len(f"{self._values.max():.0f}") if counts else len("0.00")
        left = min(max(len(cells(label)) for label in self._rows), ROW_LABEL, grid.size.width // 3) + 1
        labels = min(max(len(cells(label)) for label in self._columns), COLUMN_LABEL)
        width = max(digits, min(labels, max((grid.size.width - left) // len(self._columns) - 2, 4))) + 2
        self._page = (grid.size.height - 2, max(1, (grid.size.width - left) // width))
        crowded = not self._confusion and len(self._rows) > 2 * self._page[0]
        self._is_map = crowded if self._wants_map is None else self._wants_map
        if self._is_map:
            self._draw_map(grid, Size(max(1, grid.size.width - left), grid.size.height - 1), left)
        else:
            self._draw_numbers(grid, left, width, 0 if counts else 2)
        row, column = self.cursor
        caption = f"{self._titles[0]} {self._rows[row]}, {self._titles[1]} {self._columns[column]}: "
        hint = "  z: numbers" if self._is_map else ""
        if not self._is_map and np.greater(self._values.shape, self._page).any():
            hint = f"  ({len(self._rows)} by {len(self._columns)})  z: map"
        grid.write(0, grid.size.height - 1, f"{caption}{self._values[row, column]:.6g}{hint}", muted)

    def _tint(self, role: str, share: float) -> str:
        return self.background_colors[1].blend(Color.parse(look.colour(self, role)), share).hex6

    def _draw_numbers(self, grid: Grid, left: int, width: int, decimals: int) -> None:
        top, first = self._corner = (
            self._scrolled(self._corner[0], self.cursor[0], self._page[0], len(self._rows)),
            self._scrolled(self._corner[1], self.cursor[1], self._page[1], len(self._columns)),
        )
        strong, muted, faint = (look.colour(self, role) for role in ("strong", "muted", "faint"))
        columns = range(first, min(first + self._page[1], len(self._columns)))
        for column in columns:
            here, x = column == self.cursor[1], left + (column - first) * width
            grid.write(x, 0, _cut(self._columns[column], width - 1), strong if here else muted, bold=here)
        for y, row in enumerate(range(top, min(top + self._page[0], len(self._rows))), 1):
            here, largest = row == self.cursor[0], self._values[row].max()
            grid.write(0, y, _cut(self._rows[row], left - 1), strong if here else muted, bold=here)
            for column in columns:
                value, x = self._values[row, column], left + (column - first) * width
                wrong = self._confusion and self._rows[row] != self._columns[column]
                role = "bad" if wrong else "good" if self._confusion else "accent"
                if value <= 0:
                    grid.write(x, y, "·".rjust(width - 1), faint)
                else:
                    text = f"{value:.{decimals}f}".rjust(width - 1) + ("!" if wrong else " ")
                    if look.few_colours(self):
                        grid.write(x, y, text, look.colour(self, role))
                    else:
                        grid.write(
                            x, y, text, strong, paper=self._tint(role, MOST_TINT * (1 + 2 * value / largest) / 3)
                        )
                if (row, column) == self.cursor:
                    grid.write(x, y, "[", strong, bold=True)
                    grid.write(x + width - 1, y, "]", strong, bold=True)

    @staticmethod
    def _scrolled(first: int, cursor: int, page: int, total: int) -> int:
        return max(0, min(max(min(first, cursor), cursor - page + 1), total - page))

    def _draw_map(self, grid: Grid, room: Size, left: int) -> None:
        """Each pixel has the largest value of a square block, so that no transition disappears."""
        split = 1 if look.ascii_only(self) or look.few_colours(self) else 2
        across = 2 // split
        rows, columns = self._values.shape
        self._block = block = max(-(-rows // (room.height * split)), -(-columns * across // room.width))
        pooled = np.maximum.reduceat(self._values, range(0, rows, block), axis=0)
        pooled = np.maximum.reduceat(pooled, range(0, columns, block), axis=1)
        levels = np.ceil(4 * (pooled / (pooled.max() or 1)).clip(0)).astype(int).repeat(across, axis=1)
        levels = np.pad(levels, [(0, len(levels) % split), (0, 0)])[:, : grid.size.width - left]
        area = np.s_[: len(levels) // split, left : left + levels.shape[1]]
        if split == 1:
            grid.characters[area] = np.array(list(".+*#@"))[levels]
            grid.ink[area] = np.where(levels, *(packed(look.colour(self, role)) for role in ("accent", "faint")))
        else:
            shades = np.array([packed(self._tint("accent", share)) for share in (0.07, 0.4, 0.6, 0.8, 1)])
            grid.characters[area], grid.ink[area], grid.paper[area] = "▀", shades[levels[::2]], shades[levels[1::2]]
        for y in range(0, len(levels) // split, 2):
            grid.write(0, y, _cut(self._rows[y * split * block], left - 1), look.colour(self, "muted"))
        row, column = self.cursor
        grid.write(left + column // block * across, row // block // split, "X", look.colour(self, "notice"), bold=True)
