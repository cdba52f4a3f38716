"""The take in progress against the model: the lit graph, the trail, the likely action, the alarm and verdicts."""

from collections.abc import Sequence
from textwrap import wrap
from typing import TYPE_CHECKING

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.model import Model
from aptui.core.live.events import ObjectState, TakeFinished
from aptui.core.live.keeper import is_about
from aptui.core.recording.editing import trim
from aptui.core.review import Judged, leads_to_known, placed, standing
from aptui.screens.cameras.parts import Line, Lines, bar
from aptui.screens.evaluation.words import badge, gist, tally, tint
from aptui.screens.model.parts import ModelPlot, blamed, is_of, judged_shapes, steps
from aptui.widgets.graph_view import GraphView
from aptui.widgets.look import VERDICTS, plain
from aptui.widgets.preview import Preview
from aptui.widgets.row_list import Row, RowList
from aptui.widgets.shapes import Marker, Shape, Trails
from aptui.widgets.sign import Sign

if TYPE_CHECKING:
    from aptui.core.learning.recognition.recogniser import Belief
    from aptui.core.session import Session

_CAMERA_BYTES = 10_000  # a second: the rest of the screen needs about twice that
_BELIEF_WIDTH = 30
_MOST_ACTIONS = 4
_LATEST_IN_A_LINE = 8


