"""What really happened in a simulated recording: every move, and where each object was at any time."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.motion import LONGEST_FILLED_GAP, Track
from aptui.sim.movers import TrueSegment, carry
from aptui.sim.scenarios import DISK
from aptui.sim.script import Go

UNIT = "m"
RATE = 30.0
"""Frames, or samples, a second."""
TRUTH_RATE = 120.0
"""Straight lines between samples this close are within 0.05 mm of a hand's path."""
TRACKING_NOISE = 0.0003
"""Metres along each axis, added where positions are given without rendering and tracking them."""
REST = 0.4
"""Seconds that the object lies still before and after each move."""
_REST_AROUND_RETURN = 1.0
"""Further seconds at each end of a trip back, in which a person lets go and takes hold again."""
ABSENCE = LONGEST_FILLED_GAP + 0.25
"""Seconds that the object is out of view between moves: too long to be taken for a gap."""


@dataclass(frozen=True, eq=False)
class Move:
    """One motion, from rest to rest, in the recording's time. A trip back to the next start has the part "return".

    `illegal_from` is when it first breaks the grammar: its end if it stops short, and None if it never does.
    The objects are in view from `appears` to `disappears`.
    """

    part: str
    label: str
    times: Floats
    positions: Floats
    extras: dict[str, Floats]
    segments: tuple[TrueSegment, ...]
    illegal_from: float | None
    props: dict[str, Floats]
    rest: float = REST

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def appears(self) -> float:
        return self.start - self.rest

    @property
    def disappears(self) -> float:
        return self.end + self.rest

    def position(self, time: float) -> Floats:
        """Where the disk is, shape (3,); at rest before the start and after the end."""
        row = min(max((time - self.start) * TRUTH_RATE, 0.0), len(self.times) - 1.000001)
        before = self.positions[int(row)]
        return np.asarray(before + row % 1 * (self.positions[int(row) + 1] - before))


class Truth:
    """The moves of a recording, in order."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self.moves = tuple(moves)
        self.duration = self.moves[-1].disappears + ABSENCE
        self._appearances = [move.appears for move in self.moves]

    def move_at(self, time: float) -> Move | None:
        """The move whose object is in view, at rest or moving."""
        move = self.moves[max(bisect_right(self._appearances, time) - 1, 0)]
        # The margin keeps rounding from opening a gap between two moves that follow on in view.
        return move if time <= move.disappears + 1e-9 else None

    def places(self, time: float) -> dict[str, Floats]:
        """Where each object in view is."""
        move = self.move_at(time)
        return {DISK: move.position(time), **move.props} if move else {}

    def positions(self, times: Floats, name: str = DISK) -> Floats:
        """An object's positions, shape (n, 3); NaN while it is out of view."""
        absent = np.full(3, np.nan)
        return np.array([self.places(time).get(name, absent) for time in times.tolist()]).reshape(-1, 3)

    def track(self, name: str = DISK) -> Track:
        """The track that a perfect tracker would give, at 30 frames a second, with the disk's extra columns."""
        times = np.arange(int(self.duration * RATE)) / RATE
        positions = self.positions(times, name)
        frames = np.flatnonzero(np.isfinite(positions[:, 0]))
        extras = {}
        for column in self.moves[0].extras if name == DISK else ():
            moves = [move for move in self.moves if move.extras]
            known = np.concatenate([(move.times, move.extras[column]) for move in moves], axis=1)
            extras[column] = np.interp(times[frames], *known)
        return Track(name, frames, times[frames], positions[frames], np.ones(len(frames), bool), "", UNIT, extras)


def schedule(script: Iterable[Go], returns: bool = False, seconds: float = np.inf) -> Truth:
    """Perform one go after another, until there are no more or `seconds` have passed.

    Between them the object leaves the view or, with `returns`, is carried to the next start in view.
    """
    moves: list[Move] = []
    for go in script:
        if moves and returns:
            back = carry(moves[-1].positions[-1], go.performance.positions[0], TRUTH_RATE)
            moves.append(
                _timed(Go("return", "", back, None, moves[-1].props), moves[-1].disappears, _REST_AROUND_RETURN)
            )
        moves.append(_timed(go, moves[-1].disappears + (0 if returns else ABSENCE) if moves else 0.0))
        if moves[-1].disappears >= seconds:
            break
    return Truth(moves)


def _timed(go: Go, appears: float, rest: float = REST) -> Move:
    done = go.performance
    start = appears + rest
    segments = tuple(TrueSegment(name, start + first, start + last) for name, first, last in done.segments)
    illegal_from = None if go.illegal_from is None else start + go.illegal_from
    times = start + done.times
    return Move(go.part, go.label, times, done.positions, done.extras, segments, illegal_from, go.props, rest)
