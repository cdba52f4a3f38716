"""Cameras plugged into this computer: through Video4Linux on Linux, and through OpenCV elsewhere."""

import errno
import logging
import re
import sys
import time
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import av
import cv2

from aptui.core.arrays import Image
from aptui.core.capture.decoding import FrameMaker, pictures, video_stream
from aptui.core.capture.frame import USUAL_RATE, Frame, Size
from aptui.core.capture.settings import SourceSettings
from aptui.core.errors import AptuiError

log = logging.getLogger(__name__)

DEVICES = Path("/dev")
DEVICE_NAMES = Path("/sys/class/video4linux")

USUAL_SIZE = (1280, 720)
"""Asked for when no size is given, since a camera otherwise keeps whatever the last program set."""

_REMEDIES = {
    errno.ENOENT: "it is not plugged in. See `aptui cameras` for those that are",
    errno.ENODEV: "it was unplugged. Plug it into the same port",
    errno.EACCES: "you may not use it. Join the video group (sudo usermod -aG video $USER), and log in again",
    errno.EBUSY: "another program is using it. Close that program",
    errno.ENOSPC: "its USB bus has no bandwidth left. Use a port on another bus, or a smaller size or rate",
}


class Mode(NamedTuple):
    """A pixel format such as "MJPG", a size, and the highest rate at that size."""

    format: str
    size: Size
    rate: float


@dataclass(frozen=True)
class CameraDevice:
    """`location` names the same camera after a reboot. `problem` says why it cannot be used, if so."""

    location: str
    title: str
    number: int
    modes: tuple[Mode, ...] = ()
    problem: str = ""


def list_cameras() -> list[CameraDevice]:
    """The cameras that are plugged in, without starting them. Outside Linux they have numbers only."""
    if sys.platform != "linux":
        from av.device import enumerate_input_devices

        devices = enumerate_input_devices("avfoundation" if sys.platform == "darwin" else "dshow")
        titles = [device.description for device in devices if "video" in device.media_types]
        return [CameraDevice(str(number), title, number) for number, title in enumerate(titles)]
    numbers = sorted(int(path.name[5:]) for path in DEVICES.glob("video*") if path.name[5:].isdecimal())
    cameras = [camera for camera in map(_described, numbers) if camera.modes or camera.problem]
    alike = Counter(camera.title for camera in cameras)
    # Cameras of one make often share a serial number, so only their ports tell them apart.
    return [_linked(c, ("by-id", "by-path") if alike[c.title] == 1 else ("by-path",)) for c in cameras]


def _described(number: int) -> CameraDevice:
    from aptui.core.capture import v4l2

    device, name = DEVICES / f"video{number}", DEVICE_NAMES / f"video{number}" / "name"
    camera = CameraDevice(
        str(device), name.read_text(errors="replace").strip() if name.exists() else device.name, number
    )
    try:
        return replace(camera, modes=tuple(Mode(*mode) for mode in v4l2.modes(device)))
    except OSError as error:
        return replace(camera, problem=_explained(device, error))


def _linked(camera: CameraDevice, folders: tuple[str, ...]) -> CameraDevice:
    links = (link for folder in folders for link in sorted((DEVICES / "v4l" / folder).glob("*")))
    device = Path(camera.location).resolve()
    return replace(camera, location=str(next((link for link in links if link.resolve() == device), camera.location)))


def stable_location(location: str) -> str:
    """For a camera's number or /dev/video path, the path that survives a reboot; anything else is unchanged."""
    number = re.fullmatch(r"(?:/dev/video)?(\d+)", location)
    if not number or sys.platform != "linux":
        return location
    known = (camera.location for camera in list_cameras() if camera.number == int(number[1]))
    return next(known, str(DEVICES / f"video{number[1]}"))


def camera_name(location: str) -> str:
    """A name that is as stable as the location, and can also be a file's."""
    name = re.sub(r"^usb-|-video-index0$", "", Path(location).name)
    return f"camera{name}" if name.isdecimal() else re.sub(r"[^\w.]+", "-", name)


def _explained(device: object, error: OSError | av.FFmpegError) -> str:
    remedy = _REMEDIES.get(error.errno or 0, f"{error.strerror}. See `aptui cameras` for what it offers")
    return f"Cannot use the camera {device}: {remedy}."


def camera_frames(settings: SourceSettings) -> Generator[Frame, None, None]:
    """Frames until the camera is lost. MJPG is asked for, since two uncompressed cameras overload a USB bus."""
    size, rate = settings.size or USUAL_SIZE, settings.rate or USUAL_RATE
    read = _video4linux_frames if sys.platform == "linux" else _opencv_frames
    with closing(read(settings, size, rate)) as frames:
        for number, frame in enumerate(frames):
            if number == 0 and settings.size and frame.size != size:
                log.warning("%s cannot do %dx%d, and gives %dx%d.", settings.location, *size, *frame.size)
            yield frame


def _video4linux_frames(settings: SourceSettings, size: Size, rate: float) -> Generator[Frame, None, None]:
    from aptui.core.capture import v4l2

    device = Path(settings.location)
    options = {"video_size": f"{size[0]}x{size[1]}", "framerate": f"{rate:g}"}
    try:
        if any(name == "MJPG" for name, _, _ in v4l2.modes(device)):
            options["input_format"] = "mjpeg"
        with av.open(str(device), "r", "v4l2", container_options=options) as container:
            # Some cameras forget their controls when streaming starts, so they are set afterwards.
            for setting in v4l2.set_controls(device, settings.exposure, settings.white_balance):
                log.warning("%s does not accept that %s, and keeps its own.", device, setting)
            # The pictures point into the driver's memory, so the generator must end before the container does.
            with closing(_copied_frames(container, device)) as frames:
                yield from frames
    except (OSError, av.FFmpegError) as error:
        raise AptuiError(_explained(device, error)) from None


def _copied_frames(container: av.container.InputContainer, device: Path) -> Generator[Frame, None, None]:
    make = None
    for picture in pictures(container, video_stream(container, device)):
        now, make = time.monotonic(), make or FrameMaker(picture)
        # Drivers stamp the moment of capture on the monotonic clock; a few use another.
        frame = make(picture, 0, picture.time if picture.time and 0 <= now - picture.time < 2 else now)
        yield replace(frame, y=frame.y.copy(), u=frame.u.copy(), v=frame.v.copy())


def _opencv_frames(settings: SourceSettings, size: Size, rate: float) -> Generator[Frame, None, None]:
    if settings.exposure or settings.white_balance:
        log.warning("Exposure and white balance can be set only on Linux. Use the camera's own program.")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(int(settings.location) if settings.location.isdecimal() else -1)
    try:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, rate)
        while (read := capture.read())[0]:
            yield Frame.from_bgr(cast(Image, read[1]), 0, time.monotonic())
    finally:
        capture.release()
    raise AptuiError(
        f"Camera {settings.location} sends no pictures. Check that it is plugged in, allowed and not in use."
    )
