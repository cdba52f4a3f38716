"""The looks of several cameras as one stream. Closing the stream closes the sources."""

import heapq
import queue
import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, suppress

from aptui.core.live.feed import Feed, Look

_BACKLOG = 64  # frames whose detections may wait while a take is refined and stored
_PATIENCE = 0.2  # seconds without a frame, after which the reader is woken anyway
_LAST_FRAME = 2.0  # seconds that a capture thread is given to finish its frame


def looks_of(feeds: Sequence[Feed]) -> Generator[Look | None, None, None]:
    """Recordings in order of time; live sources as their threads deliver, with None now and then if they do not."""
    with ExitStack() as exits:
        if any(feed.source.live for feed in feeds):
            yield from _arriving(feeds)
        else:
            for feed in feeds:
                exits.callback(feed.source.close)
            streams = [exits.enter_context(closing(feed.looks())) for feed in feeds]
            yield from heapq.merge(*streams, key=lambda look: look.frame.time)


def _arriving(feeds: Sequence[Feed]) -> Generator[Look | None, None, None]:
    arrivals, unread = queue.Queue[Look | Exception | None](_BACKLOG), threading.Event()

    def deliver(item: Look | Exception | None) -> None:
        while not unread.is_set():
            with suppress(queue.Full):
                arrivals.put(item, timeout=_PATIENCE)
                return

    def capture(feed: Feed) -> None:
        try:
            for look in feed.looks():
                deliver(look)
            deliver(None)
        except Exception as error:
            deliver(error)

    threads = [threading.Thread(target=capture, args=[f], name=f"camera {f.source.name}", daemon=True) for f in feeds]
    for thread in threads:
        thread.start()
    running = len(feeds)
    try:
        while running:
            try:
                item = arrivals.get(timeout=_PATIENCE)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, Exception):
                raise item
            running -= item is None
            yield item
    finally:
        unread.set()
        for feed in feeds:
            feed.source.close()
        for thread in threads:  # one that is still in a decoder when Python exits would abort the process
            thread.join(_LAST_FRAME)
