"""From views of a board to a rig. The cameras need not be in step."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Source
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.poses import Pose, board_pose, most_varied, tilt_range
from aptui.core.geometry.calibration.bundle import Bundle, Fit, Sight, adjust, rms
from aptui.core.geometry.calibration.lens import VIEWS_EACH, BoardPath, fit_lens
from aptui.core.geometry.calibration.links import FEWEST_SHARED, Link, link, misfits
from aptui.core.geometry.calibration.views import ENOUGH_COVERAGE, Calibrator, Survey, covered_cells
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.progress import Progress, silent
from aptui.core.text import counted

log = logging.getLogger(__name__)

_POOR_ERROR, _USELESS_ERROR = 0.001, 0.004
"""Reprojection errors as shares of the picture's longer side: 0.6 and 2.6 pixels at 640x480."""

_STRAY_VIEW = 5.0
"""A view with this many times the median error, and a poor one, was blurred, bent or wrongly paired."""

_MOVED_GAIN = 0.6
"""A second pose for a camera that stood still lowers the error far less than to this share."""

_SAME_MOMENT = 0.04
_ADVICE_INTERVAL = 3.0


@dataclass(frozen=True)
class CameraReport:
    """How well one camera was calibrated.

    `coverage` is the share of its picture that the board was in, `tilt` the range of the board's tilt in degrees,
    `focal_error` a standard error as a share, and `offset` the seconds by which it began later than the first.
    """

    name: str
    views: int
    rms_px: float
    coverage: float
    tilt: float
    focal_error: float
    offset: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """The rig, in its first camera's frame; the number of views used; and what the user should be told."""

    rig: Rig
    views: int
    rms_px: float
    cameras: tuple[CameraReport, ...]
    warnings: tuple[str, ...]


def calibrate(
    sources: Sequence[Source], board: Board, progress: Progress = silent, seconds: float = 120
) -> Calibration:
    """Calibrate from videos, photographs or live sources.

    Live sources are watched, with advice in the log, until there are enough views or `seconds` have passed;
    then they are closed.
    """
    result = solve(_gather(sources, board, progress, seconds), progress)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _gather(sources: Sequence[Source], board: Board, progress: Progress, seconds: float) -> Survey:
    calibrator, stop, read = Calibrator(board, sources), threading.Event(), [0] * len(sources)
    live = [source for source in sources if source.live]

    def watch(number: int) -> None:
        with closing(sources[number].frames()) as frames:
            for frame in frames:
                if stop.is_set():
                    return
                calibrator.add(number, frame)
                read[number] += 1

    began = advised = time.monotonic()
    advice = ""
    with ThreadPoolExecutor(len(sources)) as pool:
        jobs = [pool.submit(watch, number) for number in range(len(sources))]
        try:
            while (state := wait(jobs, 0.1, FIRST_EXCEPTION)).not_done and not any(j.exception() for j in state.done):
                if not live:
                    progress("Finding the board", sum(read), sum(s.frame_count or 0 for s in sources) or None)
                    continue
                progress("Watching the board", calibrator.done, 1)
                if calibrator.done == 1 or time.monotonic() > began + seconds:
                    break
                if time.monotonic() > advised + _ADVICE_INTERVAL and calibrator.advice != advice:
                    advice, advised = calibrator.advice, time.monotonic()
                    log.info("%s", advice)
        finally:
            stop.set()
            for source in live:
                source.close()
    for job in jobs:
        job.result()
    return calibrator.survey()


