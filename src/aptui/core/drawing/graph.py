"""The grammar as characters.

Every edge is a line of its own from one box to an arrowhead on another. Lines never join, so where two meet
they cross, and the upright one is drawn over the level one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from aptui.core.drawing.cells import cells, to_ascii
from aptui.core.drawing.channels import BOTTOM, TOP, Point, route
from aptui.core.drawing.layers import Edge, Layers, arrange
from aptui.core.drawing.placing import STEP, Box, Placement, Wording, place
from aptui.core.learning.grammar import Grammar

NAME_WIDTHS = (24, 12, 8)
"""Names are cut to the first of these at which the drawing fits."""
PART_GAP = 2

Part = Literal["border", "mark", "title", "name", "tag", "line", "count"]
_CORNERS = {(-1, 1): "╰", (-1, -1): "╯", (1, 1): "╭", (1, -1): "╮"}
_ASCII_CORNERS = str.maketrans("╰╯╭╮", "''..")


class Cell(NamedTuple):
    """A character, and the primitive or edge that it belongs to. A "mark" is a blank kept for a state's symbol."""

    character: str
    owner: str | Edge
    part: Part

    def drawn(self, ascii_only: bool) -> str:
        return to_ascii(self.character.translate(_ASCII_CORNERS)) if ascii_only else self.character


class Extent(NamedTuple):
    x: int
    y: int
    width: int
    height: int


@dataclass
class Drawing:
    """For each line its cells by column, and where each primitive's box is."""

    lines: list[dict[int, Cell]] = field(default_factory=list)
    boxes: dict[str, Extent] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return max((max(line) + 1 for line in self.lines if line), default=0)

    @property
    def height(self) -> int:
        return len(self.lines)

    def text(self, ascii_only: bool = False) -> str:
        return "\n".join(
            "".join(line[x].drawn(ascii_only) if x in line else " " for x in range(max(line, default=-1) + 1))
            for line in self.lines
        )

    def line(self, y: int) -> dict[int, Cell]:
        self.lines += [{} for _ in range(y + 1 - self.height)]
        return self.lines[y]

    def write(self, x: int, y: int, characters: Iterable[str], owner: str | Edge, part: Part) -> None:
        self.line(y).update((x + index, Cell(character, owner, part)) for index, character in enumerate(characters))


def legend(ascii_only: bool = False) -> str:
    text = "×N times performed   ▼N times taken   ─│─ a crossing: lines never join"  # noqa: RUF001
    return to_ascii(text) if ascii_only else text


def draw_grammar(grammar: Grammar, room: int = 78, brief: bool = False, parts: Sequence[list[Layers]] = ()) -> Drawing:
    """Draw a grammar, cutting names short if that makes it fit `room` columns. Otherwise it is wider.

    A `brief` drawing has no counts, and gives up names altogether in order to fit. To draw one grammar many
    times, pass `parts` from `arrange`, which is most of the work.
    """
    parts = parts or arrange(grammar)
    longest = max((len(cells(each.name)) for each in grammar.primitives if each.name != each.id), default=0)
    limits = sorted({min(limit, longest) for limit in (*NAME_WIDTHS, *[0] * brief)}, reverse=True)

    def attempt(limit: int) -> Drawing:
        labels = _labels(grammar, limit, brief)
        wording = _wording(grammar, labels, brief)
        choices = ([_drawn(each, place(each, wording, room), labels, wording) for each in part] for part in parts)
        return _packed([min(drawings, key=lambda each: _clutter(each, room)) for drawings in choices], room)

    full = attempt(limits[0])
    if full.width <= room or len(limits) == 1 or (shortest := attempt(limits[-1])).width > room:
        return full
    return next((drawing for drawing in map(attempt, limits[1:-1]) if drawing.width <= room), shortest)


def _clutter(drawing: Drawing, room: int) -> tuple[bool, int, int]:
    return drawing.width > room, drawing.height, sum(map(len, drawing.lines))


def _labels(grammar: Grammar, name_width: int, brief: bool) -> dict[str, list[list[str]]]:
    labels = {}
    for each in grammar.primitives:
        labels[each.id] = [cells(each.id if brief else f"{each.id} ×{each.count}")]  # noqa: RUF001
        if name_width and each.name not in ("", each.id):
            labels[each.id].append(cells(each.name, max(name_width, 2)))
    return labels


