"""From frames to detections, in one camera."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.progress import Progress, silent
from aptui.core.tracking.causal.association import alike, follow_together
from aptui.core.tracking.causal.follower import Follower
from aptui.core.tracking.detection import DETECTION_WIDTH, Detection, Sightings
from aptui.core.vision.blobs import HALF
from aptui.core.vision.objects import Appearance, ColouredObject, Sample, ViewSettings
from aptui.core.vision.patches import Window
from aptui.core.vision.view import Background, filtered

PLAIN_VIEW = ViewSettings()

_BACKWARD_BYTES = 128 << 20  # of frames held at once, to play a recording backwards
_PROGRESS_FRAMES = 15
_SHORTEST_STEP = 1e-4  # seconds, so that a repeated timestamp still moves the filters on


class CameraTracker:
    """Follows objects through one camera's frames, using no frame later than the present one.

    An object that has samples but no colours yet is learned when the frame of its sample arrives. `starts` names
    objects that are to be ignored until the frame of a sample, and are then known to be in its box.
    """

    def __init__(
        self,
        objects: Sequence[ColouredObject],
        camera_index: int = 0,
        view: ViewSettings = PLAIN_VIEW,
        starts: Mapping[str, Sample] | None = None,
    ) -> None:
        self._objects, self._camera_index, self._view, self._starts = objects, camera_index, view, starts or {}
        self._waiting = {thing.name: thing for thing in objects}
        if len(self._waiting) < len(objects):
            raise AptuiError("Two objects have the same name. Give each its own.")
        for thing in objects:
            appearance = thing.appearance(camera_index)
            if not appearance.colours and not appearance.samples:
                raise AptuiError(f"The object {thing.name} has no sample for camera {camera_index + 1}. Give it a box.")
        self._followers: dict[str, Follower] = {}
        self._groups: list[list[Follower]] = []
        self._background: Background | None = None
        self._previous: Frame | None = None
        self._clock = 0.0

    def step(self, frame: Frame) -> dict[str, Detection]:
        """The objects that are really seen in the next frame, by name."""
        if previous := self._previous:
            self._clock += max(abs(frame.time - previous.time), _SHORTEST_STEP)
            if (frame.y.shape, frame.encoding) != (previous.y.shape, previous.encoding):
                self._waiting = {thing.name: thing for thing in self._objects}
                self._followers, self._groups, self._background = {}, [], None
        self._previous = frame
        frame = filtered(frame, self._view)
        if self._waiting:
            self._start_followers(frame)
        if self._view.background:
            self._background = self._background or Background(frame, self._view)
            regions = [region for follower in self._followers.values() if (region := follower.region)]
            frame = self._background.remove(frame, regions)
        for group in self._groups:
            if len(group) == 1:
                group[0].follow(frame, self._clock)
            else:
                follow_together(group, frame, self._clock)
        detections = {}
        for name, follower in self._followers.items():
            if follower.found:
                centre, sigma, area, _ = follower.found
                lean = follower.shape.lean
                detections[name] = Detection(
                    frame.index, frame.time, centre.real, centre.imag, area, sigma, lean.real, lean.imag
                )
        return detections

    def mask(self, frame: Frame, name: str) -> Image:
        """For display: 255 where the frame has the object's colour and 0 elsewhere, shape (height, width)."""
        follower = self._followers.get(name)
        if follower is None and (thing := self._waiting.get(name)):
            appearance = thing.appearance(self._camera_index)
            follower = Follower(appearance, appearance.colours, thing.motion, frame) if appearance.colours else None
        if follower is None:
            return np.zeros_like(frame.y)
        frame = filtered(frame, self._view)
        scores = follower.scores(frame, Window.whole(frame.size, 2))
        mask = cv2.resize(scores, frame.size) > HALF
        if self._background:
            mask &= self._background.foreground(frame.size)
        return mask.astype(np.uint8) * 255

    def _start_followers(self, frame: Frame) -> None:
        for name, thing in list(self._waiting.items()):
            appearance, start = thing.appearance(self._camera_index), self._starts.get(name)
            if not appearance.colours:
                start = next((sample for sample in appearance.samples if sample.frame <= frame.index), None)
                appearance = appearance.with_sample(frame, start.box) if start else appearance
            elif start and start.frame != frame.index:
                continue
            if appearance.colours:
                follower = self._followers[name] = Follower(appearance, appearance.colours, thing.motion, frame)
                if appearance.samples:
                    follower.point_at((start or appearance.samples[-1]).box, surely=start is not None)
                del self._waiting[name]
                rivals = [group for group in self._groups if any(alike(follower, other) for other in group)]
                self._groups = [group for group in self._groups if group not in rivals]
                self._groups.append([*(other for group in rivals for other in group), follower])


