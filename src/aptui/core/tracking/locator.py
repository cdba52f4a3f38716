"""Where each object is now, from the detections so far."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.triangulation import depths, midpoint, on_ground
from aptui.core.tracking.detection import Detection

_STALE_AFTER = 0.25  # seconds, after which a detection no longer says where the object is
_REMEMBERED = 8  # detections of an object in a camera, for a camera that runs ahead of the others


class Locator:
    """Causal positions for displays, triggers and live recognition. Finished takes go through `refine`.

    Each camera's path is read at the time asked for, so cameras need not be in step. `offsets` may be set at any
    time, for example from a `Refinement`. It is not thread-safe.
    """

    def __init__(self, rig: Rig | None, offsets: Sequence[float] | None = None) -> None:
        self.rig = rig
        count = len(rig.cameras) if rig else 1
        self.offsets = offsets or (0.0,) * count
        self.alarm: str | None = None
        self._recent: list[dict[str, deque[Detection]]] = [{} for _ in range(count)]
        self._latest = [-np.inf] * count

    def update(self, camera_index: int, frame_time: float, detections: Mapping[str, Detection]) -> None:
        """Take in one frame of one camera, even if it shows nothing."""
        if frame_time <= self._latest[camera_index]:  # a replay has gone back
            self._recent[camera_index].clear()
        self._latest[camera_index] = frame_time
        for name, detection in detections.items():
            self._recent[camera_index].setdefault(name, deque(maxlen=_REMEMBERED)).append(detection)

    def position(self, name: str, time: float) -> Floats | None:
        """The position at a time on the first camera's clock, or None unless enough cameras see the object."""
        pixels = [self._pixel(index, name, time) for index in range(len(self._recent))]
        if self.rig is None:
            return pixels[0]
        seeing = [(camera, pixel) for camera, pixel in zip(self.rig.cameras, pixels, strict=True) if pixel is not None]
        if len(seeing) < min(2, len(pixels)):
            return None
        cameras, points = [camera for camera, _ in seeing], [camera.undistort(pixel[None]) for camera, pixel in seeing]
        position = on_ground(cameras[0], points[0]) if len(pixels) == 1 else midpoint(cameras, points)
        return position[0, : 2 if len(pixels) == 1 else 3] if depths(cameras[0], position)[0] > 0 else None

    def _pixel(self, index: int, name: str, time: float) -> Floats | None:
        """Read along the line through the two detections round the time, or the last two."""
        recent, time = self._recent[index].get(name), time - self.offsets[index]
        if not recent:
            return None
        after = next((k for k, detection in enumerate(recent) if detection.time >= time), len(recent) - 1)
        start, end = recent[max(after - 1, 0)], recent[after]
        closest = min(start, end, key=lambda detection: abs(detection.time - time))
        lost = time > end.time and self._latest[index] > end.time
        if lost or abs(closest.time - time) > _STALE_AFTER:
            return None
        if not 0 < end.time - start.time < _STALE_AFTER:
            return np.array([closest.x, closest.y])
        share = min((time - start.time) / (end.time - start.time), 3.0)
        return np.array([start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)])
