"""Tracks drawn over the recordings that they came from, to see that they are right."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, written_whole
from aptui.core.geometry.traces import nearest
from aptui.core.progress import Progress, silent
from aptui.core.sequences import true_runs
from aptui.core.text import printable
from aptui.core.tracking.detection import DETECTION_WIDTH
from aptui.core.tracking.refinement.quality import pixels_of, positions_at
from aptui.core.tracking.refinement.refine import Refinement, frame_interval

STILL_SUFFIXES = (".png", ".jpg", ".jpeg")
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")

_TILE_HEIGHT = 720  # at most
_TILES_IN_A_ROW = 4
_TRAIL_SECONDS = 1.0
_SUBPIXEL_BITS = 4
_FAR_OUTSIDE = 1e5  # pixels; OpenCV draws with 32-bit coordinates
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_COLOURS = ((66, 228, 240), (233, 180, 86), (167, 121, 204), (115, 158, 0), (0, 159, 230), (0, 94, 213))
"""Blue, green and red. These stay apart for colour-blind viewers."""


@dataclass(frozen=True, eq=False)
class _Marks:
    """One object at each of a camera's frames, NaN where unknown: the track's pixel, and the detection's x, y, area."""

    name: str
    path: Floats
    detected: Floats


def check_overlay_path(path: AnyPath) -> None:
    if Path(path).suffix.lower() not in STILL_SUFFIXES + VIDEO_SUFFIXES:
        suffixes = ", ".join(STILL_SUFFIXES + VIDEO_SUFFIXES)
        raise AptuiError(f"Cannot write an overlay to {path}. End the name with one of {suffixes}.")


def write_overlay(sources: Sequence[Source], result: Refinement, path: AnyPath, progress: Progress = silent) -> None:
    """Write the cameras side by side: a video with a short trail, or a still with the whole track, by the suffix.

    A ring is what that camera detected, and a cross is the track. `result` must come from these whole recordings.
    """
    from aptui.core.capture.recording import VideoRecorder

    check_overlay_path(path)
    times = [q.clock.convert(seen.frame_times) for q, seen in zip(result.quality, result.sightings, strict=True)]
    marks = [_marks(result, index, own) for index, own in enumerate(times)]
    height = min(_TILE_HEIGHT, max(source.size[1] for source in sources)) // 2 * 2

    def picture(frames: Sequence[Frame], trail_seconds: float | None) -> Image:
        return _tiled([
            _draw(frame, source.name, marked, height, trail_seconds and round(trail_seconds * source.rate))
            for frame, source, marked in zip(frames, sources, marks, strict=True)
        ])  # fmt: skip

    with written_whole(path) as scratch, ExitStack() as stack:
        if scratch.suffix.lower() in STILL_SUFFIXES:
            longest = max(result.tracks, key=len)
            moment = longest.times[longest.seen][[longest.seen.sum() // 2]]
            frames = [
                frame_at(source, int(nearest(own, moment)[0])) for source, own in zip(sources, times, strict=True)
            ]
            scratch.write_bytes(cv2.imencode(scratch.suffix, picture(frames, None))[1].tobytes())
            return
        streams = [
            _picked(stack.enter_context(closing(source.frames())), nearest(own, times[0]).tolist())
            for source, own in zip(sources, times, strict=True)
        ]
        video = None
        for moment_frames in zip(*streams, strict=False):
            first = moment_frames[0]
            frame = Frame.from_bgr(picture(moment_frames, _TRAIL_SECONDS), first.index, first.time)
            video = video or stack.enter_context(VideoRecorder(scratch, frame.size, sources[0].rate, crf=23))
            video.write(frame)
            progress("Drawing the overlay", first.index + 1, len(times[0]))


def _picked(frames: Iterator[Frame], indices: Sequence[int]) -> Iterator[Frame]:
    """The frames with these indices, which rise and may repeat."""
    frame = next(frames)
    for index in indices:
        for _ in range(index - frame.index):
            frame = next(frames, frame)
        yield frame


def _marks(result: Refinement, index: int, times: Floats) -> list[_Marks]:
    camera, interval = (
        result.rig.cameras[index] if result.rig else None,
        frame_interval(result.sightings[0].frame_times),
    )
    marks = []
    for track in result.tracks:
        positions, detected = positions_at(track, times, interval), np.full((len(times), 3), np.nan)
        rows = result.sightings[index].detections.get(track.object, np.empty((0, DETECTION_WIDTH)))
        detected[rows[:, 0].astype(int)] = rows[:, 2:5]
        marks.append(_Marks(track.object, pixels_of(positions, camera), detected))
    return marks


def _draw(frame: Frame, title: str, marks: Sequence[_Marks], height: int, trail_frames: float | None) -> Image:
    scale = height / frame.size[1]
    image = frame.to_bgr((2 * max(1, round(frame.size[0] * scale / 2)), height))
    trail = slice(None) if trail_frames is None else slice(max(0, frame.index - int(trail_frames)), frame.index + 1)

    def fixed(pixels: Floats) -> NDArray[np.int32]:
        placed = np.clip((pixels + 0.5) * scale - 0.5, -_FAR_OUTSIDE, _FAR_OUTSIDE)
        return np.asarray(np.rint(placed * 2**_SUBPIXEL_BITS), np.int32)

    for number, mark in enumerate(marks):
        colour, path = _COLOURS[number % len(_COLOURS)], mark.path[trail]
        lines = [fixed(path[start:stop]) for start, stop in true_runs(np.isfinite(path[:, 0]))]
        here, detected = mark.path[frame.index], mark.detected[frame.index]
        if np.isfinite(here).all():
            lines += [fixed(here + np.array([-arm, arm]) * 6 / scale) for arm in np.eye(2)]
            _label(image, mark.name, here * scale + 14, colour)
        for ink, thickness in ((_BLACK, 3), (colour, 1)):
            cv2.polylines(image, lines, False, ink, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        if np.isfinite(detected).all():
            radius = round((np.sqrt(detected[2] / np.pi) * scale + 3) * 2**_SUBPIXEL_BITS)
            cv2.circle(image, fixed(detected[:2]).tolist(), radius, _WHITE, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    _label(image, f"{title}  frame {frame.index}", np.array([8, 20]), _WHITE)
    return image


def _label(image: Image, text: str, place: Floats, colour: tuple[int, int, int]) -> None:
    x, y = np.clip(place, -_FAR_OUTSIDE, _FAR_OUTSIDE).astype(int).tolist()
    for ink, shift in ((_BLACK, 1), (colour, 0)):
        cv2.putText(image, printable(text), (x + shift, y + shift), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)


def _tiled(tiles: Sequence[Image]) -> Image:
    across = 2 if len(tiles) == _TILES_IN_A_ROW and tiles[0].shape[1] > tiles[0].shape[0] else _TILES_IN_A_ROW
    rows = [np.hstack(tiles[start : start + across]) for start in range(0, len(tiles), across)]
    width = max(row.shape[1] for row in rows)
    return cast(Image, np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]))
