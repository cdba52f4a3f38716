"""A disk that the user drives with the arrow keys."""

from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.sequences import rows_at
from aptui.sim.scenarios import BACKWARDS, DISK, REACH, WIDEST_JOINT, Scenario
from aptui.sim.truth import ABSENCE, REST

ARROWS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}

_SPEED = 0.2
"""Metres a second: slow enough to press the next key in time."""
_FREE_STEP = 0.06
_LONGEST_QUEUE = 2.0
"""Seconds of travel that may be waiting. A key that is held down would otherwise queue up minutes."""
_LEAST_AGREEMENT = 0.5
"""The cosine of the widest angle between an arrow and the piece that it chooses."""
_LEGAL_PREFERENCE = 0.3

_LAGS = np.linspace(0, 0.3, 31)
_WEIGHTS = np.hanning(len(_LAGS)) / np.hanning(len(_LAGS)).sum()


@dataclass(frozen=True, eq=False)
class _Journey:
    """Straight lines through timed points. The disk is in view from the first time on."""

    times: Floats
    points: Floats


class Steering:
    """An arrow sends the disk along the piece that sets off that way, legal or not; with none, a step off the road.

    Presses queue up, and the disk follows them smoothly. Times are seconds on any one clock. One thread may steer
    while others read `places`.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._offset = np.array([1, 1, 0]) * scenario.square / 2 * (scenario.surface == "chessboard")
        self._props = {name: self._offset + place for name, place in scenario.prop_places.items()}
        steps = [*scenario.pieces, *(BACKWARDS + name for name in scenario.pieces)]
        self._ways = [(scenario.path(step) + self._offset, step in scenario.primitives) for step in steps]
        starts = [scenario.path(route[0])[0] + self._offset for route in scenario.routes("legal").values()]
        self._starts = list(dict.fromkeys(tuple(start) for start in starts))
        self._put_downs = 0
        self._journey: _Journey | None = None

    @property
    def on_table(self) -> bool:
        return self._journey is not None

    def put_down(self, time: float) -> None:
        """Lift the disk out of view, and a moment later put it at the next of the scenario's starts."""
        start = self._starts[self._put_downs % len(self._starts)]
        self._put_downs += 1
        self._journey = _Journey(time + ABSENCE + np.array([0, REST]), np.array([start, start]))

    def lift_out(self) -> None:
        self._journey = None

    def steer(self, arrow: str, time: float) -> None:
        """Queue a move "up" (north), "down", "left" or "right"."""
        journey = self._journey
        if journey is None or journey.times[-1] > time + _LONGEST_QUEUE:
            return
        path = self._way_from(journey.points[-1], np.array([*ARROWS[arrow], 0]))
        steps = np.linalg.norm(np.diff(path, axis=0, prepend=journey.points[-1:]), axis=1)
        times = max(time, journey.times[-1]) + np.cumsum(steps) / _SPEED
        self._journey = replace(
            journey, times=np.append(journey.times, times), points=np.vstack([journey.points, path])
        )

    def places(self, time: float) -> dict[str, Floats]:
        journey = self._journey
        if journey is None or time < journey.times[0]:
            return dict(self._props)
        # Averaging over the last moments eases each start and stop, and rounds the corners.
        return {DISK: _WEIGHTS @ rows_at(time - _LAGS, journey.times, journey.points), **self._props}

    def _way_from(self, here: Floats, arrow: Floats) -> Floats:
        best, best_score = np.array([here, np.clip(here + _FREE_STEP * arrow, -REACH, REACH)]), 0.0
        for path, legal in self._ways:
            if np.linalg.norm(path[0] - here) <= WIDEST_JOINT:
                offsets = (path - path[0]) * (1, 1, 0)
                heading = offsets[np.argmax(np.linalg.norm(offsets, axis=1) > WIDEST_JOINT)]  # past any lift
                agreement = heading @ arrow / max(float(np.linalg.norm(heading)), WIDEST_JOINT)
                if agreement >= _LEAST_AGREEMENT and agreement + _LEGAL_PREFERENCE * legal > best_score:
                    best, best_score = path, agreement + _LEGAL_PREFERENCE * legal
        return best
