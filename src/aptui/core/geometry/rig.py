"""Calibrated cameras in one world frame."""

from dataclasses import dataclass, field, replace
from typing import Self, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Size

MOST_CAMERAS = 32
"""A limit well above what one computer can decode."""

_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 1e-6)


@dataclass(frozen=True, eq=False)
class Camera:
    """A lens in OpenCV's model, and a pose: `X_camera = rotation @ X_world + translation`.

    `name` is empty and `size` None where the calibration does not state them.
    """

    name: str
    matrix: Floats
    distortion: Floats
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    translation: Floats = field(default_factory=lambda: np.zeros(3))
    size: Size | None = None
    fisheye: bool = False

    @property
    def centre(self) -> Floats:
        """Where the camera stands in the world."""
        return -self.rotation.T @ self.translation

    def project(self, points: Floats) -> Floats:
        """The pixels, shape (n, 2), of world points, shape (n, 3)."""
        if not len(points):
            return np.empty((0, 2))
        local = (points @ self.rotation.T + self.translation).reshape(-1, 1, 3)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        return cast(Floats, project(local, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0].reshape(-1, 2))

    def undistort(self, pixels: Floats) -> Floats:
        """For pixels of shape (n, 2), x/z and y/z in the camera's own frame."""
        if not len(pixels):
            return np.empty((0, 2))
        points = np.ascontiguousarray(pixels, dtype=np.float64).reshape(-1, 1, 2)
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        return cast(Floats, undistort(points, self.matrix, self.distortion, criteria=_UNDISTORT_UNTIL).reshape(-1, 2))


@dataclass(frozen=True, eq=False)
class Rig:
    """The cameras, and the unit of length: "m", "mm" and so on, or empty if unknown.

    `world` says what fixed a world frame with Z up: "board", "points" or "ground". It is empty for any other
    frame, such as the first camera's own. A rig of one camera measures on the plane z = 0.
    """

    cameras: tuple[Camera, ...]
    unit: str = ""
    world: str = ""

    @property
    def baseline(self) -> float:
        """The distance between the first two cameras; 0 with only one."""
        return float(np.linalg.norm(self.cameras[0].centre - self.cameras[:2][-1].centre))

    def reframed(self, axes: Floats, origin: Floats, world: str = "") -> Self:
        """The same cameras in a new world frame, whose axes (columns) and origin are given in the present one."""
        cameras = tuple(
            replace(c, rotation=c.rotation @ axes, translation=c.rotation @ origin + c.translation)
            for c in self.cameras
        )
        return replace(self, cameras=cameras, world=world)
