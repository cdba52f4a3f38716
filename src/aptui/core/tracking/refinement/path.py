"""One object's track, from its traces on a common clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.geometry.traces import Trace, nearest
from aptui.core.geometry.triangulation import (
    Triangulation,
    depths,
    focal_length,
    midpoint,
    on_ground,
    pinhole,
    ray_planes,
    triangulate,
)
from aptui.core.motion import LONGEST_FILLED_GAP, Track
from aptui.core.tracking.refinement.smoothing import Measurements, smooth

_DEPTH_LASTS = 0.25  # seconds before and after two cameras see an object, in which one camera is enough
_BLOCK_FRAMES = 2000
_OVERLAP = 3.0  # seconds; nothing further away than this has any say in a position
_BIAS_FRAMES = 61  # an error that lasts this long is the rig's, not the detector's


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What one camera adds: measurements of the position, and the object's diameter at their times."""

    measurements: Measurements
    sizes: Floats


def build_track(
    name: str, traces: Sequence[Trace], frame_times: Sequence[Floats], rig: Rig | None, method: Triangulation
) -> Track:
    """Rows at the first camera's frames, counted from 0. Times are on that camera's clock, for all cameras."""
    # A long recording is worked through in overlapping blocks, so that memory does not grow with its length.
    times, blocks = frame_times[0], []
    for start in range(0, max(1, len(times)), _BLOCK_FRAMES):
        own = times[start : start + _BLOCK_FRAMES]
        around = [own[0] - _OVERLAP, own[-1] + _OVERLAP] if len(own) else [0, 0]
        near = [trace.select(slice(*np.searchsorted(trace.times, around))) for trace in traces]
        frames = [each[slice(*np.searchsorted(each, around))] for each in frame_times]
        block = _block(name, near, frames, rig, method)
        numbers = block.frames + np.searchsorted(times, around[0])
        blocks.append((replace(block, frames=numbers), (numbers >= start) & (numbers < start + _BLOCK_FRAMES)))

    first = blocks[0][0]
    numbers, row_times, positions, seen = (
        np.concatenate([getattr(block, field)[rows] for block, rows in blocks])
        for field in ("frames", "times", "positions", "seen")
    )
    extras = {key: np.concatenate([block.extras[key][rows] for block, rows in blocks]) for key in first.extras}
    return Track(name, numbers, row_times, positions, seen, unit=first.unit, extras=extras)


def _block(
    name: str, traces: Sequence[Trace], frame_times: Sequence[Floats], rig: Rig | None, method: Triangulation
) -> Track:
    times, dimensions = frame_times[0], 3 if len(traces) > 1 else 2
    found = (_evidence(index, traces, rig, method) for index in range(len(traces)))
    evidence = [each for each in found if each is not None]
    views = sum(_sees(trace, own, times).astype(int) for trace, own in zip(traces, frame_times, strict=True))
    fixed = np.asarray(views) >= min(2, len(traces))
    unit, axes = rig.unit if rig else "px", "xyz"[:dimensions]
    columns = [f"{kind}{axis}" for kind in "va" for axis in axes] + ["size", "sigma"]
    if not evidence or not fixed.any():
        nothing = np.empty(0)
        extras = dict.fromkeys(columns, nothing)
        return Track(name, np.empty(0, np.int64), nothing, np.empty((0, dimensions)), fixed[:0], "", unit, extras)

    seen = (np.asarray(views) > 0) & (np.abs(times[fixed][nearest(times[fixed], times)] - times) <= _DEPTH_LASTS)
    spans = _spans(times[seen], fixed[seen], traces[0].interval)
    rows = np.flatnonzero(times <= np.append(spans[:, 1], -np.inf)[np.searchsorted(spans[:, 0], times, "right") - 1])
    parts = [each.measurements for each in evidence]
    together = Measurements(
        *(np.concatenate([getattr(p, field) for p in parts]) for field in ("times", "design", "values"))
    )
    margin = min(1.6 * max(trace.interval for trace in traces), LONGEST_FILLED_GAP / 2)
    path = smooth(together, spans + margin * np.array([-1, 1]), min(trace.interval for trace in traces), times[rows])
    sizes = np.mean([np.interp(times[rows], each.measurements.times, each.sizes) for each in evidence], axis=0)
    extras = dict(zip(columns, [*path.velocities.T, *path.accelerations.T, sizes, path.sigmas], strict=True))
    return Track(name, rows, times[rows], path.positions, seen[rows], "", unit, extras)


def _sees(trace: Trace, frame_times: Floats, times: Floats) -> Bools:
    """Whether the camera's frame nearest to each time shows the object. One dropped frame is no loss."""
    if not len(trace):
        return np.zeros(len(times), dtype=bool)
    distance = np.abs(trace.times[nearest(trace.times, times)] - times)
    to_frame = np.abs(frame_times[nearest(frame_times, times)] - times)
    return (distance <= to_frame + 0.01 * trace.interval) & (distance <= 1.1 * trace.interval)


def _spans(seen_times: Floats, fixed: Bools, interval: float) -> Floats:
    """The first and last fixed time of each stretch without a long loss, shape (m, 2)."""
    lost = np.diff(seen_times, prepend=seen_times[0]) - interval > LONGEST_FILLED_GAP + 0.01 * interval
    times, breaks = seen_times[fixed], np.flatnonzero(np.diff(np.cumsum(lost)[fixed]))
    return np.column_stack([times[np.append(0, breaks + 1)], times[np.append(breaks, -1)]])


def _evidence(index: int, traces: Sequence[Trace], rig: Rig | None, method: Triangulation) -> _Evidence | None:
    trace = traces[index]
    if not len(trace):
        return None
    if rig is None:
        weights = 1 / trace.sigmas[:, None]
        pixels = Measurements(trace.times, np.eye(2) * weights[:, None], trace.pixels * weights)
        return _Evidence(pixels, 2 * trace.radii)
    camera = rig.cameras[index]
    if len(traces) == 1:
        return _rays(camera, trace, trace.points, depths(camera, on_ground(camera, trace.points)), 2)

    points = [other.at(trace.times) for other in traces]
    if method == "midpoint":
        positions = midpoint(rig.cameras, points)
    else:
        positions = triangulate(rig.cameras, points, [other.column_at(other.sigmas, trace.times) for other in traces])
    fixed = depths(camera, positions) > 0
    if not fixed.any():
        return None
    paired, positions = trace.select(fixed), positions[fixed]
    if method == "midpoint":  # rays through the midpoints, which tell the smoother how uncertain depth is
        return _rays(camera, paired, pinhole(camera, positions), depths(camera, positions), 3)

    from scipy.ndimage import median_filter

    errors = (paired.points - pinhole(camera, positions)).T
    bias = [paired.column_at(median_filter(error, _BIAS_FRAMES, mode="reflect"), trace.times) for error in errors]
    depth = paired.column_at(depths(camera, positions), trace.times)
    return _rays(camera, trace, trace.points - np.column_stack(bias), depth, 3)


def _rays(camera: Camera, trace: Trace, points: Floats, depth: Floats, dimensions: int) -> _Evidence:
    pixel = depth / focal_length(camera)
    planes = ray_planes(camera, points) / (pixel * trace.sigmas)[:, None, None]
    return _Evidence(
        Measurements(trace.times, planes[:, :, :dimensions], planes @ camera.centre), 2 * trace.radii * pixel
    )
