"""A camera's picture or mask, live, within a budget of bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from aptui.core.arrays import Image, Ints
from aptui.core.capture.frame import Frame, Size
from aptui.core.drawing.cells import cells
from aptui.core.vision.objects import Box
from aptui.widgets import look, thumbnail
from aptui.widgets.grid import UNSET, Grid
from aptui.widgets.shapes import same
from aptui.widgets.tiles import Tiles

BYTES_A_SECOND = 22_000
"""Two previews and the rest of a screen then stay near 50 kB/s, under half of a 1 Mbit/s link."""
FRAME_INTERVAL = 1 / 15
MAGNIFIED_BOXES = 5
"""How many times the box's size the magnifier shows."""
LEAST_MAGNIFIED = 40
SMALLEST_BOX = 2
LEAP = 5
# Writing lies on the picture, so its colours do not follow the theme.
_WHITE, _BLACK, _YELLOW, _GREEN = "#ffffff", "#000000", "#ffff55", "#55ff55"


class Spot(NamedTuple):
    """A marked place in the frame, in its pixels."""

    x: float
    y: float
    label: str = ""


@dataclass(frozen=True)
class _Fit:
    """Which part of the frame is shown, and in which cells."""

    part: Box
    cells: Region

    def to_cell(self, x: float, y: float) -> tuple[int, int]:
        return (
            self.cells.x + int((x - self.part.x) * self.cells.width // self.part.width),
            self.cells.y + int((y - self.part.y) * self.cells.height // self.part.height),
        )


class Preview(Widget):
    """A camera's picture. ( ) marks what is seen. With a box, put it wholly inside the object and press Enter."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Preview { layout: horizontal; width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *look.arrows("box_move", "Move the box"),
        *look.shifted_arrows("box_leap", "Move the box far"),
        Binding("plus,equals_sign", "box_grow(1)", "Enlarge the box", show=False),
        Binding("minus", "box_grow(-1)", "Shrink the box", show=False),
        Binding("m", "box_magnify", "Magnifier"),
        Binding("enter", "box_choose", "Use this box"),
    ]

    @dataclass
    class BoxMoved(Message):
        """The user moved or resized the box."""

        preview: "Preview"
        box: Box

    @dataclass
    class BoxChosen(Message):
        """The user pressed Enter."""

        preview: "Preview"
        box: Box

    def __init__(
        self,
        empty: str = "No picture yet",
        bytes_a_second: float = BYTES_A_SECOND,
        *,
        id: str | None = None,  # noqa: A002
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.box: Box | None = None
        self.magnified = False
        self._empty = empty
        self._picture: Frame | Image | None = None
        self._spots: tuple[Spot, ...] = ()
        self._coverage: Ints | None = None
        self._pixels: thumbnail.Pixels | None = None
        self._earlier: thumbnail.Pixels | None = None
        self._fit: _Fit | None = None
        self._tiles = Tiles(self, bytes_a_second)
        self._timer: Timer | None = None
        self._behind = self._hidden = False

    def show(self, picture: Frame | Image | None, spots: Sequence[Spot] = (), coverage: Ints | None = None) -> None:
        """Show a frame, or a mask of shape (height, width). Call it at any rate: only the latest is drawn.

        `coverage` (rows, columns) divides the picture, and is above zero where a calibration board has been seen.
        """
        coverage = None if coverage is None else np.array(coverage)
        if picture is self._picture and same((tuple(spots), coverage), (self._spots, self._coverage)):
            return
        self._picture, self._spots, self._coverage = picture, tuple(spots), coverage
        self._changed()

    def set_box(self, box: Box | None, magnified: bool | None = None) -> None:
        """Show a box for the keys to move, or none. Only a preview with a box takes the focus."""
        magnified = box is not None and (self.magnified if magnified is None else magnified)
        if (box, magnified) != (self.box, self.magnified):
            self.box, self.magnified, self.can_focus = box, magnified, box is not None
            self.refresh_bindings()
            self._changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.box is not None or not action.startswith("box_")

    def action_box_move(self, dx: int, dy: int) -> None:
        """One step is one of the pixels on the screen, so the magnifier makes it finer."""
        if self.box and self._fit:
            step = max(1, round(self._fit.part.width / self._fit.cells.width))
            self._place(self.box._replace(x=self.box.x + dx * step, y=self.box.y + dy * step))

    def action_box_leap(self, dx: int, dy: int) -> None:
        self.action_box_move(LEAP * dx, LEAP * dy)

    def action_box_grow(self, way: int) -> None:
        if self.box:
            x, y, width, height = self.box
            step = way * max(1, min(width, height) // 8)
            if min(width, height) + 2 * step >= SMALLEST_BOX:
                self._place(Box(x - step, y - step, width + 2 * step, height + 2 * step))

    def action_box_magnify(self) -> None:
        self.set_box(self.box, not self.magnified)

    def action_box_choose(self) -> None:
        if self.box:
            self.post_message(self.BoxChosen(self, self.box))

    def _place(self, box: Box) -> None:
        if self._picture is not None and (box := _within(box, _size_of(self._picture))) != self.box:
            self.set_box(box)
            self.post_message(self.BoxMoved(self, box))

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self.on_resize))
        self.app.screen_change_signal.subscribe(self, self._follow_screen, immediate=True)

    def on_resize(self) -> None:
        if self.size.area:
            self._tiles.restart(self._drawn())
            self._changed(at_once=False)  # the budget has only just begun

    def _follow_screen(self, _: object) -> None:
        front, was_hidden = self.app.screen, self._hidden
        self._hidden = not (front is self.screen or (self.screen.is_current and front.styles.background.a < 1))
        if was_hidden and not self._hidden:
            self.on_resize()

    def on_show(self) -> None:
        if self._behind:
            self._changed()

    def render_line(self, y: int) -> Strip:
        return Strip.blank(self.size.width, self.visual_style.rich_style)

    def _changed(self, at_once: bool = True) -> None:
        self._behind = True
        if self._timer is None and self.is_mounted:
            self._timer = self.set_interval(FRAME_INTERVAL, self._tick)
            if at_once:
                self._tick()

    def _tick(self) -> None:
        if self._behind and self.size.area and not self._hidden:
            self._behind = not self._tiles.update(self._drawn())
        elif self._timer:
            self._timer.stop()
            self._timer = None

    def _part(self, size: Size) -> Box:
        """The whole frame, or the magnifier's part, which stays put until the box nears its edge."""
        if not (self.magnified and self.box):
            return Box(0, 0, *size)
        x, y, width, height = self.box
        down = max(MAGNIFIED_BOXES * max(width, height), LEAST_MAGNIFIED)
        across = max(down * self.size.width // (2 * self.size.height), 2 * width)
        part = _within(Box(x + (width - across) // 2, y + (height - down) // 2, across, down), size)
        before = self._fit.part if self._fit else part
        near = abs(before.x - part.x) < (part.width - width) / 3 and abs(before.y - part.y) < (part.height - height) / 3
        return before if near and before[2:] == part[2:] and _within(before, size) == before else part

    def _drawn(self) -> Grid:
        grid, picture = Grid(self.size), self._picture
        if picture is None:
            grid.centre(self.size.height // 2, self._empty, look.colour(self, "muted"))
            return grid
        part = self._part(_size_of(picture))
        scale = min(self.size.width / part.width, 2 * self.size.height / part.height)
        width, height = max(1, round(part.width * scale)), max(1, round(part.height * scale / 2))
        self._fit = fit = _Fit(
            part, Region((self.size.width - width) // 2, (self.size.height - height) // 2, width, height)
        )
        manner: thumbnail.Manner = (
            "shades" if look.few_colours(self) else "cells" if look.ascii_only(self) else "halves"
        )
        size = (width, height * (2 if manner == "halves" else 1))
        if isinstance(picture, Frame):
            pixels = thumbnail.shrink_frame(picture, part, size)
        else:
            pixels = thumbnail.shrink_mask(picture, part, size)
        self._pixels, self._earlier = thumbnail.quantise(pixels, self._pixels, self._earlier), self._pixels
        dark = self.app.current_theme.dark or not isinstance(picture, Frame)
        thumbnail.paint(grid, fit.cells.x, fit.cells.y, self._pixels, manner, dark)
        if self._coverage is not None and not self.magnified:
            _draw_coverage(grid, fit.cells, self._coverage)
        for spot in self._spots:
            _draw_spot(grid, fit, spot)
        if self.box:
            _draw_box(grid, fit, self.box)
        return grid


def _size_of(picture: Frame | Image) -> Size:
    return picture.size if isinstance(picture, Frame) else (picture.shape[1], picture.shape[0])


def _within(box: Box, size: Size) -> Box:
    width, height = min(box.width, size[0]), min(box.height, size[1])
    return Box(clamp(box.x, 0, size[0] - width), clamp(box.y, 0, size[1] - height), width, height)


def _write(grid: Grid, x: int, y: int, text: str, colour: str) -> None:
    # A wide character could be split between two tiles.
    letters = cells(text)
    narrow = "".join(
        "?" if after == "" else letter for letter, after in zip(letters, [*letters[1:], " "], strict=False)
    )
    grid.write(x, y, narrow, colour, paper=_BLACK, bold=True)


def _draw_spot(grid: Grid, fit: _Fit, spot: Spot) -> None:
    """Brackets on either side, which leave the object itself in view. A spot with no label is a small cross."""
    if not np.isfinite([spot.x, spot.y]).all() or not fit.cells.contains(*(cell := fit.to_cell(spot.x, spot.y))):
        return
    x, y = cell
    if not spot.label:
        _write(grid, x, y, "+", _GREEN)
        return
    _write(grid, x - 2, y, "(", _WHITE)
    _write(grid, x + 2, y, ")", _WHITE)
    label = "".join(cells(spot.label, 12))
    _write(grid, x + 3 if x + 3 + len(label) <= grid.size.width else x - 2 - len(label), y, label, _WHITE)


def _draw_box(grid: Grid, fit: _Fit, box: Box) -> None:
    """A frame just outside the cells that the box touches, through which the picture still shows."""
    left, top = fit.to_cell(box.x, box.y)
    right, bottom = fit.to_cell(box.x + box.width - 0.01, box.y + box.height - 0.01)
    rule = "─" * (right - left + 1)
    lines = [f"┌{rule}┐", *[f"│{' ' * len(rule)}│"] * (bottom - top + 1), f"└{rule}┘"]
    for y, line in enumerate(lines, top - 1):
        for x, character in enumerate(line, left - 1):
            if character != " " and grid.size.contains(x, y):
                paper = int(grid.paper[y, x])
                if paper == UNSET:
                    _write(grid, x, y, character, _YELLOW)
                else:
                    grid.write(x, y, character, Color(*paper.to_bytes(3)).get_contrast_text(1).hex6, bold=True)


def _draw_coverage(grid: Grid, area: Region, coverage: Ints) -> None:
    rows, columns = coverage.shape
    for (row, column), views in np.ndenumerate(coverage):
        x, y = area.x + int((column + 0.5) * area.width / columns), area.y + int((row + 0.5) * area.height / rows)
        _write(grid, x, y, *(("✓", _GREEN) if views > 0 else ("○", _YELLOW)))
