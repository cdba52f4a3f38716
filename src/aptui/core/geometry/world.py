"""Setting a rig's world frame, with Z up: from a board on the table, or from marked points."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations, islice
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import METRES, Board
from aptui.core.geometry.boards.finder import BoardFinder
from aptui.core.geometry.boards.poses import Pose, board_pose, rigid_fit
from aptui.core.geometry.calibration.links import misfits
from aptui.core.geometry.matching import camera_for, choose_cameras
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.motion import Track
from aptui.core.recording.moves import find_levels, speeds, visible_stretches
from aptui.core.sequences import true_runs
from aptui.core.text import counted

log = logging.getLogger(__name__)

SHORTEST_HOLD = 1.0
"""Seconds for which the object must rest on a marked point."""

_FRAMES_AVERAGED = 10
_MOST_BOARD_ERROR = 0.004
"""As a share of the picture's longer side: 2.6 pixels at 640x480."""

_MOST_POINT_ERROR = 0.05
_LEAST_BREADTH = 0.1
"""Both are shares of the points' spread."""

_MOST_RESTS = 16


def world_from_sources(rig: Rig, board: Board, sources: Sequence[Source], start: int = 0) -> Rig:
    """As `world_from_board`, from the frames at `start` on. The sources may be for only some of the cameras."""
    chosen, frames = choose_cameras(rig, sources), []
    for source in sources:
        with closing(source.frames(start)) as shown:
            frames.append(list(islice(shown, _FRAMES_AVERAGED)) or [frame_at(source, start)])
    moved = world_from_board(replace(rig, cameras=tuple(map(camera_for, chosen, sources))), board, frames)
    old, new = chosen[0], moved.cameras[0]
    pose = Pose(old.rotation, old.translation).inverse().after(Pose(new.rotation, new.translation))
    return replace(rig.reframed(*pose, moved.world), unit=moved.unit)


def world_from_board(rig: Rig, board: Board, frames: Sequence[Sequence[Frame]]) -> Rig:
    """The rig with its origin at the centre of a board that lies still, X along the print and Z out of it.

    `frames` has one or more frames for each camera, in the rig's order and size. One camera that sees the
    board is enough. A rig of one camera then measures on the board's plane, in the board's unit.
    """
    finder = BoardFinder(board)
    found = [(camera, _still_corners(finder, shown)) for camera, shown in zip(rig.cameras, frames, strict=True)]
    sights = [(camera, corners) for camera, corners in found if corners is not None]
    if not sights:
        raise AptuiError(f"No camera sees a still board with {board} inner corners. {finder.advice}")
    if len(rig.cameras) == 1:
        rig = replace(rig, unit=board.unit)
    elif rig.unit in METRES and board.unit in METRES:
        board = replace(board, square=board.square * METRES[board.unit] / METRES[rig.unit])
    board = replace(finder.board, square=board.square)

    camera, corners = sights[0]
    if board.kind == "chessboard" and (board.columns + board.rows) % 2 == 0:
        log.warning("A %s board looks the same turned round, so X is taken to the first camera's right.", board)
        corners = corners[max(board.turns(), key=lambda turn: board_pose(camera, board, corners[turn]).rotation[0, 0])]
    pose = Pose(camera.rotation, camera.translation).inverse().after(board_pose(camera, board, corners))
    sights = [(camera, _in_order(camera, board, pose, corners)) for camera, corners in sights]
    pose = _refined(pose, board, sights)
    return rig.reframed(pose.rotation, pose.translation, "board")


def _still_corners(finder: BoardFinder, frames: Sequence[Frame]) -> Floats | None:
    """The corners in the first frame that shows them, averaged with the later frames that agree."""
    found = []
    for number, frame in enumerate(frames):
        if (corners := finder.find(frame.y, thorough=number < 2)) is not None:
            found.append(corners)
    if not found:
        return None
    agree = np.linalg.norm(np.array(found) - found[0], axis=2, keepdims=True) < 1
    return np.where(agree[0], np.where(agree, found, 0).sum(axis=0) / np.maximum(agree.sum(axis=0), 1), np.nan)


def _in_order(camera: Camera, board: Board, pose: Pose, corners: Floats) -> Floats:
    expected = Pose(camera.rotation, camera.translation).after(pose).apply(board.points)
    turns = np.array(board.turns())
    found = board_pose(camera, board, corners).apply(board.points)
    return cast(Floats, corners[turns[misfits(board, expected, found[turns]).argmin()]])


