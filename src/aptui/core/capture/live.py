"""What every live source does: keep the newest frame, count the dropped ones, and reconnect."""

import logging
import math
import statistics
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from aptui.core.capture.frame import USUAL_RATE, Frame
from aptui.core.errors import AptuiError

log = logging.getLogger(__name__)

Connect = Callable[[], Generator[Frame, None, None]]
"""Opens the device and yields its frames, timed on `time.monotonic`. It raises AptuiError with the cause."""

PATIENCE = 10.0
"""Seconds to wait for a first frame. A network camera may send a key frame only every few seconds."""

CATCH_UP = 4
"""Frames by which a reader may fall behind and lose none, as when a library is loaded. Any more, and it skips them."""

_RETRY = 0.5
_INTERVALS_KEPT = 31


class LiveSource:
    """Reads a device on its own thread, so that a slow reader gets the newest frame and never a stale one.

    Indices count the frames handed out. `dropped` counts those that a reader was too slow for. While
    `connected` is false, `problem` says why, and `frames` waits for the device to come back.
    """

    live = True
    frame_count = None

    def __init__(self, name: str, connect: Connect, rate: float | None = None) -> None:
        self.name = name
        self.dropped, self.connected, self.problem = 0, False, ""
        self._nominal_rate = rate or USUAL_RATE
        self._intervals: deque[float] = deque(maxlen=_INTERVALS_KEPT)
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._recent: deque[Frame] = deque(maxlen=CATCH_UP + 1)
        self._received = self._handed_out = 0
        self._closed = threading.Event()
        self._bug: Exception | None = None
        self._thread = threading.Thread(target=self._read, args=[connect], name=f"source {name}", daemon=True)
        self._thread.start()
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._closed.is_set(), PATIENCE)
            first = self._newest
        if first is None:
            self.close()
            raise self._bug or AptuiError(self.problem or f"{name} sends no pictures. Check it, and try again.")
        self.size = first.size

    @property
    def rate(self) -> float:
        """As measured, once there are a few frames: webcams slow down in dim light."""
        with self._changed:
            return 1 / statistics.median(self._intervals) if len(self._intervals) > 4 else self._nominal_rate

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """The next frame, or the newest if that is stale, until the source is closed. `start` has no meaning here."""
        with self._changed:
            seen = self._received - self.connected
        while True:
            with self._changed:
                while self._received == seen and not self._closed.is_set():
                    self._changed.wait()
                if self._bug:
                    raise self._bug
                if self._closed.is_set() or self._newest is None:
                    return
                behind = self._received - seen - 1
                skipped = behind if behind > CATCH_UP else 0
                self.dropped += skipped
                frame, seen = replace(self._recent[skipped - behind - 1], index=self._handed_out), seen + skipped + 1
                self._handed_out += 1
            yield frame

    def close(self) -> None:
        """Waits briefly for the device to be released, so that it can be opened again at once."""
        self._stop()
        self._thread.join(1.0)

    def _stop(self) -> None:
        with self._changed:
            self._closed.set()
            self.connected = False
            self._changed.notify_all()

    def _read(self, connect: Connect) -> None:
        try:
            while not self._closed.is_set():
                problem = self._read_until_lost(connect)
                if self.connected:
                    log.warning("%s Trying to reconnect.", problem)
                self.problem, self.connected = problem, False
                if self._newest is None:
                    break
                self._closed.wait(_RETRY)
        except Exception as bug:  # raised again in the reader, who would otherwise wait for ever
            self._bug = bug
        self._stop()

    def _read_until_lost(self, connect: Connect) -> str:
        try:
            with closing(connect()) as frames:
                for frame in frames:
                    if self._closed.is_set():
                        break
                    self._publish(frame)
        except AptuiError as error:
            return str(error)
        return f"{self.name} stopped sending pictures."

    def _publish(self, frame: Frame) -> None:
        last = self._newest
        if last and frame.size != last.size:
            raise AptuiError(f"{self.name} came back at another size. Set it to {last.size[0]}x{last.size[1]} again.")
        if last and not self.connected:
            log.info("%s is connected again.", self.name)
        with self._changed:
            if last:
                frame = replace(frame, time=max(frame.time, last.time + 1e-4))
                self._intervals.append(frame.time - last.time)
            self._newest, self.connected, self.problem = frame, not self._closed.is_set(), ""
            self._recent.append(frame)
            self._received += 1
            self._changed.notify_all()


class SenderClock:
    """Puts a sender's timestamps on our clock, free of the jitter in their arrival.

    The frame that arrived soonest gives the offset between the clocks.
    """

    _DRIFT = 1e-3
    """How fast the offset may grow, in seconds a second: more than two crystals ever differ."""

    _LONGEST_DELAY = 1.0
    """Seconds. A frame later than this shows that the sender's clock was reset."""

    def __init__(self) -> None:
        self._offset, self._last_arrival = math.inf, 0.0

    def time_of(self, stamp: float, arrival: float) -> float:
        self._offset += self._DRIFT * (arrival - self._last_arrival)
        self._last_arrival = arrival
        if not 0 <= arrival - stamp - self._offset <= self._LONGEST_DELAY:
            self._offset = arrival - stamp
        return stamp + self._offset