def _wording(grammar: Grammar, labels: dict[str, list[list[str]]], brief: bool) -> Wording:
    return Wording(
        {name: max(map(len, label)) for name, label in labels.items()},
        {name: "start" if brief else f"start {count}" for name, count in grammar.starts.items()},
        {name: "end" if brief else f"end {count}" for name, count in grammar.ends.items()},
        {edge: "" if brief else str(count) for edge, count in grammar.edges.items()},
    )


def _drawn(layers: Layers, placement: Placement, labels: dict[str, list[list[str]]], wording: Wording) -> Drawing:
    drawing, y = Drawing(), 0
    for row, channel in zip(placement.rows, placement.channels, strict=True):
        height = 2 + max((len(labels[box.item.primitive]) for box in row if box.item.primitive is not None), default=0)
        for box in row:
            if box.item.primitive is None:
                assert box.top[0].edge is not None
                _wire(drawing, [(box.x * STEP, y - 1), (box.x * STEP, y + height)], box.top[0].edge)
            else:
                _box(drawing, box, box.item.primitive, y, height, labels[box.item.primitive])
        y += height
        depth, paths = route([((a.x, TOP), (b.x, TOP if link.turns_back else BOTTOM)) for link, a, b in channel])
        for (link, _, _), path in zip(channel, paths, strict=True):
            _wire(drawing, [(column * STEP, y + line) for column, line in path], link.edge)
        y += depth
    for link in layers.sideways:
        source, target = (drawing.boxes[name] for name in link.edge)
        start, line, count = source.x + source.width - 1, source.y + 1, wording.counts[link.edge]
        _wire(drawing, [(start, line), (target.x, line)], link.edge)
        drawing.write(start, line, "├", link.edge[0], "border")
        drawing.write(target.x - 1 - len(count), line, count, link.edge, "count")
        drawing.write(target.x, line, "▶", link.edge, "line")
    return drawing


def _box(drawing: Drawing, box: Box, name: str, y: int, height: int, label: Sequence[list[str]]) -> None:
    x, inner = box.x * STEP, box.width * STEP - 1
    drawing.boxes[name] = Extent(x, y, inner + 2, height)
    for line in range(1, height - 1):
        text = label[line - 1] if line <= len(label) else []
        drawing.write(x, y + line, f"│{' ' * inner}│", name, "border")
        drawing.write(x + 1, y + line, " " * inner, name, "title" if line == 1 else "name")
        drawing.write(x + 1 + (inner - len(text)) // 2, y + line, text, name, "title" if line == 1 else "name")
    drawing.write(x + 1, y + 1, " ", name, "mark")
    for line, corners, ports in ((y, "┌┐", box.top), (y + height - 1, "└┘", box.bottom)):
        drawing.write(x, line, corners[0] + "─" * inner + corners[1], name, "border")
        for port in ports:
            if port.edge is None:
                drawing.write(port.x * STEP, line, port.text, name, "tag")
            elif port.text in "┬┴":
                drawing.write(port.x * STEP, line, port.text, name, "border")
            else:
                drawing.write(port.x * STEP, line, port.text, port.edge, "count")
                drawing.write(port.x * STEP, line, port.text[0], port.edge, "line")


def _wire(drawing: Drawing, path: Sequence[Point], edge: Edge) -> None:
    """Draw between a path's first and last points, which are left for the borders."""
    level, upright = Cell("─", edge, "line"), Cell("│", edge, "line")
    for (x0, y0), (x1, y1) in pairwise(path):
        for x in range(min(x0, x1) + 1, max(x0, x1)):
            drawing.line(y0).setdefault(x, level)
        for y in range(min(y0, y1) + 1, max(y0, y1)):
            drawing.line(y)[x0] = upright
    for before, (x, y), after in zip(path, path[1:], path[2:], strict=False):
        down, right = before[1] + after[1] > 2 * y, before[0] + after[0] > 2 * x
        drawing.write(x, y, _CORNERS[1 if down else -1, 1 if right else -1], edge, "line")


def _packed(parts: Sequence[Drawing], room: int) -> Drawing:
    """Set unconnected parts side by side, wrapping like words."""
    whole, left, top = Drawing(), 0, 0
    for part in parts:
        if left and left + part.width > room:
            left, top = 0, whole.height + 1
        for y, line in enumerate(part.lines):
            whole.line(top + y).update((left + x, cell) for x, cell in line.items())
        whole.boxes |= {name: box._replace(x=left + box.x, y=top + box.y) for name, box in part.boxes.items()}
        left += part.width + PART_GAP
    return whole
