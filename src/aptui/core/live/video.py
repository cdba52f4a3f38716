"""Saving raw video while the pipeline runs, without holding up a camera."""

import logging
import queue
import threading
from collections.abc import Sequence
from pathlib import Path

from aptui.core.capture.frame import Frame, Source
from aptui.core.errors import AptuiError
from aptui.core.text import counted

log = logging.getLogger(__name__)

_BACKLOG = 60  # frames that may wait for the encoder


class VideoSaver:
    """One file and one encoding thread for each source. `start` is the time of the first source's first frame."""

    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        self.folder = folder
        self.paths = [folder / f"camera-{number}.mp4" for number in range(1, len(sources) + 1)]
        self.start: float | None = None
        self._skipped = 0
        self._queues = [queue.Queue[Frame | None](_BACKLOG) for _ in sources]
        self._threads = [
            threading.Thread(target=self._encode, args=arguments, name="video", daemon=True)
            for arguments in zip(self.paths, sources, self._queues, strict=True)
        ]
        for thread in self._threads:
            thread.start()

    def add(self, camera: int, frame: Frame) -> None:
        if camera == 0 and self.start is None:
            self.start = frame.time
        try:
            self._queues[camera].put_nowait(frame)
        except queue.Full:
            self._skipped += 1

    def close(self) -> None:
        for frames, thread in zip(self._queues, self._threads, strict=True):
            frames.put(None)
            thread.join()
        if self._skipped:
            log.warning("The video in %s lacks %s: encoding fell behind.", self.folder, counted(self._skipped, "frame"))

    @staticmethod
    def _encode(path: Path, source: Source, frames: "queue.Queue[Frame | None]") -> None:
        from aptui.core.capture.recording import VideoRecorder

        waiting = iter(frames.get, None)
        try:
            with VideoRecorder(path, source.size, source.rate) as video:
                for frame in waiting:
                    video.write(frame)
        except AptuiError as error:
            log.warning("%s The takes are still recorded.", error)
        finally:
            for _ in waiting:  # so that `close` is never left waiting
                pass
