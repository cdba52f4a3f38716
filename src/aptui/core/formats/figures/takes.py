"""Takes, coloured by the primitives that they are made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.cleaning import usable_takes
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.figures.canvas import INK, figure_file, primitive_colours
from aptui.core.formats.graphs import drawable
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.sequences import points_along, rows_at
from aptui.core.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from aptui.core.formats.figures.still import Still

MOST_DRAWN = 600
"""More takes than this add ink and megabytes, but nothing to see."""

FLAT = 0.1
"""Motions whose height is under this share of their breadth are drawn from above only."""

_MOST_IN_LEGEND = 48
_SPINE_POINTS = 24
_SIDE = 4.6
_DASHES = (0, (4, 3))


@dataclass
class _Lines:
    """Paths in the figure's space: the legal takes' pieces by primitive, the invalid takes, and their faults."""

    pieces: dict[str, list[Floats]] = field(default_factory=dict)
    invalid: list[Floats] = field(default_factory=list)
    faults: list[Floats] = field(default_factory=list)


def plot_takes(
    model: Model, takes: Sequence[Take], path: AnyPath, *, still: "Still | None" = None, y_down: bool | None = None
) -> None:
    """Draw takes with an arrow along each primitive, or with no takes the model's own primitives.

    Takes are drawn in the model's space, from above and, unless they are flat, from the side. Over a `still` they are
    drawn where they happened. Invalid takes are dashed, with a cross at their first fault. By default y points down
    if the unit is pixels.
    """
    usable = usable_takes(takes)
    drawn = usable if len(usable) <= MOST_DRAWN else [usable[n * len(usable) // MOST_DRAWN] for n in range(MOST_DRAWN)]
    unit = model.unit or next((take.unit for take in drawn), "")
    if still:
        still.check(model.dimensions, unit)
    place = still.pixels if still else model.encoding.place
    lines = _of_takes(model, drawn, place, relative=not still) if drawn else _of_model(model, still)
    points = np.concatenate([*(piece for pieces in lines.pieces.values() for piece in pieces), *lines.invalid])
    spans = np.array(still.picture.shape[1::-1]) if still else np.ptp(points, axis=0)
    views = [(0, 1), (0, 2)] if len(spans) == 3 and spans[2] > FLAT * spans[:2].max() else [(0, 1)]
    spans = np.maximum(spans, 0.3 * spans.max() or 1)
    heights = [spans[up] for _, up in views]
    inches = _SIDE * (1.3 if still or len(views) > 1 else 1) / max(spans[0], sum(heights))

    with figure_file(path, spans[0] * inches, sum(heights) * inches + 0.4 * (len(views) - 1)) as figure:
        frame = {"left": 0, "right": 1, "bottom": 0, "top": 1, "hspace": 0.2}
        panels = figure.subplots(len(views), squeeze=False, sharex=True, height_ratios=heights, gridspec_kw=frame)[:, 0]
        for axes, view in zip(panels, views, strict=True):
            if still:
                axes.imshow(still.picture, alpha=0.75)
                axes.set_autoscale_on(False)
                axes.set_axis_off()
            else:
                _frame(axes, points, spans, view, unit, y_down if y_down is not None else unit == "px")
            _draw(axes, model, lines, list(view), float(spans.max()))
        if not still:
            panels[-1].set_xlabel(_axis_name(0, unit))
        shown = counted(len(usable), "take") if drawn is usable else f"{len(drawn):,} of {len(usable):,} takes"
        _legend(panels[0], model, lines, shown if drawn else "")


def _of_takes(model: Model, takes: Sequence[Take], place: Callable[[Floats], Floats], relative: bool) -> _Lines:
    lines = _Lines()
    for take, result in zip(takes, model.evaluate_all(takes), strict=True):
        positions = place((model.prepare(take) if relative else take).positions)
        if result.verdict == "invalid":
            lines.invalid.append(positions)
            if result.fault:
                lines.faults.append(_between(take.times, positions, result.fault.start, result.fault.start)[0])
            continue
        for segment in result.segments:
            piece = _between(take.times, positions, segment.start, segment.end)
            lines.pieces.setdefault(segment.primitive, []).append(piece)
    return lines


def _of_model(model: Model, still: "Still | None") -> _Lines:
    """Each primitive through the centres of its states, reaching halfway to its neighbours."""
    if still and (model.space != "world" or model.relative_to):
        raise AptuiError(f"This model's primitives have no fixed place in {still.name}. Give takes to draw over it.")
    profile, lines = model.profile, _Lines()
    for primitive in model.grammar.primitives:
        first, last = primitive.states[0], primitive.states[-1]
        before, after = model.states.predecessors[first], model.states.successors[last]
        start = (profile.centres[before].mean(axis=0) + profile.centres[first]) / 2 if before else None
        end = (profile.centres[after].mean(axis=0) + profile.centres[last]) / 2 if after else None
        piece = np.vstack(
            [
                profile.start_points[first] if start is None else start,
                profile.centres[list(primitive.states)],
                profile.end_points[last] if end is None else end,
            ]
        )
        lines.pieces[primitive.id] = [still.pixels(piece) if still else piece]
    return lines


def _between(times: Floats, positions: Floats, start: float, end: float) -> Floats:
    moments = np.concatenate([[start], times[(times > start) & (times < end)], [end]])
    return rows_at(moments, times, positions)


def _spine(pieces: Sequence[Floats]) -> Floats:
    """The median path of some pieces, from points evenly spaced along each."""
    shares = np.linspace(0, 1, _SPINE_POINTS)
    return np.asarray(np.nanmedian([points_along(piece, shares) for piece in pieces], axis=0))


def _axis_name(axis: int, unit: str) -> str:
    return "xyz"[axis] + (f" ({drawable(unit)})" if unit else "")


def _frame(axes: "Axes", points: Floats, spans: Floats, view: tuple[int, int], unit: str, y_down: bool) -> None:
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    low, high = middle - 0.55 * spans, middle + 0.55 * spans
    across, up = view
    axes.set(xlim=(low[across], high[across]), ylim=(low[up], high[up]), aspect="equal", ylabel=_axis_name(up, unit))
    axes.yaxis.set_inverted(y_down and up == 1)


def _draw(axes: "Axes", model: Model, lines: _Lines, view: list[int], span: float) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patheffects import withStroke

    halo = [withStroke(linewidth=3.2, foreground="white")]
    axes.add_collection(
        LineCollection([line[:, view] for line in lines.invalid], colors=INK, lw=0.5, alpha=0.6, ls=_DASHES, zorder=2.5)
    )
    axes.plot(*np.reshape([fault[view] for fault in lines.faults], (-1, 2)).T, "x", color=INK, ms=4, mew=0.9, zorder=5)
    colours = primitive_colours(model.grammar)
    spines = {name: _spine(pieces)[:, view] for name, pieces in lines.pieces.items()}
    for name, spine in spines.items():
        colour, pieces = colours[name], [piece[:, view] for piece in lines.pieces[name]]
        alpha = float(np.clip(2 / np.sqrt(len(pieces)), 0.12, 0.6))
        axes.add_collection(LineCollection(pieces, colors=colour, lw=0.6, alpha=alpha))
        axes.plot(*spine.T, color=colour, lw=1.8, path_effects=halo, solid_capstyle="butt", zorder=3)
        arrow = {"arrowstyle": "-|>", "color": colour, "lw": 0.8, "mutation_scale": 12, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", spine[-1], spine[-1] + 0.1 * (spine[-3] - spine[-1]), arrowprops=arrow, zorder=4)
    for name, (x, y) in _label_places(spines, span).items():
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colours[name], "lw": 0.8}
        axes.text(x, y, drawable(name), ha="center", va="center", size=6.5, bbox=box, zorder=6, clip_on=True)


def _label_places(spines: dict[str, Floats], span: float) -> dict[str, Floats]:
    """For each path, the point nearest its middle that is clear of other labels, and if it can be of other paths."""
    places: dict[str, Floats] = {}
    for name, spine in sorted(spines.items(), key=lambda item: np.ptp(item[1], axis=0).max()):
        choices = spine[3:-5]
        merit = -np.abs(np.linspace(-0.1, 0.1, len(choices)))
        others = [line for other, line in spines.items() if other != name]
        for obstacles, weight in ((list(places.values()), 3), (others, 1)):
            if obstacles:
                nearest = np.linalg.norm(choices[:, None] - np.vstack(obstacles), axis=2).min(axis=1)
                merit += weight * np.minimum(nearest / (0.06 * span), 1)
        places[name] = choices[np.argmax(merit)]
    return places


def _legend(axes: "Axes", model: Model, lines: _Lines, title: str) -> None:
    from matplotlib.lines import Line2D

    colours = primitive_colours(model.grammar)
    used = [primitive for primitive in model.grammar.primitives if primitive.id in lines.pieces]
    keys = [
        Line2D([], [], color=colours[p.id], lw=2.2, label=drawable(p.id if p.name == p.id else f"{p.id}  {p.name}"))
        for p in (used if len(used) <= _MOST_IN_LEGEND else [])
    ]
    if lines.invalid:
        label = f"{len(lines.invalid):,} invalid, with first fault"
        keys.append(Line2D([], [], color=INK, lw=0.6, ls=_DASHES, marker="x", mec=INK, ms=4, label=label))
    axes.legend(
        handles=keys, title=title, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0, alignment="left",
        fontsize=7, ncols=1 + len(keys) // 26,
    )  # fmt: skip
