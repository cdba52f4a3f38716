"""Where the simulated cameras stand, and what their lenses do."""

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.capture.frame import Size
from aptui.core.errors import AptuiError
from aptui.core.geometry.rig import Camera, Rig
from aptui.sim.script import random_numbers
from aptui.sim.truth import UNIT

PLACEMENTS = {
    "front": {"left": (-0.22, -0.42, 0.92), "right": (0.24, -0.40, 0.90)},
    "side": {"left": (0.44, -0.26, 0.95), "right": (0.48, 0.22, 0.90)},
    "wide": {"left": (-0.55, -0.40, 0.88), "right": (0.55, -0.38, 0.90)},
    "three": {"left": (-0.36, -0.38, 0.92), "right": (0.38, -0.36, 0.90), "back": (0.02, 0.50, 0.92)},
}
"""Each camera's name and place, in metres from the table's centre."""

_LENS_NUMBERS = 10
_RAY_STEP = 8
"""Pixels between rays that are traced exactly. Interpolating the rest errs by about 0.01 pixels."""


def simulated_rig(seed: int = 0, size: Size = (640, 480), placement: str = "front") -> Rig:
    """Webcams with barrel distortion, aimed near the table's centre. The lenses depend on the seed alone."""
    if placement not in PLACEMENTS:
        raise AptuiError(f"There is no camera placement {placement!r}. Choose from {', '.join(PLACEMENTS)}.")
    if not all(64 <= side <= 4096 and side % 2 == 0 for side in size):
        raise AptuiError(f"Cannot simulate {size[0]}x{size[1]} pictures. Choose even sides from 64 to 4096.")
    rng, cameras = random_numbers(seed, _LENS_NUMBERS), []
    for name, place in PLACEMENTS[placement].items():
        focal = min(size) * rng.uniform(1.28, 1.33)
        x, y = (np.array(size) - 1) / 2 + min(size) * rng.uniform(-0.015, 0.015, 2)
        distortion = rng.uniform([-0.2, 0.03, -0.001, -0.001, 0], [-0.12, 0.06, 0.001, 0.001, 0])
        forward = rng.normal(0, 0.005, 3) - np.array(place) * (0.97, 0.93, 1)
        right = np.cross(forward, rng.normal((0, 1, 0), 0.008))  # North is up in every picture.
        axes = np.array([right, np.cross(forward, right), forward])
        rotation = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        matrix = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])
        cameras.append(Camera(name, matrix, distortion, rotation, -rotation @ place, size))
    return Rig(tuple(cameras), UNIT, world="board")


def pixel_rays(camera: Camera, size: Size) -> NDArray[np.float32]:
    """For every pixel, x/z and y/z of its ray in the camera's frame: shape (height, width, 2)."""
    columns, rows = ((np.arange(-1, side // _RAY_STEP + 2) + 0.5) * _RAY_STEP - 0.5 for side in size)
    coarse = camera.undistort(np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2)).astype(np.float32)
    fine = cv2.resize(coarse.reshape(len(rows), len(columns), 2), None, fx=_RAY_STEP, fy=_RAY_STEP)
    return np.ascontiguousarray(fine[_RAY_STEP : _RAY_STEP + size[1], _RAY_STEP : _RAY_STEP + size[0]], np.float32)
