"""The Recorder screen's live parts: the sign, speed against the triggers, and the trail."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from textual.app import ComposeResult
from textual.containers import Vertical

from aptui.core.motion import Take
from aptui.core.recording.editing import trim
from aptui.core.recording.moves import speeds, visible_stretches
from aptui.core.text import counted
from aptui.widgets.look import plain
from aptui.widgets.plot import Plot
from aptui.widgets.shapes import Gaussians, Marker, Shape, Trails
from aptui.widgets.sign import Sign
from aptui.widgets.strip_chart import StripChart

if TYPE_CHECKING:
    from aptui.core.live.events import ObjectState
    from aptui.core.session import Session

_CHART_SECONDS = 10
_TRAIL_SECONDS = 1.5  # of an object that is not in a take
_MOST_DRAWN = 300  # more takes only fill the plot


class RecorderSign(Sign):
    def follow(self, session: "Session") -> None:
        states = session.pipeline.objects.values() if session.pipeline else ()
        label = f"label: {session.filing.label}" if session.filing.label else "no label"
        last = session.finished[-1] if session.finished else None
        if not states:
            self.show("OFF", "faint", caption="Set up cameras (1) and an object (2) first")
        elif not session.filing.armed:
            self.show("OFF", "muted", caption="Space arms the recorder")
        elif any(state.recording_since is not None for state in states):
            self.show("REC", "bad", caption=f"{label}   f ends, X discards", filled=True)
        elif last and last.stored:
            kept = f"set aside: {last.aside}" if last.aside else "saved"
            self.show("READY", "notice" if last.aside else "good", caption=f"take {last.take.id} {kept}")
        else:
            self.show(
                "READY", "good", caption=f"{label}   {'from the recording' if session.replay else 'move the object'}"
            )


class SpeedChart(StripChart):
    _last: tuple[str, float] | None = None

    def follow(self, name: str, state: "ObjectState | None", unit: str) -> None:
        now = float(state.recent.times[-1]) if state and len(state.recent) else -np.inf
        if (name, now) == self._last:
            return
        if not self._last or name != self._last[0]:
            self.border_title = plain(f"Speed of {name}" if name else "Speed")
        self._last = name, now
        if state and len(recent := trim(state.recent, now - _CHART_SECONDS, now)) > 1:
            speed = speeds(recent)
            speed[[stretch.start for stretch in visible_stretches(recent.times)]] = np.nan
            levels = {"start": state.levels.start, "stop": state.levels.stop}
            active = recent.times >= (np.inf if state.recording_since is None else state.recording_since)
            finite = {key: level for key, level in levels.items() if np.isfinite(level)}
            self.show(recent.times, speed, levels=finite, active=active, unit=f"{unit or 'units'}/s")


class TrailPlots(Vertical):
    """The stored takes from above and from the side, with the selected ones and the live trail on top."""

    DEFAULT_CSS = "TrailPlots #above { height: 3fr; } TrailPlots #side { height: 2fr; }"

    def __init__(self) -> None:
        super().__init__()
        self._above = Plot("above", "The trail appears here.", id="above", classes="panel")
        self._side = Plot("side", "", id="side", classes="panel")
        self._above.border_title, self._side.border_title = "From above", "From the side"
        self._drawn: object = None
        self._lit: object = None

    def compose(self) -> ComposeResult:
        yield from (self._above, self._side)

    def follow(self, session: "Session", state: "ObjectState | None", chosen: Sequence[Take]) -> None:
        live = state.position if state else None
        # Takes of another shape than the live object, or than the selection, cannot share a plot with it.
        dimensions = chosen[0].dimensions if chosen else len(live) if live is not None else 0
        drawn = session.project.takes.version, session.project.settings.recorder.zones, dimensions, session.pipeline
        if drawn != self._drawn and (dimensions or not session.pipeline):
            self._drawn, self._lit = drawn, None
            self._draw_background(session, state, dimensions)
        lit = [*chosen], state.recent.times[-1:].tolist() if state else None, live is None
        if lit == self._lit:
            return
        self._lit = lit
        paths = [take.positions for take in chosen[:_MOST_DRAWN] if take.dimensions == dimensions]
        shapes: list[Shape] = [Trails(paths, "accent", counted(len(paths), "take") * (len(paths) > 1), arrow=True)]
        if state and live is not None and len(live) == dimensions and len(state.recent):
            since = state.recording_since
            trail = trim(state.recent, state.recent.times[-1] - _TRAIL_SECONDS if since is None else since, np.inf)
            tint = "bad" if since is not None and session.filing.armed else "good"
            latest = [trail.positions[stretch] for stretch in visible_stretches(trail.times)[-1:]]
            shapes += [Trails(latest, tint), Marker(live, tint)]
        for plot in (self._above, self._side):
            plot.highlight(*shapes)

    def _draw_background(self, session: "Session", state: "ObjectState | None", dimensions: int) -> None:
        takes = [take for take in session.project.takes.takes() if take.dimensions == dimensions][-_MOST_DRAWN:]
        shapes: list[Shape] = [Trails([take.positions for take in takes])] if takes else []
        if not takes and state and state.position is not None:
            # With nothing else to fit, the plot would blow a resting object's jitter up to its full size.
            room = 10 * state.levels.smallest * np.array([[-1.0], [np.nan], [1.0]])
            shapes.append(Trails([state.position + room]))
        for zone in session.project.settings.recorder.zones if dimensions else ():
            centre = np.array([*zone.centre, 0.0][:dimensions])
            shapes.append(Gaussians(centre[None], np.eye(dimensions)[None] * (zone.radius / 2) ** 2, "notice"))
        unit = takes[-1].unit if takes else session.pipeline.unit if session.pipeline else ""
        for plot in (self._above, self._side):
            plot.show(*shapes, unit=unit, up=session.up)
        self._side.display = dimensions != 2
