"""Tracks as files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import Column, motion_columns, write_blocks
from aptui.core.formats.reading.folders import read_path
from aptui.core.formats.reading.motions import FRAME, SEEN, Reading
from aptui.core.formats.trc import write_trc
from aptui.core.motion import Take, Track
from aptui.core.progress import Progress, silent

_MOST_FRAMES = 2**36


def read_tracks(
    path: AnyPath,
    *,
    point: str | None = None,
    fps: float | None = None,
    min_confidence: float | None = None,
    columns: str | None = None,
    progress: Progress = silent,
) -> list[Track]:
    """The tracks in any file or folder that `read_takes` reads, with the same options. None is empty."""
    takes = read_path(Path(path), Reading(point, fps, min_confidence, columns), progress, as_tracks=True)
    return as_tracks(takes)


def as_tracks(takes: Sequence[Take]) -> list[Track]:
    """Whole takes as tracks, without the empty ones. A track is named after its take if its object has no name."""
    takes = [take for take in takes if len(take)]
    start = min((take.times[0] for take in takes), default=0.0)
    tracks = []
    for take in takes:
        extras = dict(take.extras)
        frames, seen = extras.pop(FRAME, None), extras.pop(SEEN, np.ones(len(take))) > 0
        if frames is None or not (np.abs(frames) < _MOST_FRAMES).all():
            frames = _frames_from(take.times, start)
        numbers = np.rint(frames).astype(np.int64)
        name = take.object or take.id
        track = Track(name, numbers, take.times, take.positions, seen, take.origin, take.unit, extras)
        tracks.append(replace(track, named=bool(take.object)))
    return tracks


def _frames_from(times: Floats, start: float) -> Floats:
    """Frame numbers since `start` at the usual interval, which skip ahead over gaps."""
    interval = np.median(np.diff(times)) if len(times) > 1 else np.inf
    with np.errstate(all="ignore"):
        steps = np.nan_to_num(np.rint(np.diff(times, prepend=start) / interval)).clip(0, _MOST_FRAMES)
    steps[1:] = np.maximum(steps[1:], 1)
    return np.asarray(steps.cumsum())


def write_tracks(tracks: Sequence[Track], path: AnyPath) -> None:
    """Write tracks as TRC if the path ends with .trc, and otherwise as CSV, at full precision."""
    if repeated := [name for name, count in Counter(track.object for track in tracks).items() if count > 1]:
        raise AptuiError(f"Cannot write {path}: it would have several tracks of {repeated[0]!r}. Write takes instead.")
    if Path(path).suffix.lower() == ".trc":
        write_trc(tracks, path)
        return
    header, columns = motion_columns(path, tracks, ("object", "frame", "t"), ("status",))

    def block(track: Track) -> tuple[int, dict[str, Column]]:
        status = np.where(track.seen, "seen", "filled")
        return len(track), columns(track) | {"frame": track.frames, "status": status}

    write_blocks(path, header, map(block, tracks))
