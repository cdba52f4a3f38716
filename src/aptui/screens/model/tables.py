"""The Model screen's pages: primitives, routes, the takes set aside, states and their transition matrix."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from textual.app import ComposeResult
from textual.widgets import ContentSwitcher

from aptui.core.learning.grammar import route_text
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.screens.model import selection
from aptui.screens.model.selection import Selection, owner
from aptui.widgets.matrix import Matrix
from aptui.widgets.row_list import Row, RowList

PAGES = {"primitives": "Primitives", "routes": "Routes", "aside": "Set aside", "states": "States", "matrix": "Matrix"}
_HEADERS = {
    "primitives": ("id", "name", "uses", "s", "then"),
    "routes": ("action", "takes", "share", "s", "route"),
    "aside": ("take", "misfit", "why"),
    "states": ("state", "of", "s", "at rest", "then"),
}
_EMPTY = {"aside": "Every training take fits. One that too few others support would be listed here, with the reason."}
_LARGEST_MATRIX = 2000  # states: 32 MB


class Tables(ContentSwitcher):
    def __init__(self) -> None:
        super().__init__(initial="primitives", classes="panel")
        self._lists = {page: RowList(header, _EMPTY.get(page, ""), id=page) for page, header in _HEADERS.items()}
        self._matrix = Matrix(f"Export the matrix with o: there are over {_LARGEST_MATRIX:,} states.", id="matrix")
        self._order: list[int] = []

    def compose(self) -> ComposeResult:
        yield from (*self._lists.values(), self._matrix)

    def show(self, model: Model, kept: Sequence[str]) -> None:
        grammar, profile = model.grammar, model.profile
        self._order = [state for primitive in grammar.primitives for state in primitive.states]
        rows: dict[str, list[Row]] = {page: [] for page in self._lists}
        for each in grammar.primitives:
            seconds = f"{profile.durations[list(each.states)].sum():.1f}"
            then = " ".join([*grammar.successors(each.id), *["end"] * (each.id in grammar.ends)])
            rows["primitives"].append(Row(each.id, (each.id, each.name, f"{each.count:,}", seconds, then), each.id))
        for summary in model.routes:
            figures = f"{summary.count:,}", f"{summary.share:.0%}", f"{summary.duration:.1f}"
            rows["routes"].append(Row(summary.route, (summary.action or "-", *figures, route_text(summary.route))))
        rows["aside"] = [Row(each.id, (each.id, f"{each.score:.1f}", each.reason), "bad") for each in model.outliers]
        rows["aside"] += [Row(name, (name, "", "kept by you"), "good") for name in kept]
        for state in self._order:
            times = f"{profile.durations[state]:.2f}", f"{profile.dwells[state]:.2f}"
            then = " ".join(map(str, model.states.successors[state]))
            rows["states"].append(Row(state, (str(state), owner(model, state), *times, then), owner(model, state)))
        for page, table in self._lists.items():
            table.show(rows[page])
        if len(self._order) > _LARGEST_MATRIX:
            self._matrix.show(np.empty((0, 0)), [], [])
        else:
            rows_named = [f"{owner(model, state)} {state}" for state in self._order]
            chances = model.states.transition_matrix()[np.ix_(self._order, self._order)]
            self._matrix.show(chances, rows_named, [str(state) for state in self._order])

    @property
    def take_id(self) -> str | None:
        return cast(str | None, self._lists["aside"].current)

    def selected(self, model: Model, takes: Mapping[str, Take]) -> Selection:
        """What is under the cursor of the page in view."""
        if self.current == "matrix":
            return selection.of_state(model, *(self._order[index] for index in self._matrix.cursor))
        key = self._lists[self.current or ""].current
        if isinstance(key, int):
            return selection.of_state(model, key)
        if summary := next((each for each in model.routes if each.route == key), None):
            return selection.of_route(model, summary, takes)
        if not isinstance(key, str):
            return Selection()
        if self.current == "primitives":
            return selection.of_primitive(model, key)
        if outlier := next((each for each in model.outliers if each.id == key), None):
            return selection.of_outlier(model, outlier, takes.get(key))
        return selection.of_kept(model, takes[key]) if key in takes else Selection()

    def follow(self, model: Model, primitive: str) -> None:
        """Put the cursor of the other pages on a primitive, or on its first state."""
        first = model.grammar.by_id[primitive].states[0]
        self._lists["primitives"].select(primitive)
        if self._lists["states"].current not in model.grammar.by_id[primitive].states:
            self._lists["states"].select(first)
        if self._order[self._matrix.cursor[0]] not in model.grammar.by_id[primitive].states:
            self._matrix.select(self._order.index(first), self._order.index(first))
