"""A player's keys and position, for screens that show recordings."""

import math
import re
from typing import TYPE_CHECKING

from textual.binding import Binding

from aptui.core.errors import AptuiError
from aptui.screens.base import AppScreen
from aptui.screens.cameras.parts import Lines, bar

if TYPE_CHECKING:
    from aptui.core.capture.replay import Replay
    from aptui.core.session import Session

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, math.inf)
JUMP_SECONDS = 5
REPLAY_BINDINGS = [
    Binding("space", "replay_pause", "Pause", show=False, tooltip="Pause or play the recording"),
    Binding("comma", "replay_step(-1)", "One frame back", show=False),
    Binding("full_stop", "replay_step(1)", "One frame on", show=False),
    Binding("left_square_bracket", "replay_jump(-1)", f"{JUMP_SECONDS} seconds back", show=False),
    Binding("right_square_bracket", "replay_jump(1)", f"{JUMP_SECONDS} seconds on", show=False),
    Binding("F", "replay_seek", "Go to a frame or a time", show=False),
    Binding("less_than_sign", "replay_speed(-1)", "Play slower", show=False),
    Binding("greater_than_sign", "replay_speed(1)", "Play faster", show=False),
    Binding("R", "replay_loop", "Repeat the recording, or stop repeating", show=False),
]
_KEYS = "Space pause  , . step  [ ] jump  F go to  < > speed  R repeat"


class ReplayBar(Lines):
    """Where the replay is. It takes no room when the sources are live."""

    DEFAULT_CSS = "ReplayBar { height: 2; display: none; padding: 0 1; text-wrap: nowrap; text-overflow: clip; }"

    def follow(self, session: "Session") -> None:
        replay, pipeline = session.replay, session.pipeline
        if self.display != (replay is not None):
            self.display = replay is not None
            self.screen.refresh_bindings()
        if replay and pipeline and (look := pipeline.feeds[0].latest):
            count, frame = replay.sources[0].frame_count, look.frame
            state = "■ ended  " if replay.ended else "⏸ paused " if replay.paused else "▶ playing"
            speed = "flat out" if replay.speed == math.inf else f"{replay.speed:g}x"
            place = f"frame {frame.index}" + (f" of {max(count - 1, frame.index)}" if count else "")
            text = f" {place}  {frame.time:.2f} s  {speed}{'  ↻ repeats' * replay.loop}"
            width = max(self.size.width - 62, 8)
            share = frame.index / max(count - 1, 1) if count else 0
            self.show([(f"{state} ", "strong"), *bar(share, width), (text, "")], [(_KEYS, "muted")])


class ReplayScreen(AppScreen):
    """A subclass puts `REPLAY_BINDINGS` among its own, and a `ReplayBar` in its body."""

    @property
    def replay(self) -> "Replay":
        if self.session.replay is None:
            raise AptuiError("Only recordings can be paused and sought. These sources are live.")
        return self.session.replay

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.session.replay is not None or not action.startswith("replay_")

    def action_replay_pause(self) -> None:
        replay = self.replay
        if ended := replay.ended:
            replay.seek(0)
        replay.paused = not (ended or replay.paused)

    def action_replay_step(self, frames: int) -> None:
        self.replay.step(frames)

    def action_replay_jump(self, way: int) -> None:
        self._go(self.replay.index + way * round(JUMP_SECONDS * self.replay.sources[0].rate))

    def action_replay_speed(self, way: int) -> None:
        place = SPEEDS.index(self.replay.speed) + way
        self.replay.speed = SPEEDS[min(max(place, 0), len(SPEEDS) - 1)]

    def action_replay_loop(self) -> None:
        self.replay.loop = not self.replay.loop

    def action_replay_seek(self) -> None:
        def then(text: str) -> None:
            place = re.fullmatch(r"([0-9]{1,9})|([0-9]{0,9}\.?[0-9]+) ?s", text)
            if not place:
                raise AptuiError("Give a frame's number, such as 120, or seconds, such as 4.5s.")
            self.replay.paused = True
            self._go(int(place[1]) if place[1] else round(float(place[2]) * self.replay.sources[0].rate))

        self.ask("Go to", then, hint="A frame's number, counted from 0; or a time, such as 4.5s.")

    def _go(self, index: int) -> None:
        self.replay.seek(min(index, self.replay.sources[0].frame_count or index))
