"""From what each camera saw to tracks: a pure function, for one take or a whole recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import USUAL_RATE
from aptui.core.errors import AptuiError
from aptui.core.geometry.consistency.detections import without_contradictions, without_spikes
from aptui.core.geometry.consistency.rig import check_rig
from aptui.core.geometry.consistency.swaps import repair_swaps
from aptui.core.geometry.offsets import Clock, estimate_clocks, on_one_clock
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.geometry.traces import Trace
from aptui.core.geometry.triangulation import Triangulation, on_ground
from aptui.core.motion import Track
from aptui.core.text import counted
from aptui.core.tracking.detection import DETECTION_WIDTH, Sightings
from aptui.core.tracking.refinement.path import build_track
from aptui.core.tracking.refinement.quality import CameraQuality, judge_object

_LEAST_SIGMA = 0.01  # pixels


@dataclass(frozen=True, eq=False)
class Refinement:
    """One track for each object, empty if it was never located, and one `CameraQuality` for each camera.

    `fault` says why the tracks cannot be trusted, if the cameras are swapped or one has moved. `warnings` are lesser
    doubts. `sightings` and `rig` are what the tracks were made from.
    """

    tracks: list[Track]
    quality: list[CameraQuality]
    sightings: Sequence[Sightings]
    rig: Rig | None
    fault: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def offsets(self) -> tuple[float, ...]:
        """Seconds to add to each camera's times to get the first camera's; 0 where the motion did not show it."""
        return tuple(camera.clock.offset for camera in self.quality)


def refine(
    sightings: Sequence[Sightings],
    rig: Rig | None,
    offsets: Sequence[float] | None = None,
    triangulation: Triangulation = "reprojection",
) -> Refinement:
    """Align the cameras' clocks, drop what they disagree on, triangulate and smooth.

    `sightings` are in the order of the rig's cameras. With no rig, one camera gives pixels; a rig of one camera gives
    positions on the ground. `offsets` are estimated unless given. Rows are at the first camera's frame times.
    """
    cameras = rig.cameras if rig else (None,)
    if len(sightings) != len(cameras):
        have = f"the rig has {counted(len(cameras), 'camera')}" if rig else "no calibration"
        raise AptuiError(f"There are {counted(len(sightings), 'source')} but {have}. Give a rig of these cameras.")
    names = list(dict.fromkeys(name for camera in sightings for name in camera.detections))
    traces = [
        [without_spikes(trace_of(seen, name, camera)) for seen, camera in zip(sightings, cameras, strict=True)]
        for name in names
    ]
    clocks, fault, warnings = [Clock(error=0.0)], None, list[str]()
    if len(cameras) == 1:  # with no second view to lean on, a run of doubtful detections still beats extrapolation
        traces = [[replace(t, sigmas=np.minimum(t.sigmas, 1 + t.radii / 10))] for (t,) in traces]
    if rig and len(cameras) == 1:
        traces = [[t.select(np.isfinite(on_ground(rig.cameras[0], t.points)[:, 0]))] for (t,) in traces]
    elif rig:
        clocks, traces = _aligned(rig.cameras, traces, offsets)
        fault, warnings = check_rig(rig.cameras, [seen.camera for seen in sightings], traces)
        traces = traces if fault else [without_contradictions(rig.cameras, row) for row in traces]
    frame_times = [clock.convert(seen.frame_times) for clock, seen in zip(clocks, sightings, strict=True)]

    tracks = [build_track(name, row, frame_times, rig, triangulation) for name, row in zip(names, traces, strict=True)]
    tracks = [replace(t, frames=t.frames + sightings[0].first_frame, origin=sightings[0].camera) for t in tracks]
    quality = []
    for index, (seen, camera) in enumerate(zip(sightings, cameras, strict=True)):
        objects = {
            name: judge_object(frame_times[index], row[index], len(seen.detections.get(name, ())), track, camera)
            for name, row, track in zip(names, traces, tracks, strict=True)
        }
        quality.append(CameraQuality(seen.camera, len(seen.frame_times), clocks[index], objects))
    warnings += [f"{track.object} was never located, and has no track." for track in tracks if not len(track)]
    return Refinement(tracks, quality, sightings, rig, fault, tuple(warnings))


def _aligned(
    cameras: Sequence[Camera], traces: list[list[Trace]], offsets: Sequence[float] | None
) -> tuple[list[Clock], list[list[Trace]]]:
    """The cameras' clocks, and the traces on the first one's, under consistent names."""
    if offsets is None:
        clocks = estimate_clocks(cameras, traces)
    elif len(offsets) == len(cameras) and np.isfinite(offsets).all():
        clocks = [Clock(offset - offsets[0], error=0.0) for offset in offsets]
    else:
        raise AptuiError(f"The offsets do not suit {len(cameras)} sources. Give a number for each after the first.")
    traces, repairs = repair_swaps(cameras, on_one_clock(clocks, traces))
    if not repairs or offsets is not None:
        return clocks, traces
    corrections = estimate_clocks(cameras, traces)  # the swapped stretches had been no help
    return list(map(Clock.then, clocks, corrections)), on_one_clock(corrections, traces)


def trace_of(sightings: Sightings, name: str, camera: Camera | None) -> Trace:
    """An object's detections as a trace. Rows that are not finite, or repeat a time, are left out."""
    rows = np.asarray(sightings.detections.get(name, ()), dtype=np.float64).reshape(-1, DETECTION_WIDTH)
    rows = rows[np.isfinite(rows).all(axis=1)]
    _, times, x, y, areas, sigmas, *lean = rows[np.unique(rows[:, 1], return_index=True)[1]].T
    pixels = np.column_stack([x, y]) - (np.column_stack(lean) / camera.matrix[0, 0] if camera else 0.0)
    points = camera.undistort(pixels) if camera else pixels
    radii = np.sqrt(np.abs(areas) / np.pi)
    return Trace(times, pixels, points, np.maximum(sigmas, _LEAST_SIGMA), radii, frame_interval(sightings.frame_times))


def frame_interval(frame_times: Floats) -> float:
    """The usual time between frames."""
    steps = np.diff(frame_times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1 / USUAL_RATE
