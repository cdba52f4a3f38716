import math
import queue
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

from aptui.core.capture.replay import Replay
from aptui.core.capture.sources import open_source
from tests.core.capture.clips import number_of, write_clip

UNEVEN = np.cumsum([0] + [1 / 15] * 15 + [1 / 60] * 58)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    return write_clip(folder / "a.mp4", np.arange(60) / 30), write_clip(folder / "b.mp4", UNEVEN)


@contextmanager
def playing(clips, **options):
    """The replay, and a function that waits for a source's next frame."""
    replay = Replay([open_source(clip) for clip in clips], **options)
    shown = [queue.Queue(1) for _ in clips]

    def read(source, into):
        for frame in source.frames():
            into.put((frame, source.jumps))

    threads = [
        threading.Thread(target=read, args=pair, daemon=True) for pair in zip(replay.sources, shown, strict=True)
    ]
    for thread in threads:
        thread.start()
    yield replay, lambda number, timeout=10: shown[number].get(timeout=timeout)
    replay.close()
    for thread, into in zip(threads, shown, strict=True):
        while thread.is_alive():
            into.get() if into.full() else thread.join(0.01)


def test_seeking_while_paused_shows_the_exact_frame_and_the_others_nearest(clips):
    with playing(clips, paused=True) as (replay, shown):
        assert [number_of(shown(n)[0]) for n in (0, 1)] == [0, 0]
        for jumps, (asked, reached) in enumerate([(44, 44), (10, 10), (500, 59), (-3, 0)], 1):
            replay.seek(asked)
            (first, first_jumps), (second, second_jumps) = shown(0), shown(1)
            assert number_of(first) == first.index == replay.index == reached
            assert number_of(second) == np.abs(UNEVEN - reached / 30).argmin()
            assert first_jumps == second_jumps == jumps
        with pytest.raises(queue.Empty):
            shown(0, 0.1)


def test_steps_go_forwards_without_a_jump_and_backwards_with_one(clips):
    with playing(clips[:1], paused=True) as (replay, shown):
        shown(0)
        replay.step(2)
        assert [(frame.index, jumps) for frame, jumps in (shown(0), shown(0))] == [(1, 0), (2, 0)]
        replay.step(-1)
        frame, jumps = shown(0)
        assert (number_of(frame), jumps) == (1, 1)


def test_a_slow_reader_loses_nothing_and_holds_the_others_back(clips):
    with playing(clips, speed=math.inf) as (_, shown):
        assert shown(1)[0].index == 0
        first = []
        with pytest.raises(queue.Empty):
            while True:
                first.append(shown(0, 0.3)[0].index)
        assert first == list(range(len(first))) and len(first) < 12
        assert [shown(1)[0].index for _ in range(3)] == [1, 2, 3]


def test_it_waits_at_the_end_unless_it_loops(clips):
    with playing(clips[:1], speed=50) as (replay, shown):
        assert [shown(0)[0].index for _ in range(60)] == list(range(60))
        with pytest.raises(queue.Empty):
            shown(0, 0.1)
        replay.loop = True
        frame, jumps = shown(0)
        assert (frame.index, jumps) == (0, 1)


def test_frames_are_never_early(clips):
    start = time.monotonic()
    with playing(clips[:1], speed=4) as (_, shown):
        for _ in range(30):
            assert shown(0)[0].time <= 4 * (time.monotonic() - start)
