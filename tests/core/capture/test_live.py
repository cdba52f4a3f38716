import socket
import threading
import time
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from aptui.core.capture.live import LiveSource, SenderClock
from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import open_source
from aptui.core.errors import AptuiError
from tests.core.capture.clips import SIZE, number_of, numbered_frame, numbered_image
from tests.core.capture.stream_server import network_camera, wait_until


@pytest.mark.parametrize("kind", ["mjpeg", "ts"])
def test_a_stream_is_timed_on_our_clock_and_replays_the_same(tmp_path, capfd, recwarn, kind):
    with network_camera() as camera, closing(open_source(f"{camera.url}/{kind}")) as source:
        frames = list(islice(source.frames(), 20))
        assert source.live and source.connected and source.size == SIZE
    assert [frame.index for frame in frames] == list(range(20))
    assert camera.began < frames[0].time and frames[-1].time < time.monotonic()
    with VideoRecorder(tmp_path / f"{source.name}.mp4", source.size, source.rate) as recorder:
        for frame in frames:
            recorder.write(frame)
    replayed = list(open_source(recorder.path).frames())
    assert list(map(number_of, replayed)) == list(map(number_of, frames))
    assert [f.time for f in replayed] == pytest.approx([f.time - frames[0].time for f in frames], abs=1e-4)
    assert capfd.readouterr() == ("", "") and not recwarn


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted():
    with network_camera() as camera, closing(open_source(f"{camera.url}/mjpeg")) as source:
        slow = source.frames()
        first = next(slow)
        passed = next(frame for frame in source.frames() if (number_of(frame) - number_of(first)) % 256 >= 10)
        before, second = source.dropped, next(slow)
        assert second.time >= passed.time
        assert source.dropped - before == (number_of(second) - number_of(first)) % 256 - 1


def test_a_lost_camera_reconnects_at_its_own_size(caplog):
    with network_camera() as camera, closing(open_source(f"{camera.url}/mjpeg")) as source:
        frames = source.frames()
        before = next(frames)
        camera.plugged = False
        wait_until(lambda: not source.connected)
        assert "Trying to reconnect" in caplog.text
        camera.picture, camera.plugged = lambda number: numbered_image(number, (80, 48)), True
        wait_until(lambda: "another size" in source.problem)
        camera.picture = numbered_image
        wait_until(lambda: source.connected)
        after = next(frames)
        assert (after.index, after.size, source.problem) == (1, SIZE, "") and after.time > before.time


def test_closing_ends_a_reader_that_waits_for_a_lost_camera():
    with network_camera() as camera:
        source = open_source(f"{camera.url}/mjpeg")
        reader = threading.Thread(target=lambda: list(source.frames()), daemon=True)
        reader.start()
        camera.plugged = False
        wait_until(lambda: not source.connected)
        source.close()
        wait_until(lambda: not reader.is_alive())


def test_a_failure_names_the_cause_and_not_the_password():
    with network_camera() as camera, pytest.raises(AptuiError, match="404") as error:
        open_source(camera.url.replace("://", "://admin:secret@") + "/wrong?key=secret")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_camera_that_is_off_is_explained(scheme, recwarn):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(AptuiError, match="refused"):
            open_source(f"{scheme}://127.0.0.1:{unanswered.getsockname()[1]}/video")
    assert not recwarn


def test_a_bug_in_the_reading_thread_reaches_the_reader():
    def connect():
        yield numbered_frame(0, 0.0)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        list(LiveSource("broken", connect).frames())


def test_a_senders_clock_removes_jitter_and_follows_drift_and_resets():
    sent = np.arange(3000) / 30
    arrivals = 900 + sent + np.random.default_rng(0).exponential(0.01, len(sent))
    stamps = np.where(sent < 50, sent + 7, sent - 50) * (1 - 2e-4)
    clock = SenderClock()
    errors = np.array(list(map(clock.time_of, stamps, arrivals))) - 900 - sent
    assert np.abs(errors[sent % 50 > 2]).max() < 0.003