class LivePane(Vertical):
    SCOPED_CSS = False  # the rules depend on the screen's size
    DEFAULT_CSS = """
    LivePane #left { width: 1fr; }
    LivePane #right { width: 46; }
    LivePane .large { height: 7; }
    LivePane GraphView { height: 1fr; }
    LivePane #below { height: 9; }
    LivePane .belief { width: 34; height: 1fr; padding: 0 1; }
    LivePane RowList { width: 1fr; }
    LivePane Preview { height: 14; }
    LivePane .small { height: 4; display: none; }
    LivePane .brief { height: 2; display: none; padding: 0 1; }
    .-narrow LivePane #right { width: 26; }
    .-narrow LivePane Preview { height: 11; }
    .-low LivePane .large, .-low LivePane #below, .-low LivePane Preview, .-narrow LivePane .belief { display: none; }
    .-low LivePane .small, .-low LivePane .brief, .-narrow LivePane .brief { display: block; }
    LivePane.-camera Preview, .-narrow LivePane.-camera Preview { display: block; height: 1fr; }
    LivePane.-camera ModelPlot { display: none; }
    """

    def __init__(self) -> None:
        super().__init__(id="live")
        self.graph = GraphView("The graph of primitives appears here.", classes="panel")
        self.plot = ModelPlot(classes="panel")
        self._large, self._small = Sign(classes="large"), Sign(classes="small")
        self._belief, self._brief = Lines("belief panel"), Lines("brief")
        self._camera = Preview("No camera", _CAMERA_BYTES, classes="panel")
        self.verdicts = RowList(
            ("take", "verdict", ""), "Each take is judged as it ends.", follow=True, classes="panel"
        )
        self._finished: list[TakeFinished] = []
        self._heard: TakeFinished | None = None
        self._drawn: object = None
        self._followed: object = None
        self._since: float | None = None
        self._alarm_at: float | None = None
        self._inviting = False

    def compose(self) -> ComposeResult:
        self.graph.border_title, self.graph.border_subtitle = "Graph", "● now  ? may come next  + so far"
        self.plot.border_title, self._camera.border_title = "Trail", "Camera"
        self._belief.border_title, self.verdicts.border_title = "Now", "Verdicts"
        with Horizontal():
            with Vertical(id="left"):
                yield from (self._large, self.graph)
                yield Horizontal(self._belief, self.verdicts, id="below")
            yield Vertical(self._small, self.plot, self._camera, id="right")
        yield self._brief

    @property
    def judged(self) -> list[Judged]:
        """The takes that were judged live, oldest first."""
        return [Judged(each.take, each.evaluation) for each in self._finished if each.evaluation]

    def follow(self, session: "Session") -> None:
        model, pipeline = session.model, session.pipeline
        if (drawn := (model, session.up)) != self._drawn:
            self._drawn = drawn
            self.graph.show(model.grammar if model else None)
            self.plot.show_model(model, session.up)
        self.hear(session)
        if self._camera.display:
            look = pipeline.feeds[0].latest if pipeline else None
            self._camera.show(look.frame if look else None)
        watched = [s for name, s in pipeline.objects.items() if model and is_about(model, name)] if pipeline else []
        state = max(watched, key=lambda state: state.recording_since is not None, default=None)
        moment = state and (state.recent.times[-1:].tolist(), state.position is None, state.recording_since)
        if (followed := (drawn, self._heard, moment, self._inviting, self.app.theme)) == self._followed:
            return
        self._followed = followed
        if model is None:
            self._idle("NO MODEL", "Record a few takes on screen 3, then press L to learn.")
        elif state is None:
            self._idle("OFF", "No object of the model is tracked. Press e to judge stored takes.")
        elif state.recording_since is not None and not self._inviting:
            self._during(model, state, state.recording_since)
        else:
            self._between(model, state)

    def hear(self, session: "Session") -> None:
        """List the takes that have finished."""
        finished = list(session.finished)
        if not finished or finished[-1] is self._heard:
            return
        self._heard = finished[-1]
        self._finished = [each for each in standing(finished) if each.evaluation or each.aside]
        self.verdicts.show([_row(each) for each in self._finished])
        self.verdicts.border_subtitle = plain(tally(each.evaluation for each in self.judged))

    def invite(self, inviting: bool) -> None:
        """Say GO in place of the last take, while the disk waits to be driven."""
        self._inviting = inviting

    def _idle(self, word: str, advice: str, colour: str = "faint", *shapes: Shape) -> None:
        self._announce(word, colour, advice)
        self.graph.light()
        self.plot.highlight(*shapes)

    def _during(self, model: Model, state: ObjectState, since: float) -> None:
        if since != self._since:
            self._since, self._alarm_at = since, None
            self.plot.tighten()
        belief, trail = state.belief, placed(model, trim(state.recent, since, np.inf))
        shapes: list[Shape] = [Trails([trail.positions], "strong"), Marker(trail.positions[-1])] if trail else []
        if belief and belief.alarm:
            if trail:
                self._alarm_at = float(trail.times[-1]) if self._alarm_at is None else self._alarm_at
                wrong = trail.positions[trail.times >= min(self._alarm_at, trail.times[-1])]
                shapes = [shapes[0], Trails([wrong], "bad"), Marker(wrong[-1], "bad", symbol="✗")]
            self._announce("ALARM", "bad", f"It {belief.alarm}", filled=True)
            self.graph.light(alarm=blamed(model, belief.alarm))
            self.plot.highlight(*shapes)
        elif belief and (primitive := model.grammar.by_id.get(belief.primitive or "")):
            familiar = leads_to_known(model, belief.route)
            guess = f"   likely {belief.action}, {belief.probability:.0%}" if belief.action else ""
            likely = guess if familiar else "   a new route: legal, but never shown"
            self._announce(primitive.id, primitive.id, f"{primitive.name}{likely}", _belief_lines(belief, familiar))
            self.graph.light(primitive.id, belief.next, belief.route)
            self.plot.highlight(*shapes)
        else:
            wait = "A shape is judged when it is whole." if model.space == "shape" else "A take has begun."
            self._idle("MOVING", wait, "muted", *shapes)

    def _between(self, model: Model, state: ObjectState) -> None:
        shapes: list[Shape] = []
        here = placed(model, state.recent.select(slice(-1, None))) if state.position is not None else None
        if here and model.space == "world":
            shapes.append(Marker(here.positions[-1], "accent"))
        last = self._finished[-1] if self._finished else None
        if self._inviting:
            self._idle("GO!", "Each arrow adds a stretch of road. A rest ends the take.", "accent", *shapes)
        elif last is None or (result := last.evaluation) is None or not is_of(model, result.route):
            aside = last and last.aside and f"Take {last.take.id} was not judged: {last.aside}"
            self._idle("READY", aside or "Move the object.", "muted", *shapes)
        else:
            facts: list[Line] = [
                [("route  ", "muted"), *steps(result.route, " ")],
                [("score  ", "muted"), (f"{result.score:.2f} of at most 1", "")],
            ]
            self._announce(result.verdict.upper(), tint(result), _caption(result), () if result.fault else facts)
            self.graph.light(route=() if result.fault else result.route, alarm=blamed(model, result.reason))
            self.plot.highlight(*judged_shapes(model, last.take, result), *shapes)

    def _announce(self, word: str, colour: str, caption: str, facts: Sequence[Line] = (), filled: bool = False) -> None:
        """A large terminal has a sign with a caption and a box of facts; a small one, a sign and two lines."""
        self._large.show(word, colour, caption, filled)
        self._small.show(word, colour, "", filled)
        ink = "muted" if colour == "faint" else colour
        self._belief.show(*facts or [[(line, ink)] for line in wrap(caption, _BELIEF_WIDTH)])
        latest = [VERDICTS[each.evaluation.verdict] for each in self._finished[-_LATEST_IN_A_LINE:] if each.evaluation]
        marks = [("latest ", "muted"), *((f"{symbol} ", role) for symbol, role in latest), ("  ", "")]
        now = [piece for line in facts[:2] for piece in (*line, ("   ", ""))]
        self._brief.show([(caption, ink)], [*marks * bool(latest), *now])


def _belief_lines(belief: "Belief", familiar: bool) -> list[Line]:
    ending = (" or the end" if belief.next else "the end") * belief.may_end
    lines: list[Line] = [
        [("next   ", "muted"), *steps(belief.next, " "), (ending, "")],
        [("so far ", "muted"), *steps(belief.route[-6:], " ")],
        [],
    ]
    if not familiar:
        return [*lines, [("◆ a new route", "notice")]]
    for action, chance in list(belief.actions.items())[:_MOST_ACTIONS]:
        lines.append([*bar(chance, 8), (f" {chance:4.0%} ", "strong"), (action, "")])
    return lines


def _caption(result: Evaluation) -> str:
    return (
        f"{gist(result)}: legal, but never shown"
        if result.verdict == "new"
        else "It " * bool(result.fault) + gist(result)
    )


def _row(event: TakeFinished) -> Row:
    name, result = event.take.id, event.evaluation
    if result is None:
        return Row(name, (name, "set aside", event.aside), "faint")
    return Row(name, (name, badge(result), gist(result, brief=True)), tint(result))
