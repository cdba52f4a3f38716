"""A project at work: its pipeline and model, kept in step with its settings. The app and `watch` stand on it."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import count
from typing import Any, Literal, NamedTuple, Self

from aptui.core.capture.frame import Source
from aptui.core.capture.replay import Replay
from aptui.core.capture.sources import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Rig
from aptui.core.jobs import in_process
from aptui.core.learning.learner import learn
from aptui.core.learning.model import Model
from aptui.core.live.events import Event, TakeFinished
from aptui.core.live.keeper import Filing
from aptui.core.pipeline import Pipeline
from aptui.core.progress import Progress, silent
from aptui.core.project.folder import Project
from aptui.core.project.settings import changed

log = logging.getLogger(__name__)

Step = Literal["add sources", "connect", "calibrate", "choose object", "record", "learn", "evaluate"]
ENOUGH_TAKES = 3
_RECENT_TAKES = 200


class _Undo(NamedTuple):
    description: str
    take_edits: int  # how many edits of takes came before it
    action: Callable[[], object]
    awaits_model: bool = False  # a change of the learner's settings, which is undone with the learning that follows


class Session:
    """Use it as a context manager, which makes it the project's only `writer`. Any other saves no setting.

    Recordings are played in `real_time` under the control of `replay`, or else as fast as they go.
    `connect`, `set_rig`, `learn`, `undo` and a change of sources may take seconds, so an interface calls them on
    another thread. `listeners` are called on the pipeline's thread. `finished` holds the latest takes, stored or not.
    """

    def __init__(self, project: Project, *, writer: bool = True, real_time: bool = True) -> None:
        self.project, self._writer, self._real_time = project, writer, real_time
        self.pipeline: Pipeline | None = None
        self.replay: Replay | None = None
        self.model: Model | None = None
        self.tolerance = 1.0
        self.filing = Filing(label=project.settings.label)
        self.problem = ""
        """Why the sources are not running, or why the rig does not fit them."""
        self.listeners: list[Callable[[Event], None]] = []
        self.finished: deque[TakeFinished] = deque(maxlen=_RECENT_TAKES)
        self._undos: list[_Undo] = []
        self._lock = threading.RLock()
        self._exits = ExitStack()
        self._closed = False
        self._connected_to: tuple[SourceSettings, ...] = ()

    def __enter__(self) -> Self:
        self.project.takes.entries()  # a damaged store is refused here, by name
        if self._writer:
            self._exits.enter_context(self.project.writing())
        if self.project.model_path.exists():
            try:
                self.model = Model.load(self.project.model_path)
            except AptuiError as error:
                log.warning("%s", error)
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits, self._lock:
            self._closed = True
            self.disconnect()
            self.project.takes.close()

    @property
    def name(self) -> str:
        return self.project.folder.resolve().name

    @property
    def has_sources(self) -> bool:
        return bool(self.project.settings.sources)

    @property
    def up(self) -> Literal["z", "-y"]:
        """Which way is up in a plot. Until a world frame is set, positions are in the first camera's own."""
        rig = self.pipeline.rig if self.pipeline else None
        return "-y" if rig and not rig.world else "z"

    @property
    def audible(self) -> bool:
        """Whether someone may be standing at the table, waiting to hear that a take has started or stopped."""
        return self.filing.armed

    @property
    def trouble(self) -> str:
        """What is wrong now, if anything."""
        pipeline = self.pipeline
        if pipeline is None or self.problem:
            return self.problem
        lost = [f"{feed.source.name} is lost; reconnecting" for feed in pipeline.feeds if not feed.connected]
        return str(pipeline.failure or pipeline.alarm or next(iter(lost), ""))

    @property
    def advice(self) -> str:
        """What to tell the user in place of the next step, if anything."""
        return ""

    @property
    def next_step(self) -> Step:
        """What set-up needs next. Imported takes need no camera."""
        settings = self.project.settings
        enough = sum(entry.use == "train" for entry in self.project.takes.entries()) >= ENOUGH_TAKES
        if self.model or enough:
            return "evaluate" if self.model else "learn"
        if not self.pipeline:
            return "connect" if self.has_sources else "add sources"
        if not self.pipeline.rig and (len(self.pipeline.feeds) > 1 or self.problem):
            return "calibrate"
        return "record" if settings.objects else "choose object"

    def open_sources(self) -> list[Source]:
        sources = self.project.open_sources()
        if all(source.live for source in sources):
            return sources
        if any(source.live for source in sources):
            for source in sources:
                source.close()
            raise AptuiError("Cameras and recordings cannot run together. Remove one kind from the sources.")
        if not self._real_time:
            return sources
        self.replay = Replay(sources)
        return list(self.replay.sources)

    def connect(self) -> None:
        """Open the sources and start the pipeline, in place of any that runs. A failure is also kept in `problem`."""
        with self._lock:
            played = self.replay if self._connected_to == self.project.settings.sources else None
            self.disconnect()
            if self._closed:
                return
            try:
                sources = self.open_sources()
            except AptuiError as error:
                self.problem = str(error)
                raise
            self._connected_to = self.project.settings.sources
            if played and self.replay:
                self.replay.speed, self.replay.loop, self.replay.paused = played.speed, played.loop, played.paused
                self.replay.seek(played.index)
            self.pipeline = self._new_pipeline(sources, self._fitting_rig(sources))
            self._apply_video()
            self.pipeline.start()

    def _new_pipeline(self, sources: list[Source], rig: Rig | None) -> Pipeline:
        pipeline, settings = Pipeline(sources, rig, self.project.takes, self.hear), self.project.settings
        pipeline.filing = self.filing
        pipeline.configure(settings.objects, settings.views, settings.recorder)
        self._give_model(pipeline, self.model)
        return pipeline

    def disconnect(self) -> None:
        """Stop the pipeline, keeping the take in progress."""
        with self._lock:
            pipeline, self.pipeline, self.replay, self.problem = self.pipeline, None, None, ""
            if pipeline:
                pipeline.stop()

    def hear(self, event: Event) -> None:
        if isinstance(event, TakeFinished):
            self.finished.append(event)
        for listener in self.listeners:
            listener(event)

    def file(self, **changes: Any) -> None:
        """Change fields of `filing`: whether the next takes are stored, for what use and with what label."""
        self.filing = replace(self.filing, **changes)
        if self.pipeline:
            self.pipeline.filing = self.filing

    def update(self, description: str = "", **settings: Any) -> None:
        """Save fields of the project's settings and apply them. With a description, the change can be undone."""
        before = {name: getattr(self.project.settings, name) for name in settings}
        if self._writer:
            self.project.update(**settings)
        else:
            self.project.settings = changed(self.project.settings, **settings)
        self._remember(description, partial(self.update, **before), "learner" in settings)
        now = self.project.settings
        if "label" in settings:
            self.file(label=now.label)
        if before.get("sources", now.sources) != now.sources:
            (self.connect if self.has_sources else self.disconnect)()
        elif self.pipeline:
            self.pipeline.configure(now.objects, now.views, now.recorder)
            if before.get("keep_video", now.keep_video) != now.keep_video:
                self._apply_video()

    def set_rig(self, rig: Rig | None, description: str = "") -> None:
        before = self.project.rig if description else None
        self.project.set_rig(rig)
        self._remember(description, partial(self.set_rig, before))
        if self.pipeline:
            self.connect()

    def set_model(self, model: Model | None, description: str = "") -> None:
        """Save a model as the project's, and recognise with it from now on. One that could not be read is kept."""
        if self.model is None and self.project.model_path.exists():
            self._keep_unread_model()
        if model:
            model.save(self.project.model_path)
        else:
            self.project.model_path.unlink(missing_ok=True)
        self._remember(description, partial(self.set_model, self.model))
        with self._lock:
            if self.pipeline:  # first, so that a model that is shown is also at work
                self._give_model(self.pipeline, model)
            self.model = model

    def set_tolerance(self, tolerance: float) -> None:
        self.tolerance = tolerance
        if self.pipeline:
            self._give_model(self.pipeline, self.model)

    def learn(self, progress: Progress = silent) -> Model:
        """Learn from the takes marked for training, in a process that `progress` can cancel."""
        takes, settings = self.project.takes.takes("train"), self.project.settings.learner
        if not takes:
            raise AptuiError("No take is marked for training. Record or import some first.")
        ids = {take.id for take in takes}
        settings = settings.model_copy(update={"keep": tuple(name for name in settings.keep if name in ids)})
        model = in_process(partial(learn, takes, settings, previous=self.model), progress, "Learning")
        with self._lock:  # an undo must not come between the two
            self.set_model(model, "learning")
            self._join_with_its_cause()
        return model

    def undo(self) -> str | None:
        """Take back the latest change to the takes, settings, rig or model, and say what it was."""
        with self._lock:
            if not self._undos or self._undos[-1].take_edits < self.project.takes.last_edit:
                return self.project.takes.undo()
            last = self._undos.pop()
            last.action()
            return last.description

    def _remember(self, description: str, action: Callable[[], None], awaits_model: bool = False) -> None:
        if description:
            self._undos.append(_Undo(description, self.project.takes.last_edit, action, awaits_model))

    def _join_with_its_cause(self) -> None:
        *_, cause, learning = None, *self._undos
        if cause and learning and cause.awaits_model and cause.take_edits == learning.take_edits:
            self._undos[-2:] = [_Undo(cause.description, cause.take_edits, lambda: (learning.action(), cause.action()))]

    def _keep_unread_model(self) -> None:
        """It may be of a newer format, or hold the user's names, and undo could not bring it back."""
        path = self.project.model_path
        kept = next(name for number in count(1) if not (name := path.with_stem(f"unread-{number}")).exists())
        try:
            path.rename(kept)
        except OSError as error:
            raise AptuiError(f"Cannot replace {path}: {error.strerror}. Make its folder writable.") from error
        log.warning("The model that could not be read is kept as %s.", kept)

    def _give_model(self, pipeline: Pipeline, model: Model | None) -> None:
        if model:
            import_module("aptui.core.learning.kernels")  # slow to load, so not on the pipeline's thread
        pipeline.use_model(model, self.tolerance)

    def _fitting_rig(self, sources: list[Source]) -> Rig | None:
        """The pictures must still be shown with a wrong rig, so that the user can calibrate again."""
        try:
            return self.project.rig and match_rig(self.project.rig, sources)
        except AptuiError as error:
            self.problem = str(error)
            log.warning("%s", error)
            return None

    def _apply_video(self) -> None:
        """Each recording is a project of its own, with the rig and objects that it was made with."""
        pipeline, settings = self.pipeline, self.project.settings
        if pipeline is None:
            return
        if not settings.keep_video or pipeline.recorded:
            pipeline.save_video(None)
            return
        folder = self.project.new_recording_folder()
        files = zip(pipeline.save_video(folder), pipeline.feeds, strict=True)
        sources = [SourceSettings(location=path.name, name=feed.source.name) for path, feed in files]
        kept = {name: getattr(settings, name) for name in ("views", "objects", "recorder", "learner")}
        Project.create(folder, sources=sources, **kept).set_rig(pipeline.rig)
