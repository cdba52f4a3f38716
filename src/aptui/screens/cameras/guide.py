"""How far the set-up has come, and the keys that take it further."""

from typing import TYPE_CHECKING

from aptui.core.text import counted
from aptui.screens.cameras.demo import simulation_of
from aptui.screens.cameras.parts import Line

if TYPE_CHECKING:
    from aptui.core.geometry.rig import Rig
    from aptui.core.pipeline import Pipeline
    from aptui.core.session import Session

WELCOME: list[Line] = [
    [("No cameras yet", "strong")],
    [],
    [("Press ", ""), ("a", "accent"), (" to add a camera, a video, a folder of images or a stream.", "")],
    [("Two cameras give positions in 3D. One gives pixels, or places on flat ground.", "muted")],
    [],
    [("To use tracks from another tool instead, press 3 and import them.", "muted")],
]
_WORLDS = {"board": "Z is up from the board", "points": "set by marked points", "ground": "set by ground points"}
_STATE_WIDTH = 38


def checklist(session: "Session") -> list[Line]:
    pipeline = session.pipeline
    if session.problem:
        keys = "c calibrates, or loads or forgets a rig" if pipeline else "r tries again, d removes a source, u undoes"
        return [[(f"✗ {session.problem}", "bad")], [(keys, "muted")]]
    if pipeline is None:
        return [[("Connecting...", "muted")]] if session.has_sources else [_row(False, "Sources", "none", "a adds one")]
    rig, alone = pipeline.rig, len(pipeline.feeds) == 1
    if rig is None:
        table = "not set, so positions are in pixels" if alone else "not set"
    else:
        table = _WORLDS.get(rig.world, "not set: axes are a camera's own")
    return [
        _sources_row(session, pipeline),
        _row(rig is not None, "Rig", _rig_text(rig, alone), "c calibrate, load, save"),
        _row(bool(rig and rig.world), "Table", table, "t set it as the world"),
    ]


def _sources_row(session: "Session", pipeline: "Pipeline") -> Line:
    count, demo = len(pipeline.feeds), simulation_of(session)
    text = counted(count, "recording" if session.replay else "simulated camera" if demo else "camera")
    if session.project.settings.keep_video and not session.replay:
        text += ", ● saving video"
    return _row(True, "Sources", text, "D add a hand, shadows..." if demo else "a add  d remove  w swap")


def _rig_text(rig: "Rig | None", alone: bool) -> str:
    if rig is None:
        return "none; one camera can do without" if alone else "not calibrated"
    return "one camera" if alone else f"calibrated, cameras {rig.baseline:.3g} {rig.unit or 'units'} apart"


def _row(done: bool, name: str, state: str, keys: str) -> Line:
    symbol = ("✓ ", "good") if done else ("○ ", "notice")
    return [symbol, (name.ljust(9), "strong"), (state.ljust(_STATE_WIDTH), ""), (f" {keys}", "muted")]
