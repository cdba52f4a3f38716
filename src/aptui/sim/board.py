"""A calibration board, waved before the cameras or laid on the table."""

from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Size
from aptui.core.geometry.boards.board import Board
from aptui.sim.faults import Faults
from aptui.sim.movers import ease
from aptui.sim.renderer import Scene
from aptui.sim.script import random_numbers
from aptui.sim.studio import Studio
from aptui.sim.table import Sheet

BOARD = Board(9, 6, 0.03)
"""The simulated board, unless another is given."""

_POSE_NUMBERS = 13
_TRAVEL_SECONDS = 0.8
_MOST_TILT = 32.0  # degrees
_INK, _PAPER = 25, 225
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class BoardSimulation:
    """Recordings of a board, by the cameras that a `Simulation` with the same seed, size and placement has.

    `sources` show it held in one pose after another, tilted, for `pause` seconds each and never quite still.
    `table_sources` show it lying face up, centred on the origin, with its rows along x.
    """

    def __init__(
        self,
        seed: int = 0,
        board: Board = BOARD,
        *,
        poses: int = 20,
        pause: float = 0.7,
        size: Size = (640, 480),
        placement: str = "front",
    ) -> None:
        studio = Studio(None, seed, size, placement, Faults())
        self.board, self.rig = board, studio.rig
        self.held = HeldBoard(studio, seed, board, poses, pause)
        self.sources = studio.record(self.held.waved, self.held.duration)
        self.table_sources = studio.record(self.held.laid, 1.0)


class HeldBoard:
    """A board in someone's hands. A pose is a rotation vector, then the place of the board's centre."""

    def __init__(self, studio: Studio, seed: int, board: Board = BOARD, poses: int = 20, pause: float = 0.7) -> None:
        self._studio, self._period = studio, pause + _TRAVEL_SECONDS
        self.duration = poses * self._period
        pixels_per_square = max(16, min(studio.size) // 10)
        printed = cv2.convertScaleAbs(board.picture(pixels_per_square), alpha=(_PAPER - _INK) / 255, beta=_INK)
        self._picture = cast(Image, cv2.GaussianBlur(printed, (0, 0), 1.2))
        step, (height, width) = board.square / pixels_per_square, printed.shape
        self._flat = np.array([[step, 0, -step * (width - 1) / 2], [0, -step, step * (height - 1) / 2], [0, 0, 0]])
        self._outline = np.mgrid[0:width:2j, 0:height:2j, 1:1:1j].reshape(3, -1)
        rng = random_numbers(seed, _POSE_NUMBERS)
        self._poses = [self._pose(number, np.radians(_MOST_TILT), rng) for number in range(poses)]

    def waved(self, time: float) -> Scene:
        """The board at a time; after `duration` the poses repeat."""
        number, within = divmod(time, self._period)
        held, following = (self._poses[int(number + ahead) % len(self._poses)] for ahead in (0, 1))
        travelled = ease(np.array(max(0.0, 1 - (self._period - within) / _TRAVEL_SECONDS)))
        sway = np.sin(time * np.array([2.1, 1.7, 1.3, 2.9, 2.3, 1.9])) * np.repeat([0.001, 0.0003], 3)
        return Scene([self._sheet(held + travelled * (following - held) + sway)])

    def laid(self, time: float) -> Scene:
        return Scene([self._sheet(np.zeros(6))])

    def _sheet(self, pose: Floats) -> Sheet:
        placement = cv2.Rodrigues(pose[:3])[0] @ self._flat
        placement[:, 2] += pose[3:]
        return Sheet(self._picture, placement)

    def _pose(self, number: int, tilt: float, rng: np.random.Generator) -> Floats:
        """Tilted its own way, and as far out in its own direction as every camera can still see it."""
        eye = np.mean([camera.centre for camera in self._studio.rig.cameras], axis=0)
        facing = np.cross((0, 0, 1), eye / np.linalg.norm(eye))
        lean, bearing = number * 1.7 + rng.uniform(0, 0.5), number * _GOLDEN_ANGLE
        turn = facing + np.array([np.cos(lean), np.sin(lean), rng.uniform(-0.6, 0.6)]) * tilt * rng.uniform(0.55, 1)
        centre = eye * rng.uniform(0.16, 0.32)
        for reach in np.linspace(0.4 if number % 4 else 0.05, 0, 21):
            pose = np.concatenate([turn, centre + reach * np.array([np.cos(bearing), np.sin(bearing), 0])])
            corners = (self._sheet(pose).placement @ self._outline).T
            pixels = np.concatenate([camera.project(corners) for camera in self._studio.rig.cameras])
            if (pixels >= 0).all() and (pixels < self._studio.size).all():
                break
        return pose
