"""There is no camera to test with, so a stand-in answers for the driver, and a video file for the sensor."""

import errno
import os
import struct
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from aptui.core.capture import devices
from aptui.core.capture.sources import SourceSettings, frame_at, open_source
from aptui.core.errors import AptuiError
from tests.core.capture.clips import SIZE, number_of, write_clip

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Video4Linux")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    from aptui.core.capture import v4l2

    state = SimpleNamespace(formats={}, controls={}, opened=[], failure=None)
    clip, real_open = write_clip(tmp_path / "sensor.avi", np.arange(9) / 30, "mjpeg", "yuvj422p", tick=30), av.open

    def plug(number, title, links=(), formats=(b"YUYV", b"MJPG")):
        device = tmp_path / f"video{number}"
        device.touch()
        state.formats[device.stat().st_ino] = formats
        (tmp_path / "sys" / device.name).mkdir(parents=True)
        (tmp_path / "sys" / device.name / "name").write_text(f"{title}\n")
        for link in links:
            (tmp_path / "v4l" / link).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "v4l" / link).symlink_to(device)

    def ioctl(descriptor, request, question):
        assert len(question) == request >> 16 & 0x3FFF  # a request states the size of its structure
        answer, (index, value) = bytearray(question), struct.unpack_from("Ii", question)
        formats = state.formats[os.fstat(descriptor).st_ino]
        if request == v4l2.S_CTRL and index != v4l2.WHITE_BALANCE_TEMPERATURE:
            state.controls[index] = value
        elif request == v4l2.ENUM_FMT and index < len(formats):
            answer[44:48] = formats[index]
        elif request == v4l2.ENUM_FRAMESIZES and index < 2:
            struct.pack_into("3I", answer, 8, 1, *[(640, 480), (1280, 720)][index])
        elif request == v4l2.ENUM_FRAMEINTERVALS and index < 2:
            struct.pack_into("3I", answer, 16, 1, 1, [5, 30 if question[4:8] == b"MJPG" else 10][index])
        else:
            raise OSError(errno.EINVAL, "Invalid argument")
        return bytes(answer)

    def open_sensor(path, mode, container_format, container_options):
        state.opened.append((Path(path).name, container_format, container_options))
        if state.failure:
            av.error.err_check(-state.failure)
        return real_open(clip)

    monkeypatch.setattr(devices, "DEVICES", tmp_path)
    monkeypatch.setattr(devices, "DEVICE_NAMES", tmp_path / "sys")
    monkeypatch.setattr(v4l2.fcntl, "ioctl", ioctl)
    monkeypatch.setattr(av, "open", open_sensor)
    state.plug, state.v4l2 = plug, v4l2
    return state


def test_cameras_are_listed_by_paths_that_survive_renumbering(machine, run):
    machine.plug(0, "Laptop", ["by-id/usb-Laptop-video-index0", "by-path/port1"])
    machine.plug(1, "Laptop", formats=())  # the same camera's metadata
    machine.plug(2, "Twin", ["by-path/port2"])
    machine.plug(10, "Twin", ["by-id/usb-Twin-video-index0", "by-path/port3"])
    cameras = devices.list_cameras()
    assert [Path(camera.location).name for camera in cameras] == ["usb-Laptop-video-index0", "port2", "port3"]
    assert devices.stable_location("10") == devices.stable_location("/dev/video10") == cameras[2].location
    assert "MJPG: 640x480@30 1280x720@30" in run("cameras").out
    assert run("cameras", "--json").json["cameras"][0]["modes"][0] == {"format": "YUYV", "size": [640, 480], "rate": 10}


def test_mjpg_and_the_settings_are_asked_for(machine, caplog):
    machine.plug(0, "Webcam", ["by-id/usb-Webcam_A1-video-index0"])
    settings = SourceSettings(location="0", size=(640, 480), rate=15, exposure=8, white_balance=4500)
    with closing(open_source(settings)) as source:
        assert (source.name, frame_at(source, 0).size) == ("Webcam_A1", SIZE)
    options = {"video_size": "640x480", "framerate": "15", "input_format": "mjpeg"}
    assert machine.opened[0] == ("usb-Webcam_A1-video-index0", "v4l2", options)
    v4l2 = machine.v4l2
    assert machine.controls == {
        v4l2.FOCUS_AUTO: 0,
        v4l2.EXPOSURE_AUTO: 1,
        v4l2.EXPOSURE_ABSOLUTE: 80,
        v4l2.AUTO_WHITE_BALANCE: 0,
    }
    assert "cannot do 640x480" in caplog.text and "does not accept that white balance" in caplog.text


def test_a_camera_without_mjpg_still_opens(machine):
    machine.plug(0, "Old", formats=(b"YUYV",))
    open_source("0").close()
    assert "input_format" not in machine.opened[0][2]


@pytest.mark.parametrize(
    ("failure", "cause"), [(errno.ENOSPC, "USB bus"), (errno.EBUSY, "another program"), (errno.EACCES, "video group")]
)
def test_failures_are_explained(machine, failure, cause):
    machine.plug(0, "Webcam")
    machine.failure = failure
    with pytest.raises(AptuiError, match=cause):
        open_source("0")
    with pytest.raises(AptuiError, match="video7: it is not plugged in"):
        open_source("7")


def test_other_systems_read_through_opencv(tmp_path, monkeypatch):
    clip, capture = write_clip(tmp_path / "sensor.mp4", np.arange(3) / 30), cv2.VideoCapture
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: capture(str(clip)))
    frames = devices.camera_frames(SourceSettings(location="0"))
    assert [number_of(next(frames)) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(AptuiError, match="sends no pictures"):
        next(frames)
