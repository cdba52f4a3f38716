"""Motions seen from above or from the side, at one scale in both directions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from textual.binding import Binding, BindingType
from textual.geometry import Size

from aptui.core.arrays import Floats
from aptui.core.drawing.cells import cells
from aptui.core.sequences import points_along
from aptui.widgets import dots, look
from aptui.widgets.grid import Grid, Picture
from aptui.widgets.shapes import Gaussians, Marker, Shape, Spread, Trails, flattened, same

View = Literal["above", "side"]
Up = Literal["z", "-y"]

# What points right and down on the screen.
_AXES: dict[tuple[Up, View], tuple[Floats, str]] = {
    ("z", "above"): (np.array([[1.0, 0, 0], [0, -1, 0]]), "x→ y↑"),
    ("z", "side"): (np.array([[1.0, 0, 0], [0, 0, -1]]), "x→ z↑"),
    ("-y", "above"): (np.array([[1.0, 0, 0], [0, 0, -1]]), "x→ z↑"),
    ("-y", "side"): (np.array([[1.0, 0, 0], [0, 1, 0]]), "x→ y↓"),
}
_ARROWS = "→↓←↑"
GROWTH = 0.2
"""When something live leaves the view, the view grows by this share more, so that it seldom has to."""
ZOOM_STEP, MOST_ZOOM = 1.5, 1000.0


@dataclass(frozen=True)
class _Window:
    """Maps the plane that is looked at to dots."""

    centre: tuple[float, float]
    scale: float
    size: Size

    def to_dots(self, points: Floats) -> Floats:
        middle = np.array([self.size.width * dots.ACROSS - 1, (self.size.height - 1) * dots.DOWN - 1]) / 2
        return np.asarray((points - self.centre) * self.scale + middle)

    def to_cell(self, point: Floats) -> tuple[int, int]:
        x, y = self.to_dots(point).round() // (dots.ACROSS, dots.DOWN)
        return int(x), int(y)


def _bounds(lines: Sequence[Floats]) -> Floats | None:
    """The least and the greatest corner, shape (2, 2)."""
    x, y = np.concatenate([np.empty((0, 2)), *lines]).T
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    return np.array([[x.min(), y.min()], [x.max(), y.max()]]) if len(x) else None


class Plot(Picture, can_focus=True):
    """Motions from above or from the side. Ellipses and bands reach two standard deviations."""

    MARGIN: ClassVar[float] = 0
    """Room round what is shown, as a share of its size, into which a highlight may stray without the view growing."""
    DEFAULT_CSS = "Plot { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *look.arrows("pan", "Look"),
        Binding("v", "turn", "View from above or from the side", show=False),
        Binding("plus,equals_sign", "zoom(1)", "Zoom in", show=False),
        Binding("minus", "zoom(-1)", "Zoom out", show=False),
        Binding("0", "fit", "Fit everything in view", show=False),
    ]

    def __init__(
        self,
        view: View = "above",
        empty: str = "",
        *,
        id: str | None = None,  # noqa: A002
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.view = view
        self._empty = empty
        self._shapes: tuple[Shape, ...] = ()
        self._on_top: tuple[Shape, ...] = ()
        self._unit = ""
        self._up: Up = "z"
        self._zoom, self._pan = 1.0, np.zeros(2)
        self._lines: list[list[Floats]] | None = None
        self._extent: Floats | None = None
        self._under: tuple[_Window, Grid] | None = None

    def show(self, *shapes: Shape, unit: str = "", up: Up = "z") -> None:
        """Draw these, later ones over earlier ones. In the unit "px", y runs down as in the picture.

        `up` is "-y" for 3D positions in a camera's frame.
        """
        if not same((shapes, unit, up), (self._shapes, self._unit, self._up)):
            self._shapes, self._unit, self._up = shapes, unit, up
            self._lines = None
            self.redraw()

    def highlight(self, *shapes: Shape) -> None:
        """Draw a selection or a live trail on top, without drawing the rest again."""
        if not same(shapes, self._on_top):
            self._on_top = shapes
            self.redraw()

    def tighten(self) -> None:
        """Give up the room that earlier highlights needed, keeping the user's zoom."""
        self._lines = None
        self.redraw()

    def action_turn(self) -> None:
        self.view = "side" if self.view == "above" else "above"
        self.action_fit()

    def action_fit(self) -> None:
        self._zoom, self._pan, self._lines = 1.0, np.zeros(2), None
        self.redraw()

    def action_zoom(self, steps: int) -> None:
        self._zoom = min(max(self._zoom * ZOOM_STEP**steps, 1 / ZOOM_STEP), MOST_ZOOM)
        self.redraw()

    def action_pan(self, dx: int, dy: int) -> None:
        if self._under:
            self._pan = self._pan + np.array([dx, dy]) * 4 * dots.DOWN / self._under[0].scale
            self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._under = None

    def _axes(self) -> tuple[Floats, str]:
        if self._unit == "px":
            axes, arrows = _AXES["-y", "side"]
            return axes, f"as filmed  {arrows}"
        axes, arrows = _AXES[self._up, self.view]
        return axes, f"{self.view}  {arrows}"

    def draw(self, grid: Grid) -> None:
        axes, caption = self._axes()
        if self._lines is None:
            self._lines = [flattened(shape, axes) for shape in self._shapes]
            self._extent, self._under = _bounds([line for lines in self._lines for line in lines]), None
            if self._extent is not None:
                self._extent += self.MARGIN * np.ptp(self._extent, axis=0).max() * np.array([[-1], [1]])
        on_top = [flattened(shape, axes) for shape in self._on_top]
        self._grow(_bounds([line for lines in on_top for line in lines]))
        if self._extent is None or grid.size.height < 2:
            grid.centre(grid.size.height // 2, self._empty, look.colour(self, "muted"))
            return
        window = self._window(self._extent, grid.size)
        if self._under is None or self._under[0] != window:
            self._under = window, Grid(grid.size)
            for shape, lines in zip(self._shapes, self._lines, strict=True):
                self._draw_lines(self._under[1], window, shape, lines, on_top=False)
        grid.paste(self._under[1])
        for shape, lines in zip(self._on_top, on_top, strict=True):
            self._draw_lines(grid, window, shape, lines, on_top=True)
        taken: set[tuple[int, int]] = set()
        for shape, lines in zip((*self._shapes, *self._on_top), (*self._lines, *on_top), strict=True):
            self._annotate(grid, window, shape, lines, taken)
        self._draw_scale(grid, window, caption)

    def _grow(self, needed: Floats | None) -> None:
        if needed is None:
            return
        extent = needed if self._extent is None else self._extent
        union = np.array([np.minimum(extent[0], needed[0]), np.maximum(extent[1], needed[1])])
        spare = GROWTH * np.ptp(union, axis=0).max() * np.array([[-1], [1]])
        self._extent = np.where(union == extent, extent, union + spare)

    def _window(self, extent: Floats, size: Size) -> _Window:
        room = np.maximum([(size.width - 2) * dots.ACROSS, (size.height - 1) * dots.DOWN - 2], 1)
        units_a_dot = float((np.ptp(extent, axis=0) / room).max()) or 1 / float(room.min())
        x, y = extent.mean(axis=0) + self._pan
        return _Window((x, y), self._zoom / units_a_dot, size)

    def _draw_lines(self, grid: Grid, window: _Window, shape: Shape, lines: list[Floats], on_top: bool) -> None:
        if isinstance(shape, Marker):
            return
        layer, placed = dots.blank(grid), [window.to_dots(line) for line in lines]
        plain = look.ascii_only(self)
        thick = isinstance(shape, Trails) and (shape.thick or on_top)
        if isinstance(shape, Spread):
            dots.draw_band(layer, placed)
        else:
            dots.draw_lines(layer, placed, thick and not plain)
        if plain and thick and on_top:
            layer = layer.reshape(-1, dots.DOWN, grid.size.width, dots.ACROSS).max(axis=(1, 3))
            layer = layer.repeat(dots.DOWN, axis=0).repeat(dots.ACROSS, axis=1)
        dots.stamp(grid, layer, look.colour(self, shape.colour), plain, bold=on_top)

    def _annotate(
        self, grid: Grid, window: _Window, shape: Shape, lines: list[Floats], taken: set[tuple[int, int]]
    ) -> None:
        """Write symbols, arrows and labels, the labels where they hide no other."""
        if isinstance(shape, Gaussians) or not lines or not len(path := lines[0][np.isfinite(lines[0]).all(axis=1)]):
            return
        colour = look.colour(self, shape.colour)
        middle, behind, tip, ahead = points_along(path, np.array([0.5, 0.8, 0.85, 0.9]))
        x, y = window.to_cell(middle)
        if isinstance(shape, Marker):
            grid.write(x, y, shape.symbol, colour, bold=True)
            taken.add((x, y))
            x += 2
        else:
            if shape.arrow and (path != path[0]).any():
                dx, dy = ahead - behind
                arrow = _ARROWS[round(math.atan2(dy, dx) / (math.pi / 2)) % len(_ARROWS)]
                if (cell := window.to_cell(tip)) not in taken:
                    grid.write(*cell, arrow, colour, bold=True)
            x -= len(shape.label) // 2
        width = len(cells(shape.label))
        if not width or not -width < x <= grid.size.width + 1:
            return
        x = max(0, min(x, grid.size.width - width))
        for line in (y, y - 1, y + 1):
            if taken.isdisjoint(wanted := {(column, line) for column in range(x - 1, x + width + 1)}):
                grid.write(x, line, shape.label, colour, bold=True)
                taken |= wanted
                break

    def _draw_scale(self, grid: Grid, window: _Window, caption: str) -> None:
        width, y, muted = grid.size.width, grid.size.height - 1, look.colour(self, "muted")
        cell = dots.ACROSS / window.scale
        longest = cell * max(width / 4, 3)
        decade = 10.0 ** math.floor(math.log10(longest))
        length = max((step * decade for step in (2, 5) if step * decade <= longest), default=decade)
        bar = f"├{'─' * (round(length / cell) - 1)}┤ {length:g} {self._unit}".rstrip()
        grid.write(0, y, " " * width, muted)
        if len(caption) + len(bar) < width:
            grid.write(0, y, caption, muted)
        grid.write(width - len(bar), y, bar, muted)
