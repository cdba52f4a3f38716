"""Playing recordings together in real time, with a player's controls."""

import math
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain

from aptui.core.capture.frame import Frame, Source

_MOST_LAG = 0.1
"""Seconds of recording. When a reader falls further behind, the clock and the other sources wait for it."""


class Replay:
    """One clock for several recordings. Read each of `sources` on a thread of its own; control it from any.

    Frames keep their own indices and times, and none is dropped. At the end it starts again if `loop` is set;
    otherwise `ended` turns true and it waits for a seek, until the sources are closed.
    """

    def __init__(self, sources: Sequence[Source], speed: float = 1.0, loop: bool = False, paused: bool = False) -> None:
        self.sources = tuple(PlayedSource(self, source) for source in sources)
        self.index = 0
        """The frame of the first source that was last shown or sought."""
        self._changed = threading.Condition()
        self._speed, self._loop, self._paused = speed, loop, paused
        self._time, self._since = 0.0, time.monotonic()
        self._jumps, self._steps = 0, 0
        self._landing: float | None = None  # the time of the frame sought, once the first source has found it
        self._reached: dict[PlayedSource, float] = {}

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        with self._changed:
            self._set_clock(self._clock())
            self._paused, self._steps = paused, 0

    @property
    def speed(self) -> float:
        """Seconds of recording for each real second; `math.inf` plays as fast as the frames are read."""
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        with self._changed:
            self._set_clock(self._clock())
            self._speed = speed

    @property
    def loop(self) -> bool:
        return self._loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        with self._changed:
            self._loop = loop
            self._changed.notify_all()

    @property
    def ended(self) -> bool:
        with self._changed:
            return min(self._reached.values(), default=0) == math.inf

    def seek(self, index: int) -> None:
        """Show this frame of the first source (or its last), and the others' nearest in time, even when paused."""
        with self._changed:
            self.index, self._landing, self._steps = max(0, index), None, 0
            self._jumps += 1
            self._reached = dict.fromkeys(self._reached, -math.inf)
            self._changed.notify_all()

    def step(self, frames: int = 1) -> None:
        """Pause, and move by frames of the first source. Forwards it plays them; backwards it seeks."""
        with self._changed:
            self._paused = True
            if frames < 0:
                self.seek(self.index + frames)
            else:
                self._steps += frames
                self._changed.notify_all()

    def close(self) -> None:
        for source in self.sources:
            source.close()

    def _clock(self) -> float:
        if self._paused or self._speed == math.inf:
            return self._time
        return self._time + (time.monotonic() - self._since) * self._speed

    def _set_clock(self, value: float) -> None:
        self._time, self._since = value, time.monotonic()
        self._changed.notify_all()

    def _play(self, source: "PlayedSource") -> Generator[Frame, None, None]:
        with self._changed:
            self._reached[source] = -math.inf
        try:
            while not source.closed:
                with self._changed:
                    source.jumps, index = self._jumps, self.index
                with closing(self._from_landing(source, index)) as frames:
                    for number, frame in enumerate(frames):
                        if not self._await_turn(source, frame, at_once=number == 0):
                            break
                        yield frame
                    else:
                        self._await_jump(source)
        finally:
            with self._changed:
                del self._reached[source]
                self._changed.notify_all()

    def _is_stale(self, source: "PlayedSource") -> bool:
        return source.closed or source.jumps != self._jumps

    def _from_landing(self, source: "PlayedSource", index: int) -> Generator[Frame, None, None]:
        if source is self.sources[0]:
            yield from _from_index(source.recording, index)
            return
        with self._changed:
            self._changed.wait_for(lambda: self._landing is not None or self._is_stale(source))
            landing = self._landing
        if landing is not None:
            yield from _from_time(source.recording, landing)

    def _await_turn(self, source: "PlayedSource", frame: Frame, at_once: bool) -> bool:
        """Wait until the frame is due. False if a seek or a close came first."""
        leads = source is self.sources[0]
        with self._changed:
            while not self._is_stale(source):
                if self._reached[source] != frame.time:
                    self._reached[source] = frame.time
                    self._changed.notify_all()
                if leads and (at_once or self._steps):
                    self._steps -= not at_once
                    self._landing = frame.time if at_once else self._landing
                    self._set_clock(frame.time)
                elif not at_once and (wait := self._wait_before(source, frame)) != 0:
                    self._changed.wait(wait)
                    continue
                if leads:
                    self.index = frame.index
                return True
        return False

    def _wait_before(self, source: "PlayedSource", frame: Frame) -> float | None:
        """Real seconds until the frame is due, or None if something must change first."""
        early = frame.time - self._clock()
        if self._paused:
            return 0 if source is not self.sources[0] and early < 0.5 / source.rate else None
        if frame.time > min(self._reached.values()) + _MOST_LAG:
            return None
        if early < -_MOST_LAG or self._speed == math.inf:
            self._set_clock(frame.time)
        return max(0, early / self._speed)

    def _await_jump(self, source: "PlayedSource") -> None:
        with self._changed:
            while not self._is_stale(source):
                if self._reached[source] != math.inf:
                    self._reached[source] = math.inf
                    self._changed.notify_all()
                if self._loop and self.ended and not self._paused:
                    self.seek(0)
                else:
                    self._changed.wait()


class PlayedSource:
    """A recording as `Replay` plays it. `recording` is the source itself, for reading at will.

    `jumps` counts the seeks and loops before the frame last yielded. When it changes, the reader should
    forget where things were.
    """

    live = True

    def __init__(self, replay: Replay, recording: Source) -> None:
        self._replay, self.recording = replay, recording
        self.name, self.size, self.rate = recording.name, recording.size, recording.rate
        self.jumps, self.dropped, self.connected, self.closed = 0, 0, True, False

    @property
    def frame_count(self) -> int | None:
        return self.recording.frame_count

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """Frames as they fall due, from wherever the replay is."""
        return self._replay._play(self)

    def close(self) -> None:
        with self._replay._changed:
            self.closed = True
            self._replay._changed.notify_all()
        self.recording.close()


def _from_index(source: Source, index: int) -> Generator[Frame, None, None]:
    """Frames from `index`, or the last frame alone if there are fewer."""
    while True:
        with closing(source.frames(index)) as frames:
            first = next(frames, None)
            if first is not None:
                yield from chain([first], frames)
            if first is not None or index == 0:
                return
        index = min(index, source.frame_count or index) - 1


def _from_time(source: Source, moment: float) -> Generator[Frame, None, None]:
    """Frames from the one nearest to `moment`. The rate gives only a guess at its index."""
    index, back = max(0, int(moment * source.rate) - 1), 8
    while True:
        with closing(_from_index(source, index)) as frames:
            nearest = next(frames, None)
            if nearest is None:
                return
            if nearest.time <= moment or index == 0:
                for frame in frames:
                    if frame.time - moment > moment - nearest.time:
                        yield from chain([nearest, frame], frames)
                        return
                    nearest = frame
                yield nearest
                return
        index, back = max(0, nearest.index - back), 2 * back
