import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from aptui.core.capture.frame import YuvEncoding
from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import frame_at, open_source
from aptui.core.errors import AptuiError
from tests.core.capture.clips import SIZE, number_of, numbered_frame

KILLED = """
import os, signal, sys
from aptui.core.capture.recording import VideoRecorder
from tests.core.capture.clips import SIZE, numbered_frame
recorders = [VideoRecorder(path, SIZE, 30) for path in sys.argv[1:]]
for number in range(100):
    for recorder in recorders:
        recorder.write(numbered_frame(number, 500 + number / 30))
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize(("name", "size", "error"), [("a:%d.mp4", SIZE, 2e-5), ("a.mkv", (65, 49), 1e-3)])
def test_a_recording_keeps_times_and_colours(tmp_path, caplog, name, size, error):
    times = 1234.5 + np.cumsum(np.random.default_rng(0).uniform(0.01, 0.08, 70))
    encoding = YuvEncoding(0.2126, 0.0722, full_range=True)
    written = [replace(numbered_frame(n, time, size), encoding=encoding) for n, time in enumerate(times)]
    with VideoRecorder(tmp_path / name, size, 30) as recorder:
        for frame in written:
            recorder.write(frame)
    source = open_source(tmp_path / name)
    assert [frame.time for frame in source.frames()] == pytest.approx(times - times[0], abs=error)
    frame = frame_at(source, 50)
    assert (number_of(frame), frame.size, frame.encoding) == (50, size, encoding)
    assert np.abs(frame.to_bgr().astype(int) - written[50].to_bgr()).mean() < 3
    assert not caplog.records


def test_a_recording_survives_a_kill(tmp_path, pytestconfig, caplog):
    paths = [tmp_path / "a.mp4", tmp_path / "a.mkv"]
    assert subprocess.run([sys.executable, "-c", KILLED, *paths], cwd=pytestconfig.rootpath).returncode == -9
    for path in paths:
        source = open_source(path)
        frames = list(source.frames())
        assert len(frames) >= 90
        assert [(number_of(f), round(f.time * 30)) for f in frames] == [(n, n) for n in range(len(frames))]
        assert number_of(frame_at(source, 77)) == 77
        assert f"{path} was never finished, so it may end early" in caplog.text


def test_nothing_is_overwritten_or_left_empty(tmp_path):
    (tmp_path / "old.mp4").write_text("precious")
    for name, cause in {"old.mp4": "already exists", "no/a.mp4": "No such", "a.gif": "End the name"}.items():
        with pytest.raises(AptuiError, match=cause):
            VideoRecorder(tmp_path / name, SIZE, 30)
    VideoRecorder(tmp_path / "unused.mp4", SIZE, 30).close()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_explained(tmp_path):
    (tmp_path / "a.mp4").symlink_to("/dev/full")
    with pytest.raises(AptuiError, match="No space"), VideoRecorder(tmp_path / "a.mp4", SIZE, 30) as recorder:
        for number in range(30):
            recorder.write(numbered_frame(number, number / 30))