def _refined(pose: Pose, board: Board, sights: Sequence[tuple[Camera, Floats]]) -> Pose:
    from scipy.optimize import least_squares

    def moved(step: Floats) -> Pose:
        return pose.after(Pose(cast(Floats, cv2.Rodrigues(step[:3])[0]), step[3:] * board.square))

    def errors(step: Floats) -> Floats:
        points = moved(step).apply(board.points)
        shares = np.concatenate([(c.project(points) - corners) / max(c.size or (1,)) for c, corners in sights])
        return cast(Floats, shares[~np.isnan(shares)] / _MOST_BOARD_ERROR)

    fit = least_squares(errors, np.zeros(6), method="lm")
    if np.sqrt(2 * np.mean(fit.fun**2)) > 1:
        raise AptuiError(
            "The cameras disagree on where the board lies. Check the square's side and the sources' order; "
            "if a camera has moved, calibrate again."
        )
    return moved(fit.x)


def world_from_points(rig: Rig, measured: Floats, known: Floats | None = None) -> Rig:
    """The rig in the frame of marked points, `measured` in its present frame, shape (n, 3).

    With their `known` coordinates in the rig's unit, such as a robot's, three or more points give that frame.
    Without, there are three: the origin, a point along X, and any other on the table; Z is on the cameras' side.
    """
    if len(rig.cameras) < 2:
        raise AptuiError("Marked points need two or more cameras. For one, give four points on the ground.")
    if len(measured) < 3 or len(measured) != (3 if known is None else len(known)):
        raise AptuiError(
            f"{counted(len(measured), 'marked point')} cannot set the frame. "
            "Give three, or three or more with coordinates for each."
        )
    spread = np.linalg.svd(measured - measured.mean(axis=0), compute_uv=False)
    if spread[1] <= _LEAST_BREADTH * spread[0]:
        raise AptuiError("The marked points lie almost on one line. Choose the corners of a wide triangle.")
    eye = np.mean([camera.centre for camera in rig.cameras], axis=0)
    if known is None:
        origin, x = measured[0], measured[1] - measured[0]
        z = np.cross(x, measured[2] - origin)
        z *= np.copysign(1, z @ (eye - origin))
        axes = np.column_stack([x, np.cross(z, x), z])
        return rig.reframed(axes / np.linalg.norm(axes, axis=0), origin, "points")
    pose, error = rigid_fit(known, measured), _point_error(measured, known)
    size = float(np.linalg.norm(spread) / np.sqrt(len(measured)))
    if error > _MOST_POINT_ERROR * size:
        ratio = np.linalg.norm(known - known.mean(axis=0)) / np.linalg.norm(spread)
        raise AptuiError(
            f"The marked points miss their coordinates by {error:.3g} {rig.unit}, which lie {ratio:.3g} times as far "
            f"apart. Give them in the order visited, in the rig's unit ({rig.unit or 'unknown'})."
        )
    log.info("The marked points fit their coordinates to %.2g %s.", error, rig.unit)
    if pose.inverse().apply(eye)[2] < known[:, 2].min():
        log.warning("In these coordinates the cameras are below the points. If they are not, swap X and Y.")
    return rig.reframed(pose.rotation, pose.translation, "points")


def _point_error(measured: Floats, known: Floats) -> float:
    return float(np.sqrt(np.mean(np.sum((rigid_fit(known, measured).apply(known) - measured) ** 2, axis=1))))


def held_points(track: Track, known: Floats | None = None) -> Floats:
    """Where the object was held still, in order, shape (n, 3). Of too many rests, those that fit `known` are chosen."""
    if track.positions.shape[1] != 3:
        raise AptuiError(f"The track of {track.object} is not 3D. Track it with two or more calibrated cameras.")
    take = track.as_take(track.object)
    levels, wanted = find_levels(take), 3 if known is None else len(known)
    still = speeds(take) < levels.start
    rests: list[Floats] = []
    for stretch in visible_stretches(track.times):
        times, positions = track.times[stretch], track.positions[stretch]
        for start, stop in true_runs(still[stretch]):
            place = np.median(positions[start:stop], axis=0)
            is_new = not rests or np.linalg.norm(place - rests[-1]) > levels.smallest
            if times[stop - 1] - times[start] >= SHORTEST_HOLD and is_new:
                rests.append(place)
    if known is not None and 3 <= wanted < len(rests) <= _MOST_RESTS:
        return min(map(np.array, combinations(rests, wanted)), key=lambda points: _point_error(points, known))
    if len(rests) != wanted:
        places = "".join(f" ({x:.4g},{y:.4g},{z:.4g})" for x, y, z in rests[:_MOST_RESTS])
        raise AptuiError(
            f"{track.object} rests in {counted(len(rests), 'place')}{places}, not {wanted}. "
            "Hold it still for two seconds on each mark and nowhere else, or give the places themselves."
        )
    return np.array(rests)