def solve(survey: Survey, progress: Progress = silent) -> Calibration:
    """The rig that best explains the views. Pure, and both its argument and its result can be pickled."""
    paths = []
    for number, views in enumerate(survey.cameras):
        progress("Calibrating", number, len(survey.cameras) + 1)
        paths.append(fit_lens(survey.board, views))
    cameras, offsets = _place_cameras(paths, survey.photographs)
    moments = _choose_moments(paths, offsets)
    for _ in range(3):  # corners are taken afresh at the offsets that the last round found
        progress("Calibrating", len(paths), len(paths) + 1)
        bundle, sights, left_out = _bundle_at(moments, paths, cameras, offsets)
        fit = adjust(bundle, sights)
        errors = np.sqrt(np.nanmean(fit.errors**2, axis=1))
        poor = [_POOR_ERROR * max(paths[sight.camera].views.size) for sight in sights]
        stray = {sights[row].view for row in np.flatnonzero(errors > np.maximum(_STRAY_VIEW * np.median(errors), poor))}
        if stray:
            fit, sights = _without(stray, fit.bundle, sights)
        cameras, offsets = list(fit.bundle.cameras), offsets + fit.bundle.delays
        if np.abs(fit.bundle.delays).max() < 1e-3:
            break
    _refuse_if_moved(paths, fit, sights)
    return _report(survey, fit, sights, offsets, left_out + len(stray))


def _place_cameras(paths: Sequence[BoardPath], photographs: bool) -> tuple[list[Camera], Floats]:
    """Chain the cameras by their firmest links. Returns them posed, and how much more each one's clock reads."""
    poses, offsets, newest = {0: Pose(np.eye(3), np.zeros(3))}, np.zeros(len(paths)), 0
    links: dict[tuple[int, int], Link] = {}
    while waiting := [number for number in range(len(paths)) if number not in poses]:
        links = {pair: found for pair, found in links.items() if pair[1] in waiting}
        links |= {(newest, other): link(paths[newest], paths[other], photographs) for other in waiting}
        (known, newest), best = max(links.items(), key=lambda item: (item[1].holds, item[1].agreeing))
        names = f"{paths[known].views.name} and {paths[newest].views.name}"
        if best.shared < FEWEST_SHARED:
            raise AptuiError(f"{names} share too few views of the board. Show it to both at once, in several places.")
        if not best.holds:
            raise AptuiError(
                f"{names} disagree on where the board was in {best.shared - best.agreeing} of {best.shared} views. "
                "Check that neither camera moved or mirrors its picture, and that both show the same session"
                + (", with the photographs in pairs." if photographs else ".")
            )
        poses[newest], offsets[newest] = best.pose.after(poses[known]), offsets[known] + best.offset
        if np.linalg.norm(best.pose.translation) < 0.1 * paths[0].board.square:
            raise AptuiError(f"{names} seem to be the same camera. Give each camera's pictures once.")
    return [replace(path.lens, rotation=poses[n][0], translation=poses[n][1]) for n, path in enumerate(paths)], offsets


def _choose_moments(paths: Sequence[BoardPath], offsets: Floats) -> list[float]:
    """Times on the first camera's clock, in order: varied and slow for each camera, and if possible shared."""
    moments: list[float] = []
    for number, path in enumerate(paths):
        times = path.views.times - offsets[number]
        watchers = sum(other.covers(times + offset) for other, offset in zip(paths, offsets, strict=True))
        merit = path.merit * np.where(watchers > 1, 1, 0.5)
        # Another camera's choice serves this one too, so it goes first and is not chosen twice.
        taken = np.abs(times[:, None] - np.array(moments)).min(axis=1, initial=np.inf) < _SAME_MOMENT
        chosen = most_varied(path.traits, VIEWS_EACH, np.where(taken, 1e3, merit))
        moments += [float(times[view]) for view in chosen if not taken[view]]
    return sorted(moments)


def _bundle_at(
    moments: Sequence[float], paths: Sequence[BoardPath], cameras: Sequence[Camera], offsets: Floats
) -> tuple[Bundle, list[Sight], int]:
    """What each camera saw at each moment, with the corners in one order; and how many sights fitted in none."""
    board, mismatched = paths[0].board, 0
    poses: list[Pose] = []
    sights: list[Sight] = []
    for moment in moments:
        view = len(poses)
        for number, (path, camera) in enumerate(zip(paths, cameras, strict=True)):
            if not (seen := path.at(moment + offsets[number])):
                continue
            to_camera, local = Pose(camera.rotation, camera.translation), board_pose(camera, board, seen[0])
            if len(poses) == view:
                poses.append(to_camera.inverse().after(local))
            turns = np.array(board.turns())
            errors = misfits(board, to_camera.after(poses[view]).apply(board.points), local.apply(board.points)[turns])
            if errors.min() < 2:
                sights.append(Sight(number, view, *(part[turns[errors.argmin()]] for part in seen)))
            else:
                mismatched += 1
    return Bundle(board, tuple(cameras), tuple(poses), np.zeros(len(cameras)), np.zeros(2)), sights, mismatched


