"""Joining the cameras' detections: quick positions while things move, and refined takes afterwards."""

import math
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.consistency.view import LONGEST_DELAY
from aptui.core.geometry.offsets import Clock
from aptui.core.geometry.rig import Rig
from aptui.core.learning.encoding import position_columns
from aptui.core.live.feed import Look
from aptui.core.live.history import CameraHistory
from aptui.core.motion import Take
from aptui.core.recording.cuts import Cut
from aptui.core.recording.recorder import MOST_COMPANIONS, cut_out
from aptui.core.tracking.detection import Detection, Sightings
from aptui.core.tracking.locator import Locator
from aptui.core.tracking.refinement.quality import CameraQuality
from aptui.core.tracking.refinement.refine import refine

_LONGEST_WAIT = 0.2  # seconds for which a moment waits for the other cameras' frames
_SMALLEST_PIXELS = 10.0  # in the picture, a smaller motion is not a move
_CONTEXT = 1.0  # seconds refined on each side of a take: it steadies the ends, and covers cameras out of step


@cache
def warming_up() -> threading.Thread:
    """A thread that loads the compiled smoother, once a process. On the pipeline's own, the wait would cost frames."""
    detections = np.array([Detection(frame, frame / 30, frame, frame**2 / 30, 100, 1) for frame in range(30)])
    thread = threading.Thread(
        target=refine, args=([Sightings("", detections[:, 1], {"": detections})], None), name="warm-up"
    )
    thread.start()
    return thread


class LiveScene:
    """Times are in seconds since `epoch`, by default the first frame's. With no rig, the first camera gives pixels."""

    def __init__(self, names: Sequence[str], rig: Rig | None, epoch: float | None = None) -> None:
        self.rig = rig
        self.epoch = math.nan if epoch is None else epoch
        self.locator = Locator(rig, names)
        self.fault: str | None = None
        self.quality: Sequence[CameraQuality] = ()
        self._histories = [CameraHistory(name) for name in (names if rig else names[:1])]
        self._clocks = [Clock()] * len(self._histories)
        self._moments: deque[float] = deque()
        self._areas: dict[str, float] = {}
        self._turned, self._turned_after = "", math.inf

    @property
    def alarm(self) -> str:
        """Why positions cannot be trusted now; empty if they can."""
        return self._turned or self.locator.alarm or ""

    @property
    def unit(self) -> str:
        return self.rig.unit if self.rig else "px"

    @property
    def smallest_move(self) -> float:
        """A few pixels in the rig's unit, at the distance of the world's origin or of three baselines."""
        if not self.rig:
            return _SMALLEST_PIXELS
        camera = self.rig.cameras[0]
        distances = [length for length in (3 * self.rig.baseline, float(np.linalg.norm(camera.centre))) if length]
        return float(_SMALLEST_PIXELS * min(distances, default=0.0) / camera.matrix[0, 0])

    def add(self, look: Look) -> Iterator[float]:
        """Take in a frame, and yield the first camera's frame times that the others have now reached."""
        if look.camera >= len(self._histories):
            return
        time = look.frame.time
        if look.turned and not self._turned:
            name = self._histories[look.camera].camera
            self._turned = f"The whole picture of {name} has shifted, so that camera has moved. Calibrate again."
            self._turned_after = time - LONGEST_DELAY
        if math.isnan(self.epoch):
            self.epoch = time
        self._histories[look.camera].add(time, look.detections)
        self.locator.update(look.camera, time, look.detections)
        if look.camera == 0:
            self._moments.append(time)
            self._areas.update((name, seen.area) for name, seen in look.detections.items())
        clocks = [
            history.latest + offset for history, offset in zip(self._histories, self.locator.offsets, strict=True)
        ]
        reached = max(min(clocks), clocks[0] - _LONGEST_WAIT)
        while self._moments and self._moments[0] <= reached:
            yield self._moments.popleft() - self.epoch

    def position(self, name: str, time: float) -> Floats | None:
        return self.locator.position(name, self.epoch + time)

    def extras(self, name: str, positions: Mapping[str, Floats | None]) -> dict[str, float]:
        """The further columns of an object's sample: its size, and where the other objects are."""
        extras = {"size": self._diameter(name, positions[name])}
        if len(positions) > MOST_COMPANIONS:
            return extras
        dimensions = 3 if self.rig and len(self.rig.cameras) > 1 else 2
        for other, position in positions.items():
            if other != name:
                values = [np.nan] * dimensions if position is None else position.tolist()
                extras.update(zip(position_columns(other, dimensions), values, strict=True))
        return extras

    def refined(self, name: str, cut: Cut) -> Take | None:
        """An object's take as offline tracking would give it, or None if too little of it was seen."""
        start, end = self.epoch + cut.start - _CONTEXT, self.epoch + cut.end + _CONTEXT
        sightings = [history.between(start, end) for history in self._histories]
        result = refine(sightings, self.rig)
        found = [camera.clock for camera in result.quality]
        self._clocks = [_better(known, clock) for known, clock in zip(self._clocks, found, strict=True)]
        self.locator.offsets = tuple(clock.offset for clock in self._clocks)
        if self.locator.offsets != result.offsets:
            result = refine(sightings, self.rig, self.locator.offsets)
        turned = self._turned if self.epoch + cut.end > self._turned_after else ""  # an old take may be cut again
        self.fault, self.quality = turned or result.fault, result.quality
        scene = [replace(track.as_take(""), times=track.times - self.epoch) for track in result.tracks]
        take = next((cut_out(whole, cut, scene) for whole in scene if whole.object == name), None)
        return take if take is not None and len(take) > 1 else None

    def _diameter(self, name: str, position: Floats | None) -> float:
        """From the first camera's last view of the object, in the unit of the positions."""
        pixels = 2 * math.sqrt(self._areas.get(name, math.nan) / math.pi)
        if self.rig is None or position is None:
            return pixels
        camera = self.rig.cameras[0]
        depth = camera.rotation[2, : len(position)] @ position + camera.translation[2]
        return float(pixels * depth / camera.matrix[0, 0])


def _better(known: Clock, found: Clock) -> Clock:
    """One take may show a camera's offset poorly. A much surer earlier one stands, unless the offset has changed."""
    if found.error is None:
        return known
    if known.error is None or found.error <= 4 * known.error:
        return found
    return known if abs(found.offset - known.offset) < 4 * found.error else found
