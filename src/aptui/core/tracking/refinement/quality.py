"""How well each camera served a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.offsets import Clock
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.traces import Trace, nearest
from aptui.core.motion import Track
from aptui.core.sequences import true_runs


@dataclass(frozen=True)
class ObjectQuality:
    """One object in one camera.

    `seen` is the share of frames with a detection that was used, and `rejected` counts those that were not. A gap lies
    between two detections; `longest_gap` is in seconds. `reprojection_px` is the RMS distance from the detections
    to the track, or None without one.
    """

    seen: float
    rejected: int
    gaps: int
    longest_gap: float
    reprojection_px: float | None


@dataclass(frozen=True)
class CameraQuality:
    """One camera: its number of frames, its clock against the first camera's, and each object by name."""

    camera: str
    frames: int
    clock: Clock
    objects: Mapping[str, ObjectQuality]


def pixels_of(positions: Floats, camera: Camera | None) -> Floats:
    """Where a track's positions lie in a camera's picture. With no camera they are pixels already."""
    if camera is None:
        return positions
    return camera.project(np.pad(positions, ((0, 0), (0, 3 - positions.shape[1]))))


def positions_at(track: Track, times: Floats, interval: float) -> Floats:
    """A track at another camera's frame times; NaN where it has no rows."""
    unused = np.zeros(len(track))
    path = Trace(track.times, track.positions, track.positions, unused, unused, interval)
    return path.at(times)


def judge_object(
    frame_times: Floats, trace: Trace, detected: int, track: Track, camera: Camera | None
) -> ObjectQuality:
    """`trace` has the detections that were used out of `detected`; all times are on the first camera's clock."""
    if not len(trace):
        return ObjectQuality(0.0, detected, 0, 0.0, None)
    missed = np.ones(len(frame_times), dtype=bool)
    missed[nearest(frame_times, trace.times)] = False
    gaps = true_runs(missed)
    gaps = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(missed))]
    longest = float(np.max(frame_times[gaps[:, 1]] - frame_times[gaps[:, 0]], initial=0))
    sample = trace.thinned(2000)
    positions = positions_at(track, sample.times, trace.interval)
    known = np.isfinite(positions[:, 0])
    errors = pixels_of(positions[known], camera) - sample.pixels[known]
    error = float(np.sqrt((errors**2).sum(axis=1).mean())) if known.any() else None
    return ObjectQuality(float(1 - missed.mean()), max(0, detected - len(trace)), len(gaps), longest, error)


QUALITY_HEADER = ("camera", "object", "seen", "gaps", "longest gap", "rejected", "reprojection", "offset")


def quality_rows(quality: Sequence[CameraQuality]) -> list[tuple[str, ...]]:
    """The summary as text under `QUALITY_HEADER`, one row for each camera and object."""
    return [
        (
            camera.camera,
            name,
            f"{result.seen:.0%}",
            str(result.gaps),
            f"{result.longest_gap:.2f} s",
            str(result.rejected),
            "-" if result.reprojection_px is None else f"{result.reprojection_px:.2f} px",
            _describe(camera.clock) if index else "-",
        )
        for index, camera in enumerate(quality)
        for name, result in camera.objects.items()
    ]


def _describe(clock: Clock) -> str:
    if clock.error is None:
        return "unobservable"
    drift = f", drift {1e6 * clock.drift:+.0f} ppm" if clock.drift else ""
    return f"{1000 * clock.offset:+.1f} ms (error {1000 * clock.error:.1f}){drift}"