def detect(
    source: Source,
    objects: Sequence[ColouredObject],
    camera_index: int = 0,
    progress: Progress = silent,
    view: ViewSettings = PLAIN_VIEW,
) -> Sightings:
    """Follow objects through a whole recording: forwards from the frame of each one's sample, and backwards from it.

    An object that was learned from another recording is looked for from the first frame.
    """
    prepared = [_prepare(source, thing, camera_index, view) for thing in objects]
    objects = [thing for thing, _ in prepared]
    starts = {thing.name: start for thing, start in prepared if start}
    latest = max((start.frame for start in starts.values()), default=0)
    earliest = min((starts[thing.name].frame if thing.name in starts else 0 for thing in objects), default=0)
    rows = {thing.name: array("d") for thing in objects}
    times: dict[int, float] = {}
    stage, done = f"Tracking {source.name}", 0

    def run(frames: Iterator[Frame], followed: Sequence[ColouredObject], backwards: bool) -> None:
        nonlocal done
        tracker = CameraTracker(followed, camera_index, view, starts)
        for frame in frames:
            for name, detection in tracker.step(frame).items():
                if not backwards or frame.index < starts[name].frame:
                    rows[name].extend(detection)
            if not backwards or frame.index < earliest:
                times[frame.index] = frame.time
                done += 1
            if frame.index % _PROGRESS_FRAMES == 0:
                progress(stage, done, source.frame_count)

    if latest:
        run(_backwards(source, latest), [thing for thing in objects if thing.name in starts], backwards=True)
    with closing(source.frames(earliest)) as frames:
        run(frames, objects, backwards=False)
    progress(stage, done, done)
    tables = {name: np.reshape(values, (-1, DETECTION_WIDTH)) for name, values in rows.items()}
    detections = {name: table[table[:, 0].argsort()] for name, table in tables.items()}
    return Sightings(source.name, _every_time(times, source.rate), detections)


def _every_time(times: Mapping[int, float], rate: float) -> Floats:
    """A time for each index from 0. An unreadable picture gets one too, so that frames keep their numbers."""
    if not times:
        return np.empty(0)
    read = np.array(sorted(times))
    known, even = np.array([times[index] for index in read.tolist()]), np.arange(read[-1] + 1) / rate
    every: Floats = even + np.interp(np.arange(len(even)), read, known - even[read])
    every[read] = known
    return every


def _prepare(
    source: Source, thing: ColouredObject, camera_index: int, view: ViewSettings
) -> tuple[ColouredObject, Sample | None]:
    """The object with its colours learned, and the sample that shows where it is in this recording, if one does."""
    appearance = thing.appearance(camera_index)
    if appearance.colours:
        return thing, next((sample for sample in appearance.samples[:1] if _shows(source, appearance, sample)), None)
    for sample in appearance.samples:
        frame = filtered(frame_at(source, sample.frame), view)
        try:
            appearance = appearance.with_sample(frame, sample.box)
        except AptuiError as error:
            raise AptuiError(f"{thing.name} in {source.name}: {error}") from error
    return thing.with_appearance(camera_index, appearance), next(iter(appearance.samples), None)


def _shows(source: Source, appearance: Appearance, sample: Sample) -> bool:
    """Whether a sample's box holds the object in this recording, which may not be the one it was taken from."""
    if not appearance.colours or sample.frame >= (source.frame_count or 0):
        return False
    with closing(source.frames(sample.frame)) as frames:
        frame = next(frames, None)
    if frame is None:
        return False
    follower = Follower(appearance, appearance.colours, "velocity", frame)
    return bool(follower.at_box(frame, sample.box, surely=False))


def _backwards(source: Source, last: int) -> Iterator[Frame]:
    """Frames from `last` down to 0, decoded a stretch at a time."""
    length = max(1, int(_BACKWARD_BYTES / (1.5 * source.size[0] * source.size[1])))
    for end in range(last + 1, 0, -length):
        start = max(0, end - length)
        with closing(source.frames(start)) as frames:
            stretch = [frame for frame in islice(frames, end - start) if frame.index < end]
        while stretch:
            yield stretch.pop()
