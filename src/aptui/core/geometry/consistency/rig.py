"""Whether the rig still describes the cameras: in this order, and standing where they were calibrated.

No real rig is exact, so errors are judged as angles, and a camera is only said to have moved when turning it would
explain them. A turn about the axis square to the baseline shifts points along their epipolar lines and cannot be seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, permutations

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.offsets import Pairing, estimate_clock
from aptui.core.geometry.rig import Camera
from aptui.core.geometry.traces import Trace
from aptui.core.geometry.triangulation import depths, epipolar_misses, focal_length, midpoint, ray_directions

_DOUBTFUL = np.radians(0.15)  # several times the error of a careful calibration
_BROKEN = np.radians(0.4)  # beyond a careless one: centimetres of error at arm's length
_SAMPLES = 1500  # of each object
_FEWEST_PAIRS = 20
_TRAVEL = 4.0  # radii that an object must cover, or a finger over it could explain the error
_EXPLAINED = 1 / 6  # of the error, which is all that a turn may leave
_BETTER_ORDER = 3.0
_EXACT_PX = 0.3  # no other order is tried when the rays meet this well
_MOST_SHUFFLED = 5  # cameras; among more, only exchanges of two are tried


@dataclass(frozen=True, eq=False)
class Fit:
    """One object's rays from two cameras, at the times when both saw it."""

    first: Camera
    second: Camera
    times: Floats
    points: Floats  # shape (2, n, 2)
    radius: float

    @classmethod
    def of(cls, first: Camera, second: Camera, ours: Trace, theirs: Trace) -> "Fit | None":
        """None if they saw too little together. The traces are on a common clock."""
        theirs = theirs.thinned(_SAMPLES)
        points = np.array([ours.at(theirs.times), theirs.points])
        paired = np.isfinite(epipolar_misses(first, second, *points))
        if paired.sum() < _FEWEST_PAIRS:
            return None
        return cls(first, second, theirs.times[paired], points[:, paired], float(np.median(theirs.radii)))

    def part(self, rows: slice) -> "Fit":
        return replace(self, times=self.times[rows], points=self.points[:, rows])

    @cached_property
    def misses(self) -> Floats:
        return epipolar_misses(self.first, self.second, *self.points)

    @cached_property
    def error(self) -> float:
        """The usual miss in pixels."""
        return float(np.median(np.abs(self.misses)))

    @cached_property
    def scatter(self) -> float:
        return float(np.std(np.clip(misses := self.misses, *np.quantile(misses, [0.05, 0.95]))))

    @cached_property
    def behind(self) -> bool:
        positions = midpoint([self.first, self.second], list(self.points[:, :: 1 + len(self.times) // 50]))
        return bool(np.mean(np.minimum(depths(self.first, positions), depths(self.second, positions)) < 0) > 0.5)

    @cached_property
    def travels(self) -> bool:
        extents = np.linalg.norm(np.ptp(np.quantile(self.points, [0.1, 0.9], axis=1), axis=0), axis=1)
        return bool(extents.min() * focal_length(self.second) > _TRAVEL * self.radius)

    def pixels(self, angle: float) -> float:
        return angle * (focal_length(self.first) + focal_length(self.second)) / 2

    def turned(self, usual: float = np.inf) -> bool:
        """Whether a camera has been turned. An earlier, `usual` error in pixels lets a smaller turn show."""
        least = np.clip(4 * usual, self.pixels(_DOUBTFUL), self.tolerance)
        if self.error < least or not self.travels:
            return False
        misses, turns = self.misses, [cv2.Rodrigues(1e-4 * axis)[0] for axis in np.eye(3)]
        cameras = [
            replace(self.second, rotation=t @ self.second.rotation, translation=t @ self.second.translation)
            for t in turns
        ]
        effects = np.column_stack([epipolar_misses(self.first, camera, *self.points) - misses for camera in cameras])
        left = misses - effects @ np.linalg.lstsq(effects, misses)[0]
        return bool(np.median(np.abs(left)) < min(_EXPLAINED * self.error, self.radius / 4 + 1))

    def turned_at(self) -> float | None:
        """The time from which a camera stayed turned, if it was right before."""
        sizes = np.log(np.abs(self.misses) + self.pixels(_DOUBTFUL) / 4)
        change = int(np.argmin(np.cumsum(sizes - sizes.mean()))) + 1
        if not _FEWEST_PAIRS / 2 <= change <= len(sizes) - _FEWEST_PAIRS:
            return None
        usual = float(np.quantile(np.abs(self.misses[:change]), 0.8))
        after = self.part(slice(change, None))
        lasts = min(after.error, after.part(slice(-_FEWEST_PAIRS // 2, None)).error) > 4 * usual
        return float(self.times[change]) if lasts and after.turned(usual) else None

    @cached_property
    def parallax(self) -> float:
        """The miss in pixels that can come from seeing different sides of the object."""
        rays = ray_directions(self.first, self.points[0]) - ray_directions(self.second, self.points[1])
        return self.radius * min(1.25, 2 * float(np.median(np.linalg.norm(rays, axis=1))))

    @cached_property
    def tolerance(self) -> float:
        """The largest error in pixels that an imperfect rig is allowed."""
        return max(self.pixels(_BROKEN), self.parallax)

    @cached_property
    def sound(self) -> bool:
        return self.error < max(self.pixels(_DOUBTFUL), self.parallax / 2)

    @cached_property
    def hopeless(self) -> bool:
        """Whether the rays hardly ever pass through one object."""
        return self.behind or np.quantile(np.abs(self.misses), 0.2) > max(1.5 * self.radius, self.pixels(_BROKEN))


Fits = dict[tuple[int, int], list[Fit]]


def pair_fits(cameras: Sequence[Camera], traces: Sequence[Sequence[Trace]]) -> Fits:
    """For each two cameras that saw something together, a fit for each such object."""
    fits = {
        (a, b): [fit for row in traces if (fit := Fit.of(cameras[a], cameras[b], row[a], row[b]))]
        for a, b in combinations(range(len(cameras)), 2)
    }
    return {pair: own for pair, own in fits.items() if own}


def best_fit(fits: Sequence[Fit]) -> Fit:
    """A fault of the rig shows in every object, so the one that fits best is the witness."""
    return min(fits, key=lambda fit: fit.error)


def moved_camera(names: Sequence[str], fits: Fits, bad: Sequence[tuple[int, int]], when: str) -> str:
    """The message for pairs of cameras whose rays miss. A camera that agrees well with a third is cleared."""
    least = {
        camera: min(best_fit(own).error for pair, own in fits.items() if camera in pair)
        for camera in np.unique(bad).tolist()
    }
    suspects = [camera for camera, error in least.items() if error > max(least.values()) / _BETTER_ORDER]
    which = " or ".join(names[k] for k in suspects)
    return f"The camera of {which} was bumped or moved {when}: the cameras' rays no longer meet. Calibrate again."


def check_rig(
    cameras: Sequence[Camera], names: Sequence[str], traces: Sequence[Sequence[Trace]]
) -> tuple[str | None, list[str]]:
    """A fault that makes the positions wrong, if any, and lesser doubts. `traces[object][camera]` share a clock."""
    for a, b in combinations(range(len(cameras)), 2):
        if any(len(row[a]) > _FEWEST_PAIRS and np.array_equal(row[a].pixels, row[b].pixels) for row in traces):
            return f"{names[a]} and {names[b]} show the very same pictures. Give each camera's own recording.", []
    fits = pair_fits(cameras, traces)
    best = {pair: best_fit(own) for pair, own in fits.items()}
    if order := _better_order(cameras, traces, best):
        return (
            "The cameras are swapped: the sources fit the calibration only in the order "
            f"{', '.join(names[k] for k in order)}. Give them in that order, or name them after the right cameras."
        ), []
    changes = {pair: [fit.turned_at() for fit in own if fit.travels] for pair, own in fits.items()}
    if bumps := {pair: max(filter(None, times)) for pair, times in changes.items() if times and all(times)}:
        message = moved_camera(names, fits, list(bumps), f"at about {min(bumps.values()):.1f} s")
        return f"{message} The recording up to then can still be used.", []
    if turned := [pair for pair, fit in best.items() if fit.turned()]:
        return moved_camera(names, fits, turned, "after the calibration"), []
    hopeless = [pair for pair, fit in best.items() if fit.hopeless]
    worst = max(best, key=lambda pair: best[pair].error, default=None)
    if worst is None:
        return None, []
    miss = f"The rays of {names[worst[0]]} and {names[worst[1]]} miss each other by {best[worst].error:.1f} px."
    if hopeless and not any(fit.sound for fit in best.values()):
        return (
            f"{miss} A camera was bumped, the calibration is of other cameras, or the boxes are on different things. "
            "Check the boxes, or calibrate again."
        ), []
    return None, [] if best[worst].sound else [f"{miss} Check the overlay; a new calibration may be more exact."]


def _better_order(
    cameras: Sequence[Camera], traces: Sequence[Sequence[Trace]], given: dict[tuple[int, int], Fit]
) -> Sequence[int] | None:
    """The sources in an order that fits the cameras far better than the given one."""
    # Two cameras side by side are nearly symmetric, so a swap shows in a small error. Among more, it does not.
    count = len(cameras)

    def is_bad(fit: Fit | None) -> bool:
        return bool(fit and (fit.behind or fit.error > (_EXACT_PX if count == 2 else fit.tolerance)))

    bad = [pair for pair, fit in given.items() if is_bad(fit)]
    if not bad:
        return None

    @cache
    def refit(a: int, b: int, source_a: int, source_b: int) -> Fit | None:
        if (a, b) == (source_a, source_b):
            return given[a, b]
        pairs = [(_through(cameras[a], row[source_a]), _through(cameras[b], row[source_b])) for row in traces]
        clock = estimate_clock(Pairing(cameras[a], cameras[b], pairs))
        fits = [fit for ours, theirs in pairs if (fit := Fit.of(cameras[a], cameras[b], ours, clock.applied(theirs)))]
        return best_fit(fits) if fits else None

    def improves(old: Fit, new: Fit | None) -> bool:
        if new is None or new.hopeless or not new.travels:
            return False
        # A constant error could cancel by chance, so a small one counts only if its scatter shrinks too.
        telling = old.error > old.pixels(_BROKEN) or old.scatter > 1.5 * new.scatter
        return old.behind or (telling and old.error > _BETTER_ORDER * new.error)

    worst = int(np.bincount(np.ravel(bad)).argmax())
    exchanges = ([{worst: other, other: worst}.get(k, k) for k in range(count)] for other in range(count))
    for order in permutations(range(count)) if count <= _MOST_SHUFFLED else exchanges:
        mended = all(improves(given[a, b], refit(a, b, order[a], order[b])) for a, b in bad)
        if mended and not any(is_bad(refit(a, b, order[a], order[b])) for a, b in given.keys() - bad):
            return order
    return None


def _through(camera: Camera, trace: Trace) -> Trace:
    return replace(trace, points=camera.undistort(trace.pixels))
