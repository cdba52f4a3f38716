"""Network streams: RTSP, MJPEG over HTTP, and whatever else FFmpeg can receive."""

import re
import time
from collections.abc import Generator

import av

from aptui.core.capture.decoding import FrameMaker, pictures, video_stream
from aptui.core.capture.frame import Frame
from aptui.core.capture.live import SenderClock
from aptui.core.errors import AptuiError

_SILENCE = 5.0
"""Seconds without data after which a stream counts as lost."""

_QUICK_START = {"probesize": "32768", "analyzeduration": "100000", "fpsprobesize": "0"}
"""By default FFmpeg studies a stream for five seconds, and then delivers them late."""


def without_secrets(url: str) -> str:
    """A URL fit for messages: no user, password or query."""
    return re.sub(r"(?<=://).*@", "", url).partition("?")[0]


def stream_name(url: str) -> str:
    """A name that can also be a file's."""
    return re.sub(r"[^\w.]+", "-", without_secrets(url).partition("://")[2]).strip("-")


def stream_frames(url: str) -> Generator[Frame, None, None]:
    """Frames until the stream ends, timed by the sender's stamps where it has any, else by their arrival."""
    shown = without_secrets(url)
    options = _QUICK_START | ({"rtsp_flags": "prefer_tcp"} if url.lower().startswith("rtsp") else {})
    try:
        with av.open(url, "r", container_options=options, timeout=_SILENCE) as container:
            stream = video_stream(container, shown)
            if container.duration and container.duration_estimation_method != "bitrate":
                raise AptuiError(f"{shown} is a recording, not a live stream. Download it, and give the file.")
            # For bare pictures FFmpeg makes up stamps at 25 a second.
            stamped = not re.fullmatch(r"mpjpeg|mjpeg|h264|hevc|.*_pipe", container.format.name)
            clock, make = SenderClock(), None
            for picture in pictures(container, stream):
                now, make = time.monotonic(), make or FrameMaker(picture)
                yield make(
                    picture, 0, clock.time_of(picture.time, now) if stamped and picture.time is not None else now
                )
    except av.FFmpegError as error:
        cause = "it does not answer" if isinstance(error, av.error.ExitError) else error.strerror
        raise AptuiError(f"Cannot read {shown}: {cause}. Check the address, the password and the camera.") from None
