"""A session's events one after another, for programs with no interface."""

import math
import queue
import threading
from collections.abc import Generator
from contextlib import suppress
from time import monotonic

from aptui.core.errors import AptuiError
from aptui.core.live.events import Event
from aptui.core.session import Session

_BACKLOG = 100_000  # events: an hour of samples, so that a slow reader never holds up a camera


def watch(
    session: Session, *, continuous: bool = False, seconds: float | None = None, stop: threading.Event | None = None
) -> Generator[Event, None, None]:
    """Connect, and yield events until the recordings end, `seconds` have passed or `stop` is set."""
    waiting = queue.Queue[Event](_BACKLOG)
    stop = stop or threading.Event()

    def hear(event: Event) -> None:
        while session.pipeline and waiting.full() and not stop.wait(0.05):
            pass
        if not waiting.full():
            waiting.put(event)

    session.listeners.append(hear)
    try:
        session.connect()
        pipeline, deadline = session.pipeline, monotonic() + (seconds or math.inf)
        if pipeline is None or session.problem:
            raise AptuiError(session.problem)
        while pipeline.running and not stop.is_set() and monotonic() < deadline:
            if session.replay and session.replay.ended:
                session.replay.close()
            with suppress(queue.Empty):
                yield waiting.get(timeout=0.1)
    finally:
        session.disconnect()
        session.listeners.remove(hear)
    while not waiting.empty():
        yield waiting.get()
    if pipeline.failure:
        raise pipeline.failure
