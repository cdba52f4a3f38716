"""Figures of tables: transition matrices and the confusion table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.figures.canvas import FAINT, INK, figure_file
from aptui.core.formats.graphs import drawable
from aptui.core.learning.evaluation import Confusion
from aptui.core.learning.grammar import Grammar
from aptui.core.learning.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 3000
"""With more rows than this, a cell would be smaller than a pixel."""

_CELL = 0.3
_SMALLEST_SIDE, _LARGEST_SIDE = 2.0, 12.0
_MOST_TICKS = 90


def plot_confusion(table: Confusion, path: AnyPath) -> None:
    """Counts of takes by label and by named action, shaded by their share of each label."""
    shares = table.counts / table.counts.sum(axis=1, keepdims=True)
    texts = [[f"{count:,}" if count else "" for count in row] for row in table.counts.tolist()]
    with figure_file(path, *_size(path, *shares.shape)) as figure:
        axes = _grid(figure, shares, "Share of the label's takes")
        _name_cells(axes, shares, texts, table.labels, table.actions)
        title = f"{table.correct:,} of {table.total:,} named as labelled ({table.correct / table.total:.1%})"
        axes.set(xlabel="Named action", ylabel="Label", title=title)


def plot_transitions(grammar: Grammar, path: AnyPath) -> None:
    """The probability that each primitive follows another, or that the take ends. Every row sums to 1."""
    ids = list(grammar.by_id)
    size = _size(path, len(ids), len(ids) + 1)
    place = {name: n for n, name in enumerate(ids)}
    counts = np.zeros((len(ids), len(ids) + 1))
    counts[:, -1] = [grammar.ends.get(name, 0) for name in ids]
    for (source, target), count in grammar.edges.items():
        counts[place[source], place[target]] = count
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    texts = [[_probability(share) for share in row] for row in shares.tolist()]
    names = [p.id if p.name == p.id else f"{p.name}  {p.id}" for p in grammar.primitives]
    with figure_file(path, *size) as figure:
        axes = _grid(figure, shares, "Probability")
        _name_cells(axes, shares, texts, names, [*ids, "end"])
        axes.set(xlabel="To primitive", ylabel="From primitive")


def plot_state_transitions(model: Model, path: AnyPath) -> None:
    """The hidden Markov model's transition matrix, with the states in order along each primitive."""
    primitives = model.grammar.primitives
    order = [state for primitive in primitives for state in primitive.states]
    side = min(_size(path, len(order), len(order))[0], max(5.5, len(primitives) * _CELL / 2), _LARGEST_SIDE)
    bounds = np.cumsum([0, *(len(primitive.states) for primitive in primitives)]) - 0.5
    middles = (bounds[1:] + bounds[:-1]) / 2
    with figure_file(path, side, side) as figure:
        axes = _grid(figure, model.states.transition_matrix()[np.ix_(order, order)], "Probability")
        named: list[int] = []
        for n, middle in enumerate(middles):
            if not named or (middle - middles[named[-1]]) * side / len(order) > _CELL / 2.5:
                named.append(n)
        ids = [drawable(primitives[n].id) for n in named]
        axes.set_xticks(middles[named], ids, rotation=90)
        axes.set_yticks(middles[named], ids)
        _rule(axes, bounds, bounds)
        axes.set(xlabel="To state, by primitive", ylabel="From state, by primitive")


def _probability(share: float) -> str:
    if share in (0, 1):
        return "1" if share else ""
    return "<.01" if share < 0.005 else f"{min(share, 0.99):.2f}".lstrip("0")


def _size(path: AnyPath, rows: int, columns: int) -> tuple[float, float]:
    if rows > MOST_ROWS:
        raise AptuiError(f"Cannot draw {path}: it would have over {MOST_ROWS:,} rows. Export the graph instead.")
    cell = min(max(_CELL, _SMALLEST_SIDE / columns), _LARGEST_SIDE / columns)
    return cell * columns, cell * rows


def _grid(figure: "Figure", shares: Floats, meaning: str) -> "Axes":
    """Cells shaded from 0 to 1. A zero is white, so that what is rare differs from what never happens."""
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    shades = ListedColormap(colormaps["Blues"](np.linspace(0.12, 1, 256)))
    axes = figure.add_axes((0, 0, 1, 1))
    image = axes.imshow(np.ma.masked_equal(shares, 0), cmap=shades, vmin=0, vmax=1, interpolation="none")
    axes.spines[:].set(visible=True, color=FAINT)
    axes.tick_params(length=0)
    width, height = figure.get_size_inches()
    tall = min(1, 2.5 / height)
    bar = figure.colorbar(image, figure.add_axes((1 + 0.15 / width, (1 - tall) / 2, 0.12 / width, tall)), label=meaning)
    bar.outline.set_linewidth(0)
    return axes


def _name_cells(
    axes: "Axes", shares: Floats, texts: Sequence[Sequence[str]], rows: Sequence[str], columns: Sequence[str]
) -> None:
    step = -(-len(columns) // _MOST_TICKS)
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if max(map(len, columns)) > 3 else {}
    crowded = len(columns) * _CELL > _LARGEST_SIDE
    turn = {"rotation": 90} if crowded else slanted
    axes.set_xticks(range(0, len(columns), step), [drawable(name) for name in columns[::step]], minor=False, **turn)
    axes.set_yticks(range(0, len(rows), step), [drawable(name) for name in rows[::step]])
    if crowded:
        return
    _rule(axes, np.arange(-0.5, len(columns), dtype=np.float64), np.arange(-0.5, len(rows), dtype=np.float64))
    for row, column in zip(*np.nonzero(shares), strict=True):
        text, colour = texts[row][column], "white" if shares[row, column] > 0.5 else INK
        axes.text(column, row, text, ha="center", va="center", color=colour, size=min(7, 30 / len(text)))


def _rule(axes: "Axes", across: Floats, down: Floats) -> None:
    axes.set_xticks(across, minor=True)
    axes.set_yticks(down, minor=True)
    axes.tick_params(which="minor", length=0)
    axes.grid(which="minor", color="#dddddd", linewidth=0.4)
