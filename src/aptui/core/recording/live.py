"""The recorder for samples that arrive one by one. It runs the offline rules on the latest few seconds."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.motion import Take
from aptui.core.recording.cuts import Cut, group, split_at_home, within_limits
from aptui.core.recording.editing import trim
from aptui.core.recording.habits import settle
from aptui.core.recording.moves import (
    LONGEST_BRIDGED_LOSS,
    LONGEST_STEP,
    MARGIN,
    SPEED_WINDOW,
    Levels,
    Move,
    find_levels,
    find_moves,
    speeds,
    visible_stretches,
)
from aptui.core.recording.settings import RecorderSettings

LOOK_INTERVAL = 0.15  # seconds between looks at the latest samples
LEVEL_INTERVAL = 1.0  # and between estimates of the triggers, until there are enough moves to trust them
LEVEL_MEMORY = 60.0  # seconds of samples from which the triggers are found
IDLE_MEMORY = 5.0  # seconds in which a slow start may still grow into a move
LONGEST_LIVE_TAKE = 600.0  # seconds, after which a take is ended so that memory stays bounded
HABIT_MEMORY = 40  # moves in which a habit is looked for


class LiveRecorder:
    """Cuts one object's motion into takes as it happens.

    A cut may overlap earlier ones, and then replaces them: that happens once, when a habit is noticed.
    `smallest` is the least size of a move until the data shows the usual one. `expected_stop` may be set to the seconds
    for which the object can rest where it is now without ending its take.
    """

    def __init__(self, settings: RecorderSettings, smallest: float = 0.0) -> None:
        self.settings = settings
        self.levels = Levels(np.inf, np.inf, smallest)
        self.expected_stop = 0.0
        self._smallest = smallest
        self._rows = np.empty((0, 0))  # time, position, extras
        self._fresh: list[list[float]] = []
        self._extras: list[str] = []
        self._moves: deque[Move] = deque(maxlen=HABIT_MEMORY)
        self._pending: list[Move] = []
        self._moving: Move | None = None
        self._stopped: Move | None = None  # a move that ended at an expected stop
        self._forced_since: float | None = None
        self._spoiled, self._discarded_at = False, -np.inf
        self._now = self._last_seen = self._looked = self._levelled = self._done_until = self._last_end = -np.inf
        self._lost_since_move = True

    @property
    def recording_since(self) -> float | None:
        """When the take in progress began."""
        if self._forced_since is not None:
            return self._forced_since
        first = self._pending[0] if self._pending else self._stopped or self._moving
        return first.start if first and not self._spoiled and self._is_new(first) else None

    def recent(self, since: float = -np.inf) -> Take:
        """The samples that are still remembered."""
        rows = self._rows
        if not len(rows):
            return Take("", np.empty(0), np.empty((0, 2)))
        rows = rows[np.searchsorted(rows[:, 0], since) :]
        extras = rows.shape[1] - len(self._extras)
        return Take("", rows[:, 0], rows[:, 1:extras], extras=dict(zip(self._extras, rows.T[extras:], strict=False)))

    def add(self, time: float, position: Floats | None, extras: Mapping[str, float] | None = None) -> list[Cut]:
        """Take a sample, or None for a frame without the object, and return the takes that it finishes."""
        was_unseen, self._now, cuts = self._now > self._last_seen, time, []
        if position is not None:
            if was_unseen and time - self._last_seen > LONGEST_STEP:  # a loss may become long between two looks
                cuts = self._look()
            self._extras = list(extras or ())
            self._fresh.append([time, *position.tolist(), *(extras or {}).values()])
            self._last_seen = time
        return self._look() if time - self._looked >= LOOK_INTERVAL else cuts

    def force(self) -> list[Cut]:
        """Start a take whatever the triggers say, or end the one in progress."""
        since = self.recording_since
        if since is None:
            self._forced_since = self._now if np.isfinite(self._now) else None
            return []
        self.discard()
        return [Cut(since, self._now)]

    def discard(self) -> None:
        """Forget the take in progress, and the remainder of the present move."""
        self._forced_since, self._pending, self._spoiled = None, [], self._moving is not None
        self._stopped, self._discarded_at = None, self._now
        self._moves.clear()

    def finish(self, aside: str = "") -> list[Cut]:
        """End the take in progress, because the samples have stopped. If still moving, it is set `aside`."""
        cuts = self.force() if self._forced_since is not None else self._look(ended=True)
        self._spoiled = False
        if aside and cuts and self._was_moving(cuts[-1].end):
            cuts[-1] = cuts[-1]._replace(aside=aside)
        return cuts

    def _is_new(self, move: Move) -> bool:
        """A move may be noticed only after the user has ended or discarded the take that it was part of."""
        return move.start + MARGIN > self._discarded_at

    def _was_moving(self, time: float) -> bool:
        last = self.recent(time - MARGIN)
        return len(last) > 1 and bool(speeds(last)[-1] > self.levels.start)

    def _look(self, ended: bool = False) -> list[Cut]:
        self._looked = self._now
        self._remember()
        since = self.recording_since
        if since is not None and self._now - since > LONGEST_LIVE_TAKE:
            cuts = self.force()
            self._done_until, self._moving, self._spoiled = self._now, None, False
            return cuts
        finished = self._finished_moves(ended)
        if self._forced_since is not None:
            return []
        if self._spoiled and (finished or self._moving is None):
            finished, self._spoiled = finished[1:], False
        gone = self._moving.appeared if self._moving else self._now - self._last_seen > LONGEST_STEP
        finished = self._across_stops([*filter(self._is_new, finished)], may_wait=not (ended or gone))
        self._moves.extend(finished)
        self._pending += finished
        if (finished or ended) and (settled := settle([*self._moves], self.settings, ended)) is not self.settings:
            self.settings, self._last_end = settled, -np.inf
            self._pending = [move for move in self._moves if self._now - move.start < LONGEST_LIVE_TAKE]
        closing = ended or (gone and self.settings.cut_at != "home")
        cuts, self._pending = group(self._pending, self.settings, closing)
        cuts = list(within_limits(cuts, self.settings, self._last_end))
        self._last_end = max([self._last_end, *(cut.end for cut in cuts if not cut.aside)])
        return cuts

    def _across_stops(self, finished: list[Move], may_wait: bool) -> list[Move]:
        """The finished moves, joined across an expected stop, without one that may still go on after such a stop."""
        stopped, self._stopped = self._stopped, None
        settings = self.settings
        expected = (
            self.expected_stop > settings.pause and settings.cut_at == "auto" and not (settings.start or settings.stop)
        )
        waiting = expected or (stopped is not None and not finished)
        if stopped and finished and not finished[0].appeared:
            finished = [stopped.joined(finished[0]), *finished[1:]]
        elif stopped:
            finished = [stopped, *finished]
        if finished and may_wait and waiting and (self._moving or self._now < finished[-1].end + self.expected_stop):
            *finished, self._stopped = finished
        return finished

    def _remember(self) -> None:
        if not self._fresh:
            return
        since = self.recording_since
        oldest = min(self._now - LEVEL_MEMORY, np.inf if since is None else since)
        rows = np.concatenate([self._rows, self._fresh]) if len(self._rows) else np.array(self._fresh)
        self._rows = rows[np.searchsorted(rows[:, 0], oldest) :]
        self._fresh = []
        if self._now - self._levelled >= LEVEL_INTERVAL * (1 + min(len(self._moves), 10)):
            self._levelled = self._now
            self.levels = find_levels(self.recent(self._now - LEVEL_MEMORY), self._smallest)

    def _finished_moves(self, ended: bool) -> list[Move]:
        """The moves that have ended since the last look. One that has not is kept as `_moving`."""
        begin = (self._moving.start if self._moving else self._now) - IDLE_MEMORY
        window = self.recent(max(begin, self._done_until))
        moves = [] if self._lies_still(window) else find_moves(window, self.levels, self.settings)
        if self._moving is None and not moves:
            self._lost_since_move |= self._now - self._last_seen > LONGEST_STEP
            return []
        if self.settings.cut_at == "home" and moves and moves[0].turned_back:  # laps never end a move to settle on
            self.settings = settle(moves, self.settings)
        moves = split_at_home(window, moves, self.settings)
        if moves:
            hidden = len(visible_stretches(trim(window, -np.inf, moves[0].start).times)) > 1
            moves[0] = replace(moves[0], appeared=self._lost_since_move or hidden)
        self._moving = moves.pop() if moves and not ended and self._may_go_on(moves[-1], window) else None
        if moves:
            self._done_until, self._lost_since_move = moves[-1].end, False
        return moves

    def _lies_still(self, window: Take) -> bool:
        """A quick answer for most of the time: the object has not gone far enough for any move."""
        if len(window) < 2:
            return True
        return not self.settings.start and bool(
            np.linalg.norm(np.ptp(window.positions, axis=0)) <= self.levels.smallest
        )

    def _may_go_on(self, move: Move, window: Take) -> bool:
        """Whether the rest after a move, or the loss that cut it off, is still too short to end it."""
        next_seen = min(window.times[window.times > move.end].min(initial=np.inf), self._now)
        lost = next_seen - move.end > LONGEST_STEP
        patience = LONGEST_BRIDGED_LOSS if lost else max(self.settings.pause - MARGIN, 0)
        return bool(self._now - move.end < patience + SPEED_WINDOW)
