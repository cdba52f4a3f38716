"""Where each object is now, from the detections so far."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import median

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.consistency.rig import best_fit, moved_camera, pair_fits
from aptui.core.geometry.offsets import USUAL_REACH, Clock, estimate_clocks, on_one_clock
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.triangulation import on_ground, ray_directions, single_midpoint
from aptui.core.tracking.detection import DETECTION_WIDTH, Detection, Sightings
from aptui.core.tracking.refinement.refine import trace_of

_STALE_AFTER = 0.25  # seconds, after which a detection no longer says where the object is
_REMEMBERED = 4.0  # seconds of detections, from which the clocks and the rig are checked
_IN_STEP = 0.15  # pixels of scatter that detection alone leaves
_CHECK_EVERY = 2.0  # seconds; a check takes some milliseconds


class Locator:
    """Causal positions for displays, triggers and live recognition. Finished takes go through `refine`.

    Each camera's path is read at the time asked for, so cameras need not be in step. Every two seconds the recent
    motion updates `offsets` (as in `Refinement`), and `alarm`, which names a bumped camera until the rays meet again.
    `names` are the sources', for that message. It is not thread-safe.
    """

    def __init__(self, rig: Rig | None, names: Sequence[str] = ()) -> None:
        self.rig = rig
        count = len(rig.cameras) if rig else 1
        self.offsets: Sequence[float] = (0.0,) * count
        self.alarm: str | None = None
        self._centres = np.array([camera.centre for camera in rig.cameras] if rig else [])
        self._names = names or [f"source {index + 1}" for index in range(count)]
        self._recent: list[dict[str, deque[Detection]]] = [{} for _ in range(count)]
        self._latest = [-np.inf] * count
        self._checked = -np.inf
        self._usual_errors: defaultdict[tuple[int, int], deque[float]] = defaultdict(lambda: deque(maxlen=30))

    def update(self, camera_index: int, frame_time: float, detections: Mapping[str, Detection]) -> None:
        """Take in one frame of one camera, even if it shows nothing."""
        recent = self._recent[camera_index]
        if frame_time <= self._latest[camera_index]:  # a replay has gone back
            recent.clear()
        self._latest[camera_index] = frame_time
        for name, detection in detections.items():
            recent.setdefault(name, deque()).append(detection)
        for own in recent.values():
            while own and own[0].time < frame_time - _REMEMBERED:
                own.popleft()
        if self.rig and camera_index == 1 and abs(frame_time - self._checked) >= _CHECK_EVERY:
            self._checked = frame_time
            self._check(self.rig)

    def _check(self, rig: Rig) -> None:
        names = [name for name in self._recent[0] if len(self._recent[0][name]) > 1]
        traces = []
        for name in names:
            tables = [
                np.fromiter(chain(*recent.get(name, ())), float).reshape(-1, DETECTION_WIDTH) for recent in self._recent
            ]
            sightings = [Sightings("", table[:, 1], {name: table}) for table in tables]
            traces.append([trace_of(seen, name, camera) for seen, camera in zip(sightings, rig.cameras, strict=True)])
        fits = pair_fits(rig.cameras, on_one_clock(list(map(Clock, self.offsets)), traces))
        # The search is the costly part, and is needless while the rays meet.
        if any(fit.travels and fit.scatter > _IN_STEP for own in fits.values() for fit in own):
            clocks = estimate_clocks(rig.cameras, traces, USUAL_REACH)
            self.offsets = [old if c.error is None else c.offset for old, c in zip(self.offsets, clocks, strict=True)]
            fits = pair_fits(rig.cameras, on_one_clock(list(map(Clock, self.offsets)), traces))
        best = {pair: fit for pair, own in fits.items() if (fit := best_fit(own)).travels}
        bad = [
            pair for pair, fit in best.items() if fit.behind or fit.turned(median(self._usual_errors[pair] or [np.inf]))
        ]
        if bad:
            self.alarm = moved_camera(self._names, fits, bad, "after the calibration, or the cameras are swapped")
        elif sound := {pair: fit.error for pair, fit in best.items() if fit.sound}:
            self.alarm = None
            for pair, error in sound.items():
                self._usual_errors[pair].append(error)

    def position(self, name: str, time: float) -> Floats | None:
        """The position at a time on the first camera's clock, or None unless enough cameras see the object."""
        pixels = [self._pixel(index, name, time) for index in range(len(self._recent))]
        if self.rig is None:
            return pixels[0]
        seeing = {index: pixel for index, pixel in enumerate(pixels) if pixel is not None}
        if len(seeing) < min(2, len(pixels)):
            return None
        views = [(camera := self.rig.cameras[index], camera.undistort(pixel[None])) for index, pixel in seeing.items()]
        if len(pixels) == 1:
            position = on_ground(*views[0])[0, :2]
            return position if np.isfinite(position[0]) else None
        return single_midpoint(self._centres[list(seeing)], np.concatenate([ray_directions(*view) for view in views]))

    def _pixel(self, index: int, name: str, time: float) -> Floats | None:
        """Read along the line through the two detections round the time, or the last two."""
        recent, time = self._recent[index].get(name), time - self.offsets[index]
        if not recent:
            return None
        after = min(bisect_left(recent, time, key=lambda detection: detection.time), len(recent) - 1)
        start, end = recent[max(after - 1, 0)], recent[after]
        closest = min(start, end, key=lambda detection: abs(detection.time - time))
        lost = time > end.time and self._latest[index] > end.time
        if lost or abs(closest.time - time) > _STALE_AFTER:
            return None
        if not 0 < end.time - start.time < _STALE_AFTER:
            return np.array([closest.x, closest.y])
        share = min((time - start.time) / (end.time - start.time), 3.0)
        return np.array([start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)])
