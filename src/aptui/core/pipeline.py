"""Runs the stages, from sources to verdicts, alike for cameras, replay and simulation."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from aptui.core.capture.frame import Source
from aptui.core.errors import AptuiError
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Rig
from aptui.core.live.arrivals import looks_of
from aptui.core.live.events import Event, ObjectState, TakeStarted, Trouble
from aptui.core.live.feed import Feed, Look
from aptui.core.live.keeper import Filing, Keeper
from aptui.core.live.scene import LiveScene, warming_up
from aptui.core.live.video import VideoSaver
from aptui.core.live.watcher import Watcher
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent
from aptui.core.project.take_store import INTERRUPTED, TakeStore
from aptui.core.recording.cuts import Cut
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.settings import RecorderSettings
from aptui.core.text import counted
from aptui.core.tracking.refinement.quality import CameraQuality
from aptui.core.vision.objects import ColouredObject, ViewSettings

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

_SAVE_INTERVAL = 0.4  # seconds of a take in progress that a kill may cost


class Pipeline:
    """Call `run`, or `start` to run it on a thread. Every other method is safe from any thread, and returns at once.

    Live sources are each read on a thread of their own; recordings are read in order of time, as fast as they go.
    `listener` is called on the pipeline's thread, and must be quick. Without a rig, the first source gives pixels.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        rig: Rig | None = None,
        store: TakeStore | None = None,
        listener: Callable[[Event], None] = lambda event: None,
    ) -> None:
        self.rig = match_rig(rig, sources) if rig else None
        cameras = self.rig.cameras if self.rig else [None] * len(sources)
        self.feeds = [Feed(source, index, cameras[index]) for index, source in enumerate(sources)]
        self.failure: Exception | None = None
        self._emit = listener
        self._keeper = Keeper(store, listener)
        self._watchers: Mapping[str, Watcher] = {}
        self._settings = RecorderSettings()
        self._video: VideoSaver | None = None
        self._orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._warming: threading.Thread | None = None
        self.recorded = all(source.frame_count or not source.live for source in sources)
        self._origin = sources[0].name if self.recorded else datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        self._scene = self._new_scene()
        self._jumps, self._saved_at, self._alarm, self._connected = 0, 0.0, "", True

    @property
    def objects(self) -> dict[str, ObjectState]:
        return {name: watcher.state for name, watcher in self._watchers.items()}

    @property
    def unit(self) -> str:
        return self._scene.unit

    @property
    def epoch(self) -> float:
        """The time, on the sources' clock, from which events count theirs."""
        return self._scene.epoch

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def quality(self) -> Sequence[CameraQuality]:
        """How each camera did in the latest take."""
        return self._scene.quality

    @property
    def offsets(self) -> Sequence[float]:
        """The seconds now added to each camera's times to get the first camera's."""
        return self._scene.locator.offsets

    @property
    def alarm(self) -> str:
        """Why positions cannot be trusted now, such as a bumped camera; empty if they can."""
        return self._alarm

    @property
    def filing(self) -> Filing:
        return self._keeper.filing

    @filing.setter
    def filing(self, filing: Filing) -> None:
        self._keeper.filing = filing

    def configure(
        self,
        objects: Sequence[ColouredObject],
        views: Sequence[ViewSettings] = (),
        recorder: RecorderSettings | None = None,
    ) -> None:
        """Say what to track and how to cut it. An object is followed in the cameras for which it has a sample."""
        for feed in self.feeds:
            known = [
                thing
                for thing in objects
                if any(look.colours or look.samples for look in thing.appearances[feed.camera : feed.camera + 1])
            ]
            feed.look_for(known, views[feed.camera] if feed.camera < len(views) else ViewSettings())
        self._orders.put(lambda: self._watch([thing.name for thing in objects], recorder or RecorderSettings()))

    def use_model(self, model: "Model | None", tolerance: float = 1.0) -> None:
        def order() -> None:
            self._keeper.model, self._keeper.tolerance = model, tolerance
            for watcher in self._watchers.values():
                self._equip(watcher)

        self._orders.put(order)

    def force(self, name: str) -> None:
        """Start a take of an object whatever the triggers say, or end the one in progress."""
        self._order_watchers(
            lambda watcher: watcher.conclude(watcher.recorder.force()) if watcher.name == name else None
        )

    def discard(self) -> None:
        """Drop the takes in progress."""

        def order(watcher: Watcher) -> None:
            watcher.recorder.discard()
            watcher.conclude([])

        self._order_watchers(order)

    def save_video(self, folder: Path | None) -> list[Path]:
        """Save raw video in a folder from now on, or stop. Returns the files, in the order of the sources."""
        video = VideoSaver(folder, [feed.source for feed in self.feeds]) if folder else None
        self._orders.put(lambda: self._switch_video(video))
        return video.paths if video else []

    def start(self) -> None:
        """Run on a thread. If that fails, `failure` holds the error and the listener is told."""

        def guarded() -> None:
            try:
                self.run()
            except Exception as error:
                self.failure = error
                self._emit(Trouble(str(error) if isinstance(error, AptuiError) else f"Tracking failed: {error!r}"))

        self._thread = threading.Thread(target=guarded, name="pipeline", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End the run, keeping the take in progress. After `start`, wait until it has ended."""
        self._stopping.set()
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join()

    def run(self, progress: Progress = silent) -> None:
        """Work until the sources end or `stop` is called, then close them."""
        interrupted = True
        try:
            with closing(looks_of(self.feeds)) as looks:
                for look in looks:
                    self._obey()
                    if look:
                        self._see(look)
                        if look.camera == 0 and not look.frame.index % 64:
                            progress("Tracking", look.frame.index, self.feeds[0].source.frame_count)
                    self._look_after()
                    if self._stopping.is_set():
                        break
                else:
                    interrupted = False
        finally:
            try:
                self._obey()
                self._end_takes(interrupted)
            finally:
                self._switch_video(None)
                if self._warming:  # it cannot import once Python has begun to exit
                    self._warming.join()
        if unsaved := self._keeper.unsaved:
            raise AptuiError(f"{counted(unsaved, 'take')} could not be saved. {self._keeper.refusal}")

    def _obey(self) -> None:
        while not self._orders.empty():
            self._orders.get()()

    def _see(self, look: Look) -> None:
        if look.jumps > self._jumps:
            self._end_takes(interrupted=True)
            self._jumps, self._scene = look.jumps, self._new_scene()
            self._keeper.forget_past()
            names, self._watchers = list(self._watchers), {}
            self._watch(names, self._settings)
        if look.jumps < self._jumps:
            return
        if self._video:
            self._video.add(look.camera, look.frame)
        for time in self._scene.add(look):
            positions = {name: self._scene.position(name, time) for name in self._watchers}
            for name, watcher in self._watchers.items():
                watcher.add(time, positions[name], self._scene.extras(name, positions))

    def _look_after(self) -> None:
        """The chores that are due a few times a second, whether or not frames come."""
        if monotonic() - self._saved_at < _SAVE_INTERVAL:
            return
        self._saved_at = monotonic()
        connected = sum(feed.connected for feed in self.feeds) >= min(2, len(self.feeds)) and self.feeds[0].connected
        if self._connected and not connected:
            self._end_takes(interrupted=True)
        self._connected = connected
        alarm = self._scene.alarm
        if alarm and not self._alarm:
            self._emit(Trouble(alarm))
        self._alarm = alarm
        self._save_progress()

    def _announce(self, event: Event) -> None:
        if isinstance(event, TakeStarted):  # whoever hears of a take can count on finding it after a kill
            self._save_progress()
        self._emit(event)

    def _save_progress(self) -> None:
        for name, watcher in self._watchers.items():
            since = watcher.recorder.recording_since
            so_far = None if since is None else self._stamped(replace(watcher.recorder.recent(since), object=name))
            self._keeper.keep_progress(name, so_far)

    def _end_takes(self, interrupted: bool) -> None:
        for watcher in self._watchers.values():
            watcher.conclude(watcher.recorder.finish(INTERRUPTED if interrupted else ""))
        self._save_progress()

    def _finish_take(self, name: str, cut: Cut) -> bool:
        take = self._scene.refined(name, cut)
        if take is not None:
            self._keeper.finish(self._stamped(take), cut._replace(aside=cut.aside or self._scene.fault or ""))
        return take is not None

    def _stamped(self, take: Take) -> Take:
        """A take with its origin and unit, in seconds since the first frame of its video or of the run."""
        origin, shift = self._origin, 0.0
        if self._video and self._video.start is not None:
            origin, shift = self._video.folder.name, self._scene.epoch - self._video.start
        return replace(take, times=take.times + shift, origin=origin, unit=self._scene.unit)

    def _watch(self, names: Sequence[str], settings: RecorderSettings) -> None:
        """If neither the objects nor the settings have changed, the takes in progress go on."""
        if settings == self._settings and list(names) == list(self._watchers):
            return
        self._end_takes(interrupted=True)
        if names and not self.recorded:
            self._warming = warming_up()
        watchers = {
            name: Watcher(name, LiveRecorder(settings, self._scene.smallest_move), self._finish_take, self._announce)
            for name in names
        }
        for watcher in watchers.values():
            self._equip(watcher)
        self._watchers, self._settings = watchers, settings

    def _equip(self, watcher: Watcher) -> None:
        watcher.recognise_with(
            self._keeper.model if self._keeper.judges(watcher.name) else None, self._keeper.tolerance
        )

    def _order_watchers(self, order: Callable[[Watcher], None]) -> None:
        def for_each() -> None:
            for watcher in self._watchers.values():
                order(watcher)

        self._orders.put(for_each)

    def _switch_video(self, video: VideoSaver | None) -> None:
        old, self._video = self._video, video
        if old:
            old.close()

    def _new_scene(self) -> LiveScene:
        return LiveScene([feed.source.name for feed in self.feeds], self.rig, 0.0 if self.recorded else None)
