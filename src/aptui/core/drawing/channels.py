"""Leading wires through the space between two rows of boxes, so that they cross but never touch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from aptui.core.arrays import Bools, Ints

TOP, JOINT, BOTTOM = -1, 0, 1
End = tuple[int, int]
"""A column, and the side of the channel."""
Point = tuple[int, int]


@dataclass(frozen=True)
class _Run:
    """A level stretch of a wire."""

    wire: int
    start: End
    end: End


def route(wires: Sequence[tuple[End, End]]) -> tuple[int, list[list[Point]]]:
    """The channel's height, and each wire's corners as (column, line).

    Every wire starts at the top, and no two ends on one side share a column. Lines -1 and `height` are the
    borders above and below.
    """
    runs = _runs(wires)
    lines = _lines(runs) if runs else []
    height = max(lines, default=0) + 1
    paths = [[(start[0], -1)] for start, _ in wires]
    for run, line in zip(runs, lines, strict=True):
        paths[run.wire] += [(run.start[0], line), (run.end[0], line)]
    for path, (_, (column, side)) in zip(paths, wires, strict=True):
        path.append((column, -1 if side == TOP else height))
    return height, paths


def _runs(wires: Sequence[tuple[End, End]]) -> list[_Run]:
    """One run for each bent wire. Where wires swap columns in a circle, one steps aside and has two."""
    used = {column for wire in wires for column, _ in wire}
    onward = {start[0]: end[0] for start, end in wires if end[1] == BOTTOM}
    runs = []
    for index, (start, end) in enumerate(wires):
        if start[0] == end[0]:
            continue
        column = end[0] if end[1] == BOTTOM else None
        while column in onward and column != start[0]:
            column = onward[column]
        if column != start[0]:
            runs.append(_Run(index, start, end))
            continue
        free = next(column for column in count(min(start[0], end[0])) if column not in used)
        used.add(free)
        del onward[start[0]]
        runs += [_Run(index, start, (free, JOINT)), _Run(index, (free, JOINT), end)]
    return runs


def _lines(runs: Sequence[_Run]) -> list[int]:
    """Stack the runs from the top, each time taking the one that adds the fewest crossings."""
    ends = np.array([(run.start, run.end) for run in runs])
    columns, sides = ends[..., 0], ends[..., 1]
    left, right = columns.min(axis=1), columns.max(axis=1)
    inside = (left[:, None, None] < columns) & (columns < right[:, None, None])
    crossings = (inside & (sides == TOP)).sum(axis=2) + (inside & (sides == BOTTOM)).sum(axis=2).T
    regret: Ints = np.maximum(crossings - crossings.T, 0)
    overlap = (left[:, None] <= right) & (left <= right[:, None])
    precedes = _must_precede(runs)

    lines = np.full(len(runs), -1)
    waiting, cost = precedes.sum(axis=0), regret.sum(axis=1)
    for _ in runs:
        ready = np.flatnonzero((lines < 0) & (waiting == 0))
        chosen = ready[np.lexsort((left[ready], cost[ready]))[0]]
        lines[chosen] = lines[overlap[chosen]].max() + 1
        waiting -= precedes[chosen]
        cost -= regret[:, chosen]
    return [int(line) for line in lines]


def _must_precede(runs: Sequence[_Run]) -> Bools:
    """A wire that comes down a column must turn off before another joins that column."""
    joining = {run.end[0]: index for index, run in enumerate(runs) if run.end[1] == BOTTOM}
    precedes = np.zeros((len(runs), len(runs)), bool)
    for index, run in enumerate(runs):
        for column, side in (run.start, run.end):
            if side == TOP and column in joining:
                precedes[index, joining[column]] = True
        if run.end[1] == JOINT:
            precedes[index, index + 1] = True
    return precedes
