"""A session's events one after another, for programs with no interface."""

import logging
import math
import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from time import monotonic, sleep

import numpy as np

from aptui.core.capture.sources import opened_sources
from aptui.core.errors import AptuiError, Cancelled
from aptui.core.learning.model import Model
from aptui.core.learning.timeline.stream import TimelineStream
from aptui.core.live.events import EpisodeSettled, Event, Sampled, Trouble
from aptui.core.live.keeper import is_about
from aptui.core.pipeline import Pipeline
from aptui.core.session import Session
from aptui.core.setup.finding import propose_objects
from aptui.core.tracking.discovery.objects import discover_in_recordings
from aptui.core.tracking.offline import rig_for

log = logging.getLogger(__name__)

_BACKLOG = 10_000  # events: five minutes of samples. Past it, a recording waits, and a camera's samples are dropped


def watch(
    session: Session, *, continuous: bool = False, seconds: float | None = None, stop: threading.Event | None = None
) -> Generator[Event, None, None]:
    """Connect, and yield events until the recordings end, `seconds` have passed or `stop` is set.

    Samples come only during takes. With `continuous`, the model's timeline comes in place of takes and samples.
    If the project has no objects, the coloured things that move are found first.
    """
    model = session.model
    if continuous and model is None:
        raise AptuiError("A timeline needs a model. Learn one first, or give it with --model.")
    seconds = math.inf if seconds is None else seconds
    with closing(_events(session, seconds, stop or threading.Event(), continuous)) as events:
        yield from _episodes(events, model, session.tolerance) if continuous and model else events


def _events(session: Session, seconds: float, stop: threading.Event, all_samples: bool) -> Generator[Event, None, None]:
    waiting = queue.SimpleQueue[Event]()

    def hear(event: Event) -> None:
        if isinstance(event, Sampled):
            if not (all_samples or (event.in_take and event.position is not None)):
                return
            while waiting.qsize() >= _BACKLOG:
                if not (pipeline := session.pipeline) or not pipeline.recorded:
                    return
                sleep(0.1)
        waiting.put(event)

    session.listeners.append(hear)
    try:
        _connect(session, stop)
        pipeline, deadline = session.pipeline, monotonic() + seconds
        while pipeline and pipeline.running and not stop.is_set() and monotonic() < deadline:
            if session.replay and session.replay.ended:
                session.replay.close()
            with suppress(queue.Empty):
                yield waiting.get(timeout=0.1)
    finally:
        session.disconnect()
        session.listeners.remove(hear)
    while not waiting.empty():
        yield waiting.get()
    if pipeline and pipeline.failure:
        raise pipeline.failure


def _connect(session: Session, stop: threading.Event) -> None:
    def unless_stopped(stage: str, done: float, total: float | None) -> None:
        if stop.is_set():
            raise Cancelled

    project = session.project
    rig = project.rig  # a damaged one is refused here, before any camera is opened
    if not project.settings.objects and not any(source.live for source in project.sources):
        with opened_sources(project.sources) as sources:
            session.update(objects=discover_in_recordings(sources, rig_for(rig, sources), unless_stopped))
    session.connect()
    if session.problem:
        raise AptuiError(session.problem)
    if session.pipeline and len(session.pipeline.feeds) > 1 and not session.pipeline.rig:
        raise AptuiError(f"The cameras of {project.folder} are not calibrated. Run 'aptui calibrate' on it first.")
    if session.model and session.pipeline and not session.filing.armed:  # takes are worth recording without verdicts
        _refuse_misfit(session.model, session.pipeline)
    if not project.settings.objects:
        log.info("Move the object about, so that it can be found.")
        things = [proposal.thing for proposal in propose_objects(session, unless_stopped)]
        log.info("Following %s.", " and ".join(thing.name for thing in things))
        session.update(objects=things)


def _refuse_misfit(model: Model, pipeline: Pipeline) -> None:
    """A reader would wait in vain for the verdicts and alarms of a model that cannot judge these cameras."""
    dimensions, unit = 3 if len(pipeline.feeds) > 1 else 2, pipeline.rig.unit if pipeline.rig else "px"
    if dimensions != model.dimensions:
        cause = f"is {model.dimensions}D, but the cameras give {dimensions}D positions"
    elif unit and model.unit and unit != model.unit:
        cause = f"is in {model.unit}, but the cameras measure in {unit}"
    else:
        return
    raise AptuiError(f"The model {cause}. Use a model that was learned from the same cameras.")


def _episodes(events: Iterator[Event], model: Model, tolerance: float) -> Iterator[Event]:
    streams: dict[str, TimelineStream] = {}
    unseen = np.full(model.dimensions, np.nan)
    for event in events:
        if isinstance(event, Trouble):
            yield event
        elif isinstance(event, Sampled) and is_about(model, event.object):
            stream = streams.get(event.object) or streams.setdefault(event.object, TimelineStream(model, tolerance))
            settled = stream.update(event.time, unseen if event.position is None else event.position, event.extras)
            yield from (EpisodeSettled(event.object, episode) for episode in settled)
    for name, stream in streams.items():
        yield from (EpisodeSettled(name, episode) for episode in stream.finish())