def _without(stray: set[int], bundle: Bundle, sights: Sequence[Sight]) -> tuple[Fit, list[Sight]]:
    kept = [view for view in range(len(bundle.poses)) if view not in stray]
    rest = [sight._replace(view=kept.index(sight.view)) for sight in sights if sight.view not in stray]
    if lost := set(range(len(bundle.cameras))) - {sight.camera for sight in rest}:
        name = bundle.cameras[lost.pop()].name
        raise AptuiError(f"No lens fits the views of {name}. Check that it is sharp, with zoom and stabilising off.")
    return adjust(replace(bundle, poses=tuple(bundle.poses[view] for view in kept)), rest), rest


def _refuse_if_moved(paths: Sequence[BoardPath], fit: Fit, sights: Sequence[Sight]) -> None:
    """A camera has moved if the fit is much better with its later views given to a twin that stands on its own."""
    error, bundle = np.nanmedian(fit.errors), fit.bundle
    if len(paths) == 1 or error * _MOVED_GAIN < max(path.error for path in paths):
        return
    for number, camera in list(enumerate(bundle.cameras))[len(paths) == 2 :]:
        own = [sight.view for sight in sights if sight.camera == number]
        twinned = replace(
            bundle, cameras=(*bundle.cameras, camera), delays=np.append(bundle.delays, bundle.delays[number])
        )
        for split in (
            own[len(own) // 4 : -FEWEST_SHARED : max(1, len(own) // 4)] if len(own) >= 4 * FEWEST_SHARED else []
        ):
            divided = [s._replace(camera=len(paths)) if s.camera == number and s.view >= split else s for s in sights]
            if np.nanmedian(adjust(twinned, divided).errors) < _MOVED_GAIN * error:
                raise AptuiError(
                    f"{camera.name} moved against the other cameras, or changed its focus, while the board was shown. "
                    "Fix the cameras firmly, and show the board again."
                )


def _report(survey: Survey, fit: Fit, sights: Sequence[Sight], offsets: Floats, left_out: int) -> Calibration:
    reports, warnings = [], []
    for number, views in enumerate(survey.cameras):
        rows = [row for row, sight in enumerate(sights) if sight.camera == number]
        error = rms(fit.errors[rows])
        coverage = float(np.any([covered_cells(sights[row].corners, views.size) for row in rows], axis=0).mean())
        tilt = tilt_range(np.array([fit.bundle.poses[sights[row].view].rotation[:, 2] for row in rows]))
        focal_error, offset = float(fit.focal_errors[number]), 0.0 - float(offsets[number])
        reports.append(CameraReport(views.name, len(rows), error, coverage, tilt, focal_error, offset))
        poor = (
            f"The error of {views.name} is {error:.1f} pixels. Use a flat, stiff board, pause in each place, "
            "and turn off autofocus, zoom and stabilising."
        )
        if not error < _USELESS_ERROR * max(views.size):
            raise AptuiError(poor)
        if error > _POOR_ERROR * max(views.size):
            warnings.append(poor)
        if coverage < ENOUGH_COVERAGE / 2:
            warnings.append(f"The board covered {coverage:.0%} of {views.name}'s picture; the rest is less exact.")
    if left_out:
        warnings.append(f"Left out {counted(left_out, 'view')} that did not fit the rest.")
    if not survey.board.unit:
        warnings.append("The square's side has no unit, so neither has the rig. Give one, as in 25mm.")
    rig = Rig(fit.bundle.cameras, survey.board.unit)
    return Calibration(rig, len(fit.bundle.poses), rms(fit.errors), tuple(reports), tuple(warnings))
