"""Where boxes, and the ports on their borders, lie from left to right.

Distances are in steps of two columns. Upright lines then never touch, which keeps even ASCII corners unambiguous.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from aptui.core.drawing.layers import Edge, Item, Layers, Link

STEP = 2
SWEEPS = 6
PASSING_WEIGHT = 3
"""A long edge would rather stay straight than a box would stay centred."""


@dataclass(eq=False)
class Port:
    """Text on a border: an edge's end, or with no `edge` a tag such as "start"."""

    box: "Box"
    text: str
    edge: Edge | None = None
    offset: int = 0
    other: "Port | None" = None

    @property
    def x(self) -> int:
        return self.box.x + self.offset


@dataclass(eq=False)
class Box:
    """An item's extent. A passing edge has no width. `lead` is the room that it needs on its left."""

    item: Item
    x: int = 0
    width: int = 0
    lead: int = 1
    top: list[Port] = field(default_factory=list)
    bottom: list[Port] = field(default_factory=list)


@dataclass(frozen=True)
class Wording:
    """What is written: in each box, at its legal start and end, and beside each arrowhead."""

    widths: Mapping[str, int]
    starts: Mapping[str, str]
    ends: Mapping[str, str]
    counts: Mapping[Edge, str]


@dataclass(frozen=True)
class Placement:
    """Rows of boxes, and for the channel under each the two ports of every link."""

    rows: list[list[Box]]
    channels: list[list[tuple[Link, Port, Port]]]


def _steps(text: str) -> int:
    """The room for some text and at least one cell after it."""
    return len(text) // STEP + 1


def place(layers: Layers, wording: Wording, room: int) -> Placement:
    """Size the boxes and line them up, within `room` columns if they can be."""
    boxes = {item: Box(item) for row in layers.rows for item in row}
    channels = [[_ports(link, boxes, wording) for link in links] for links in layers.channels]
    for box in boxes.values():
        _furnish(box, wording)
    for link in layers.sideways:
        boxes[link.lower].lead = _steps(f"{wording.counts[link.edge]}──")
    rows = [[boxes[item] for item in row] for row in layers.rows]
    limit = max((room - 1) // STEP, *(sum(_gaps(row)) + row[-1].width for row in rows))
    for row in rows:
        for box, x in zip(row, accumulate(_gaps(row), initial=0), strict=True):
            box.x = x
    for sweep in range(SWEEPS + 1):
        downwards = sweep % 2 == 0
        for row in rows if downwards else rows[::-1]:
            _line_up(row, downwards, limit)
            for box in row if sweep >= SWEEPS - 2 else ():
                _slide(box.top if downwards else box.bottom)
    for box in boxes.values():
        _slide(box.bottom)
    left = min(row[0].x for row in rows)
    for box in boxes.values():
        box.x -= left
    return Placement(rows, channels)


def _ports(link: Link, boxes: Mapping[Item, Box], wording: Wording) -> tuple[Link, Port, Port]:
    count = wording.counts[link.edge]
    rises = link.upper.primitive == link.edge[1] and not link.turns_back
    upper = Port(boxes[link.upper], f"▲{count}" if rises else "┬", link.edge)
    if link.turns_back:
        lower = Port(boxes[link.lower], f"▲{count}", link.edge)
    else:
        lower = Port(boxes[link.lower], f"▼{count}" if link.lower.primitive == link.edge[1] else "┴", link.edge)
    upper.other, lower.other = lower, upper
    upper.box.bottom.append(upper)
    (lower.box.bottom if link.turns_back else lower.box.top).append(lower)
    return link, upper, lower


def _port_order(port: Port) -> tuple[int, int]:
    """Left to right with the fewest crossings: links that turn back go outermost, and nest."""
    assert port.other is not None
    here, there = port.box.item, port.other.box.item
    if here.row != there.row:
        return 0, there.place
    return -1 if there.place < here.place else 1, -there.place


def _furnish(box: Box, wording: Wording) -> None:
    """Order a box's ports, add its tags, make it wide enough for both, and centre them."""
    name = box.item.primitive
    if name is None:
        return
    box.top.sort(key=_port_order)
    box.bottom.sort(key=_port_order)
    if name in wording.starts:
        box.top.insert(0, Port(box, wording.starts[name]))
    if name in wording.ends:
        box.bottom.append(Port(box, wording.ends[name]))
    needs = [sum(_steps(port.text) for port in side) + 1 for side in (box.top, box.bottom)]
    box.width = max(*needs, (wording.widths[name] + 4) // STEP)
    for side, need in zip((box.top, box.bottom), needs, strict=True):
        offset = 1 + (box.width - need + 1) // 2
        for port in side:
            port.offset = offset
            offset += _steps(port.text)


def _gaps(row: Sequence[Box]) -> list[int]:
    return [left.width + right.lead for left, right in pairwise(row)]


def _aligned(box: Box, downwards: bool) -> list[int]:
    """Where a box would stand for each edge to the next row to be straight. The boxes of a chain are centred."""
    ends = [(port, port.other) for port in (box.top if downwards else box.bottom) if port.other]
    ends = [(port, other) for port, other in ends if other.box.item.row != box.item.row]
    if len(ends) == 1 and box.width and (other := ends[0][1].box).width:
        siblings = other.item.below if downwards else other.item.above
        if len(siblings) == 1:
            port, far = ends[0]
            centred = other.x + other.width // 2 - box.width // 2
            return [min(max(centred, far.x - box.width + _steps(port.text)), far.x - 1)]
    return [other.x - port.offset for port, other in ends]


def _line_up(row: Sequence[Box], downwards: bool, limit: int) -> None:
    wishes = [_aligned(box, downwards) * (2 if box.width else 2 * PASSING_WEIGHT) or [box.x] for box in row]
    for box, x in zip(row, _spread(wishes, _gaps(row), 0, limit - row[-1].width), strict=True):
        box.x = x


def _slide(ports: Sequence[Port]) -> None:
    """Move ports along their border towards their other ends, which straightens edges."""
    if not ports or not (box := ports[0].box).width:
        return
    wishes = [[port.other.x - box.x] * 2 if port.other else [port.offset] for port in ports]
    steps = [_steps(port.text) for port in ports]
    for port, offset in zip(ports, _spread(wishes, steps[:-1], 1, box.width - steps[-1]), strict=True):
        port.offset = offset


def _spread(wishes: Sequence[Sequence[int]], gaps: Sequence[int], low: int, high: int) -> list[int]:
    """Positions from `low` to `high`, at least `gaps` apart, with the least total distance from their wishes.

    This is isotonic regression by medians: neighbours that would overlap are pooled and move together.
    """
    packed = list(accumulate(gaps, initial=0))
    pools: list[tuple[int, int, list[int]]] = []
    for wished, start in zip(wishes, packed, strict=True):
        size, values = 1, [wish - start for wish in wished]
        while True:
            values.sort()
            median = (values[len(values) // 2] + values[(len(values) - 1) // 2]) // 2
            if not pools or pools[-1][0] <= median:
                break
            _, more, earlier = pools.pop()
            size, values = size + more, earlier + values
        pools.append((median, size, values))
    shifts = (min(max(median, low), high - packed[-1]) for median, size, _ in pools for _ in range(size))
    return [start + shift for start, shift in zip(packed, shifts, strict=True)]
