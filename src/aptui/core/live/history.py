"""The detections of the last minutes, from which a finished take is refined."""

from array import array
from bisect import bisect_left
from collections.abc import Mapping

import numpy as np

from aptui.core.recording.live import LONGEST_LIVE_TAKE
from aptui.core.tracking.detection import DETECTION_WIDTH, Detection, Sightings

_SLACK = 30.0  # seconds kept beyond the longest take, so that forgetting is rare


class CameraHistory:
    """What one camera saw, in bounded memory."""

    def __init__(self, camera: str) -> None:
        self.camera = camera
        self._times = array("d")
        self._detections: dict[str, array[float]] = {}

    @property
    def latest(self) -> float:
        return self._times[-1] if self._times else -np.inf

    def add(self, time: float, detections: Mapping[str, Detection]) -> None:
        self._times.append(time)
        for name, detection in detections.items():
            self._detections.setdefault(name, array("d")).extend(detection)
        if time - self._times[0] > LONGEST_LIVE_TAKE + 2 * _SLACK:
            oldest = time - LONGEST_LIVE_TAKE - _SLACK
            del self._times[: bisect_left(self._times, oldest)]
            for rows in self._detections.values():
                del rows[: _offset(rows, oldest)]

    def between(self, start: float, end: float) -> Sightings:
        times = self._times[bisect_left(self._times, start) : bisect_left(self._times, end)]
        detections = {
            name: np.array(rows[_offset(rows, start) : _offset(rows, end)]).reshape(-1, DETECTION_WIDTH)
            for name, rows in self._detections.items()
        }
        return Sightings(self.camera, np.array(times), detections)


def _offset(rows: "array[float]", time: float) -> int:
    """Where the first detection at or after a time begins."""
    column = Detection._fields.index("time")
    return DETECTION_WIDTH * bisect_left(
        range(len(rows) // DETECTION_WIDTH), time, key=lambda row: rows[DETECTION_WIDTH * row + column]
    )
