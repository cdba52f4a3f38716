"""Verdicts of stored takes or of a file: the list, the confusion table, and where and why a take went wrong."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from aptui.core.learning.evaluation import Confusion, confusion
from aptui.core.learning.model import Model
from aptui.core.review import Judged
from aptui.core.text import counted
from aptui.screens.cameras.parts import Lines
from aptui.screens.evaluation.spans import Span, SpanBar
from aptui.screens.evaluation.words import badge, gist, tally, tint
from aptui.screens.model.parts import ModelPlot, blamed, judged_shapes, paths_of, steps
from aptui.widgets.graph_view import GraphView
from aptui.widgets.look import plain
from aptui.widgets.matrix import Matrix
from aptui.widgets.row_list import Row, RowList
from aptui.widgets.shapes import Trails

_NOTHING = "Nothing is judged yet. Press e to judge the test takes, all takes or a file."
_EPISODES_IN_VIEW = 10
_MOST_NAMED = 12  # takes of one cell of the confusion table


class OfflinePane(Vertical):
    SCOPED_CSS = False  # the rules depend on the screen's size
    DEFAULT_CSS = """
    OfflinePane #left { width: 3fr; }
    OfflinePane ModelPlot { width: 2fr; }
    OfflinePane GraphView { height: 19; }
    OfflinePane .about { height: 2; padding: 0 1; }
    OfflinePane Matrix, OfflinePane #timeline { display: none; }
    OfflinePane.-confusion Matrix, OfflinePane.-uncut #timeline { display: block; }
    OfflinePane.-confusion RowList, OfflinePane.-confusion GraphView, .-low OfflinePane GraphView { display: none; }
    OfflinePane.-confusion SpanBar, OfflinePane.-confusion #timeline { display: none; }
    """

    def __init__(self) -> None:
        super().__init__(id="offline")
        self.verdicts = RowList(("take", "verdict", "score", "what, or why not"), _NOTHING, classes="panel")
        self.matrix = Matrix("This needs takes with the model's labels.", classes="panel")
        self.plot, self._graph = ModelPlot(classes="panel"), GraphView(classes="panel")
        self._about, self._segments, self._timeline = Lines("about"), SpanBar(), SpanBar(id="timeline")
        self.model: Model | None = None
        self.judged: Sequence[Judged] = ()
        self.table: Confusion | None = None

    def compose(self) -> ComposeResult:
        self.verdicts.border_title, self.matrix.border_title = "Verdicts", "Confusion"
        self.plot.border_title, self._graph.border_title = "Where", "Route"
        yield Horizontal(Vertical(self.verdicts, self.matrix, self._graph, id="left"), self.plot)
        yield from (self._timeline, self._about, self._segments)

    @property
    def current(self) -> Judged | None:
        index = self.verdicts.current
        return self.judged[index] if isinstance(index, int) else None

    def show(self, title: str, model: Model | None, judged: Sequence[Judged], up: Literal["z", "-y"]) -> None:
        self.model, self.judged = model, judged
        results = [each.evaluation for each in judged]
        self.set_class(any(each.whole is not None for each in judged), "-uncut")
        self.plot.show_model(model, up)
        self._graph.show(model.grammar if model else None)
        self.verdicts.border_title = plain(title)
        self.verdicts.border_subtitle = plain(f"{tally(results)}  / filters" if results else "")
        self.verdicts.show([_row(index, each) for index, each in enumerate(judged)])
        # A take with a label that the model never learned could not have been named rightly.
        learned = {*model.sketches, *model.route_names.values()} if model else set()
        self.table = table = confusion([each for each in results if each.label in learned])
        others = sum(bool(each.label) and each.label not in learned for each in results)
        self.matrix.border_subtitle = f"without {counted(others, 'take')} of other labels" if others else ""
        if table:
            self.matrix.show(table.counts, table.labels, table.actions, ("label", "named"), confusion=True)
            share = table.correct / table.total
            self.matrix.border_title = f"{table.correct:,} of {table.total:,} named as labelled ({share:.1%})"
        else:
            self.matrix.show(np.empty((0, 0)), [], [])
            self.matrix.border_title = "Confusion"
        self.explain()

    def on_row_list_changed(self) -> None:
        self.explain()

    def on_matrix_selected(self) -> None:
        self.explain()

    def explain(self) -> None:
        """Show what is under the cursor."""
        confusing = self.has_class("-confusion")
        if self.model and self.table and confusing:
            self._explain_cell(self.model, self.table)
        elif self.model and (judged := self.current) and not confusing:
            self._explain_take(self.model, judged)
        else:
            for part in (self._segments, self._timeline):
                part.show(())
            self.plot.highlight()
            self._graph.light()
            self._about.show()

    def _explain_take(self, model: Model, judged: Judged) -> None:
        result, fault = judged.evaluation, judged.evaluation.fault
        self.plot.highlight(*judged_shapes(model, judged.take, result))
        self.plot.tighten()
        self._graph.light(route=() if fault else result.route, alarm=blamed(model, result.reason))
        named = f"  labelled {result.label}" * bool(result.label)
        named += f"  {'named' if result.verdict == 'known' else 'most like'} {result.action}" * bool(result.action)
        route = steps(result.route, " ")
        self._about.show(
            [(f"{badge(result)}  ", tint(result)), (f"It {result.reason}", "strong")],
            [(f"{result.id}{named}", ""), ("  nearest route " if fault else "  route ", "muted"), *route],
        )
        spans = [Span(each.start, each.end, each.primitive, each.primitive) for each in result.segments]
        origin = spans[0].start if spans else 0.0
        self._segments.show(spans, Span(fault.start, fault.end, "✗", "bad") if fault else None, origin)
        if judged.whole is not None:
            episodes = [_episode(each) for each in self.judged if each.whole is judged.whole]
            here = _episode(judged)
            first = episodes.index(here) // _EPISODES_IN_VIEW * _EPISODES_IN_VIEW
            self._timeline.show(episodes[first : first + _EPISODES_IN_VIEW], here._replace(label="▲", colour="strong"))

    def _explain_cell(self, model: Model, table: Confusion) -> None:
        label, action = table.labels[self.matrix.cursor[0]], table.actions[self.matrix.cursor[1]]
        takes = [
            each.take for each in self.judged if (each.evaluation.label, each.evaluation.action) == (label, action)
        ]
        self.plot.highlight(Trails(paths_of(model, takes), "strong" if label == action else "bad"))
        self._about.show(
            [(f"{counted(len(takes), 'take')} labelled {label} and named {action}", "strong")],
            [(", ".join(take.id for take in takes[:_MOST_NAMED]) + ", ..." * (len(takes) > _MOST_NAMED), "")],
        )


def _row(index: int, judged: Judged) -> Row:
    result = judged.evaluation
    return Row(index, (result.id, badge(result), f"{min(result.score, 99):.2f}", gist(result)), tint(result))


def _episode(judged: Judged) -> Span:
    result, times = judged.evaluation, judged.take.times
    return Span(times[0], times[-1], "?" if result.fault else result.action or "", tint(result))
