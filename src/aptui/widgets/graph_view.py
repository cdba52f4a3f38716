"""The grammar, to scroll through, choose from, and light up."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Region, Size, Spacing
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from aptui.core.drawing.graph import Cell, Drawing, draw_grammar
from aptui.core.drawing.layers import Edge, Layers, arrange
from aptui.core.learning.grammar import Grammar, Route
from aptui.widgets import look

_HEAVY = str.maketrans("─│┌┐└┘┬┴├╭╮╰╯", "━┃┏┓┗┛┯┷┠┏┓┗┛")
_HEAVY_ASCII = str.maketrans("-|", "=#")


@dataclass(frozen=True)
class _Lights:
    current: str | None = None
    following: frozenset[str] = frozenset()
    route: Route = ()
    alarm: str | None = None

    def mark(self, name: str) -> str:
        if name == self.alarm:
            return "✗"
        if name == self.current:
            return "●"
        return "?" if name in self.following else "+" if name in self.route else " "

    def colour(self, edge: Edge) -> str | None:
        if edge[0] == self.current and edge[1] in self.following:
            return "notice"
        return "good" if edge in pairwise(self.route) else None


class GraphView(ScrollView, can_focus=True):
    """The graph of primitives. Marks: ● now, ? may come next, + on the route, ✗ alarm. Lines cross but never join."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "GraphView { scrollbar-size: 1 1; background: transparent; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *look.arrows("move", "Select the primitive"),
        *look.shifted_arrows("pan", "Scroll"),
        Binding("enter", "choose", "Choose the primitive", show=False),
        Binding("c", "toggle_counts", "Show or hide counts", show=False),
    ]

    @dataclass
    class Selected(Message):
        """The user moved the selection."""

        primitive: str

    @dataclass
    class Chosen(Message):
        """The user pressed Enter on a primitive."""

        primitive: str

    def __init__(self, empty: str = "", *, id: str | None = None, classes: str | None = None) -> None:  # noqa: A002
        super().__init__(id=id, classes=classes)
        self.selected: str | None = None
        self.drawing = Drawing()
        self._empty = empty
        self._grammar: Grammar | None = None
        self._parts: list[list[Layers]] = []
        self._lights = _Lights()
        self._brief: bool | None = None
        self._is_brief = False
        self._room = 0

    def show(self, grammar: Grammar | None) -> None:
        """Draw a grammar. The selection is kept if its primitive still exists."""
        if grammar == self._grammar:
            return
        self._grammar, self._parts = grammar, arrange(grammar) if grammar else []
        if grammar is None or self.selected not in grammar.by_id:
            self.selected = None
        self._lay_out()

    def select(self, primitive: str | None) -> None:
        """Move the selection without posting a message, so that views can share one."""
        if primitive != self.selected:
            changed, self.selected = {name for name in (self.selected, primitive) if name}, primitive
            self._repaint({*changed, *(edge for edge in self._edges() if changed.intersection(edge))})
            self._reveal(primitive)

    def light(
        self, current: str | None = None, following: Iterable[str] = (), route: Route = (), alarm: str | None = None
    ) -> None:
        """Light the current primitive, what may come next, a route, and where an alarm went off. Nothing clears."""
        before, after = self._lights, _Lights(current, frozenset(following), tuple(route), alarm)
        if after == before:
            return
        self._lights = after
        boxes = {name for name in self.drawing.boxes if before.mark(name) != after.mark(name)}
        self._repaint({*boxes, *(edge for edge in self._edges() if before.colour(edge) != after.colour(edge))})
        self._reveal(alarm or current or next(iter(route), None))

    def _edges(self) -> Iterable[Edge]:
        return self._grammar.edges if self._grammar else ()

    def _repaint(self, owners: set[str | Edge]) -> None:
        top = self.scroll_offset.y
        for y, line in enumerate(self.drawing.lines[top : top + self.size.height], top + self._margin().y):
            if any(cell.owner in owners for cell in line.values()):
                self.refresh_line(y)

    def on_resize(self) -> None:
        if self._room != self._width_available():
            self._lay_out()

    def _width_available(self) -> int:
        # Room for a scrollbar is always left, so that one appearing does not change the layout.
        return self.outer_size.width - self.styles.gutter.width - 1

    def _lay_out(self) -> None:
        self._room = self._width_available()
        self.drawing, self._is_brief = Drawing(), bool(self._brief)
        if self._grammar and self._room > 0:
            self.drawing = draw_grammar(self._grammar, self._room, self._is_brief, self._parts)
            if self._brief is None and self.drawing.width > self._room:
                brief = draw_grammar(self._grammar, self._room, brief=True, parts=self._parts)
                if brief.width <= self._room:
                    self.drawing, self._is_brief = brief, True
        self.virtual_size = Size(self.drawing.width, self.drawing.height)
        self.refresh()
        self.call_after_refresh(self._reveal, self.selected)

    def _reveal(self, primitive: str | None) -> None:
        if primitive in self.drawing.boxes:
            region = Region(*self.drawing.boxes[primitive]).grow(Spacing(1, 2, 1, 2))
            self.scroll_to_region(region, animate=False, immediate=True)

    def _pick(self, primitive: str) -> None:
        if primitive != self.selected:
            self.select(primitive)
            self.post_message(self.Selected(primitive))

    def action_move(self, dx: int, dy: int) -> None:
        """Left and right go through the boxes in reading order; up and down go to the nearest in the next row."""
        boxes = self.drawing.boxes
        order = sorted(boxes, key=lambda name: (boxes[name].y, boxes[name].x))
        if self.selected not in boxes:
            for first in order[:1]:
                self._pick(first)
        elif dx:
            self._pick(order[(order.index(self.selected) + dx) % len(order)])
        else:
            here = boxes[self.selected]
            distances = {
                name: (abs(box.y - here.y), abs(2 * (box.x - here.x) + box.width - here.width))
                for name, box in boxes.items()
                if (box.y - here.y) * dy > 0
            }
            self._pick(min(distances, key=distances.__getitem__, default=self.selected))

    def action_pan(self, dx: int, dy: int) -> None:
        self.scroll_relative(8 * dx, 4 * dy, animate=False)

    def action_choose(self) -> None:
        if self.selected is not None:
            self.post_message(self.Chosen(self.selected))

    def action_toggle_counts(self) -> None:
        self._brief = not self._is_brief
        self._lay_out()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            x, y = offset + self.scroll_offset - self._margin()
            for name, box in self.drawing.boxes.items():
                if Region(*box).contains(x, y):
                    self._pick(name)

    def _margin(self) -> Offset:
        """What centres a drawing that fits."""
        spare = Size(self._room, self.size.height) - self.virtual_size
        return Offset(spare.width // 2, spare.height // 2)

    def render_line(self, y: int) -> Strip:
        width, base = self.size.width, self.visual_style.rich_style
        left, top = self.scroll_offset - self._margin()
        if not self.drawing.lines:
            text = self._empty.center(width) if y == self.size.height // 2 else ""
            return Strip([Segment(text, base + Style(color=look.colour(self, "muted")))]).crop_extend(0, width, base)
        line = self.drawing.lines[top + y] if 0 <= top + y < self.drawing.height else {}
        # One cell more on the left, which may hold the first half of a wide character.
        row = [line.get(x) for x in range(left - 1, left + width)]
        if row[0] and not row[0].character:
            row[0] = None
        segments = []
        for _, group in groupby(row, key=lambda cell: cell and cell[1:]):
            run = list(group)
            text, style = self._styled([cell for cell in run if cell]) if run[0] else (" " * len(run), Style())
            segments.append(Segment(text, base + style))
        return Strip(segments).crop_extend(1, width + 1, base)

    def _styled(self, run: list[Cell]) -> tuple[str, Style]:
        """The text and style of neighbouring cells with one owner and part."""
        plain, (_, owner, part) = look.ascii_only(self), run[0]
        text = "".join(cell.drawn(plain) for cell in run)
        heavy = text.translate(_HEAVY_ASCII if plain else _HEAVY)
        if not isinstance(owner, str):
            if lit := self._lights.colour(owner):
                return heavy, Style(color=look.colour(self, lit), bold=True)
            near = self.selected in owner
            return text, Style(color=look.colour(self, "strong" if near else "muted"), bold=near)
        mark = self._lights.mark(owner)
        colour = look.colour(self, "bad" if owner == self._lights.alarm else owner)
        active = owner in (self.selected, self._lights.current, self._lights.alarm)
        if part == "tag":
            return text, Style(color=look.colour(self, "strong"))
        if part == "border":
            return heavy if owner == self.selected or mark in "●✗" else text, Style(color=colour, bold=active)
        if part == "mark":
            text = run[0]._replace(character=mark).drawn(plain)
        return text, Style(color=colour, bold=part != "name", reverse=active)
