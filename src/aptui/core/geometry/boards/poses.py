"""Where a board stands before a camera, and which of many views differ most."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Size
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.rig import Camera

ALIKE = 0.06
"""Views whose `traits` are closer than this add nothing to each other: about 3 degrees of tilt."""


class Pose(NamedTuple):
    """The rigid motion `rotation @ point + translation`."""

    rotation: Floats
    translation: Floats

    def apply(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.translation

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def after(self, first: "Pose") -> "Pose":
        return Pose(self.rotation @ first.rotation, self.apply(first.translation))


def rigid_fit(points: Floats, targets: Floats) -> Pose:
    """The motion that brings points, shape (n, 3), nearest to their targets (Kabsch, 1976)."""
    middle, target_middle = points.mean(axis=0), targets.mean(axis=0)
    left, _, right = np.linalg.svd((targets - target_middle).T @ (points - middle))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return Pose(rotation, target_middle - rotation @ middle)


def usual_lens(name: str, size: Size, fisheye: bool = False) -> Camera:
    """A webcam's lens, or an action camera's, to start from."""
    focal = max(size) * (0.45 if fisheye else 0.9)
    matrix = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    return Camera(name, matrix, np.zeros(4 if fisheye else 5), size=size, fisheye=fisheye)


def board_pose(camera: Camera, board: Board, corners: Floats) -> Pose:
    """From the board to the camera's own frame, given corners of shape (n, 2) with NaN for hidden ones."""
    seen = ~np.isnan(corners[:, 0])
    points, rays = board.points[seen] / board.square, camera.undistort(corners[seen])
    _, turn, shift = cv2.solvePnP(points, rays, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
    return Pose(cast(Floats, cv2.Rodrigues(turn)[0]), cast(Floats, shift.ravel() * board.square))


def traits(pose: Pose) -> Floats:
    """What makes a view differ from another, in like measure: its tilt, its place in the picture and its distance."""
    distance = np.linalg.norm(pose.translation)
    return np.array([*pose.rotation[:, 2], *(2 * pose.translation[:2] / distance), np.log(distance) / 2])


def tilt_range(normals: Floats) -> float:
    """The largest angle in degrees between unit normals, shape (n, 3)."""
    return float(np.degrees(np.arccos(np.clip((normals @ normals.T).min(initial=1), -1, 1))))


def most_varied(views: Floats, count: int, merit: Floats | None = None) -> list[int]:
    """The indices of up to `count` rows of traits, each the farthest from those before, in proportion to its merit."""
    weights = np.ones(len(views)) if merit is None else merit
    gaps, chosen = np.full(len(views), 10.0), list[int]()
    while len(chosen) < count and (gaps > ALIKE).any():
        chosen.append(int(np.argmax(np.where(gaps > ALIKE, gaps * weights, -1))))
        gaps = np.minimum(gaps, np.linalg.norm(views - views[chosen[-1]], axis=1))
    return chosen
