"""Writing TRC, the marker format of OpenSim and of motion capture systems."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, written_whole
from aptui.core.formats.csv_writing import guarded
from aptui.core.motion import Track
from aptui.core.text import printable

log = logging.getLogger(__name__)

MOST_FRAMES = 10_000_000
"""A day at 100 Hz. TRC has a row for every frame, whether or not anything was seen in it."""


def write_trc(tracks: Sequence[Track], path: AnyPath) -> None:
    """Write one marker a track and one row a frame. A gap is left blank, and tracks in a plane get z = 0."""
    tracks = [track for track in tracks if len(track)]
    if not tracks:
        raise AptuiError(f"Cannot write {path}: there are no positions. Check that the objects were tracked.")
    if len(units := {track.unit for track in tracks}) > 1:
        raise AptuiError(f"Cannot write {path}: the tracks have different units. Write them to separate files.")
    if (unit := units.pop()) not in ("m", "cm", "mm"):
        log.warning("The unit in %s is %s. Programs such as OpenSim expect m or mm.", path, unit or "unknown")

    all_frames, all_times = (np.concatenate([getattr(t, name) for t in tracks]) for name in ("frames", "times"))
    known, first = np.unique(all_frames, return_index=True)
    if known[-1] - known[0] >= MOST_FRAMES:
        raise AptuiError(f"Cannot write {path}: it would have over {MOST_FRAMES:,} frames. Write CSV instead.")
    frames = np.arange(known[0], known[-1] + 1)
    times = np.interp(frames, known, all_times[first])
    rate = (len(frames) - 1) / (times[-1] - times[0]) if times[-1] > times[0] else 1.0
    if np.abs(times[all_frames - frames[0]] - all_times).max() * rate > 0.5:
        raise AptuiError(f"Cannot write {path}: the tracks do not share their frames. Write them to separate files.")

    values = np.full((len(frames), len(tracks), 3), np.nan)
    for marker, track in enumerate(tracks):
        values[track.frames - frames[0], marker] = np.pad(track.positions, ((0, 0), (0, 3 - track.positions.shape[1])))
    header = _header(
        Path(path).name, [track.object for track in tracks], unit, f"{rate:.6g}", frames[0] + 1, len(frames)
    )
    with written_whole(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        for frame, time, row in zip(frames.tolist(), times.tolist(), values.reshape(len(frames), -1), strict=True):
            file.write("\t".join(map(repr, [frame + 1, time, *row.tolist()])).replace("nan", "") + "\n")


def _header(name: str, markers: Sequence[str], unit: str, rate: str, first: int, count: int) -> str:
    settings = {
        "DataRate": rate, "CameraRate": rate, "NumFrames": count, "NumMarkers": len(markers),
        "Units": _cell(unit) or "unknown", "OrigDataRate": rate, "OrigDataStartFrame": first, "OrigNumFrames": count,
    }  # fmt: skip
    rows: list[Sequence[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", _cell(name)],
        [*settings],
        [*settings.values()],
        [
            "Frame#",
            "Time",
            *(cell for n, marker in enumerate(markers, 1) for cell in (_cell(marker) or f"M{n}", "", "")),
        ],
        ["", "", *(f"{axis}{n}" for n in range(1, len(markers) + 1) for axis in "XYZ")],
        [],
    ]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def _cell(text: str) -> str:
    """TRC has no quoting, so a leading quote is guarded too, and tabs and line ends become spaces."""
    return f"'{printable(text)}" if text.startswith('"') else guarded(printable(text))
