"""One camera in the pipeline: its source, its tracker and its latest picture."""

from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from time import monotonic
from typing import NamedTuple

from aptui.core.arrays import Image
from aptui.core.capture.frame import Frame, Source
from aptui.core.geometry.consistency.view import ViewWatch
from aptui.core.geometry.rig import Camera
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.tracking.detection import Detection
from aptui.core.vision.objects import ColouredObject, ViewSettings

_RATE_FRAMES = 30


class Look(NamedTuple):
    """What one camera saw in one frame. `jumps` counts the seeks of a replay before it.

    `turned` says that the whole picture has shifted since the first frame, or since the last seek.
    """

    camera: int
    frame: Frame
    detections: Mapping[str, Detection]
    jumps: int
    turned: bool = False


class Feed:
    """`looks` is read on one thread; everything else may be used from any."""

    def __init__(self, source: Source, camera: int, calibration: Camera | None = None) -> None:
        self.source, self.camera, self._calibration = source, camera, calibration
        self.latest: Look | None = None
        self._wanted: tuple[Sequence[ColouredObject], ViewSettings] = ((), ViewSettings())
        self._built_for: object = None
        self._tracker: CameraTracker | None = None
        self._arrivals: deque[float] = deque(maxlen=_RATE_FRAMES)

    @property
    def connected(self) -> bool:
        return bool(getattr(self.source, "connected", True))

    @property
    def dropped(self) -> int:
        return int(getattr(self.source, "dropped", 0))

    @property
    def rate(self) -> float:
        """Frames tracked each real second lately; 0 if they have stopped coming."""
        arrivals = self._arrivals.copy()
        if len(arrivals) < 2 or monotonic() - arrivals[-1] > 1:
            return 0.0
        return (len(arrivals) - 1) / max(arrivals[-1] - arrivals[0], 1e-9)

    def look_for(self, objects: Sequence[ColouredObject], view: ViewSettings) -> None:
        """From the next frame on, track these objects, whose colours are learned for this camera."""
        if (objects, view) != self._wanted:
            self._wanted = objects, view

    def mask(self, name: str) -> Image | None:
        """The pixels of the latest frame that have an object's colour."""
        look, (objects, view) = self.latest, self._wanted
        thing = next((thing for thing in objects if thing.name == name), None)
        if look is None or thing is None:
            return None
        # A paused replay brings no frame at which the running tracker would learn of a change.
        tracker = self._tracker if self._built_for is self._wanted else None
        return (tracker or CameraTracker([thing], self.camera, view)).mask(look.frame, name)

    def looks(self) -> Generator[Look, None, None]:
        jumps, view_watch = 0, None
        with closing(self.source.frames()) as frames:
            for frame in frames:
                wanted, jumps, before = self._wanted, getattr(self.source, "jumps", 0), jumps
                if wanted is not self._built_for or jumps != before:
                    objects, view = wanted
                    self._tracker = CameraTracker(objects, self.camera, view) if objects else None
                    self._built_for = wanted
                if self._calibration:
                    view_watch = view_watch if view_watch and jumps == before else ViewWatch(self._calibration)
                    view_watch.see(frame)
                turned = view_watch is not None and view_watch.moved_at is not None
                detections = self._tracker.step(frame) if self._tracker else {}
                self.latest = Look(self.camera, frame, detections, jumps, turned)
                self._arrivals.append(monotonic())
                yield self.latest
