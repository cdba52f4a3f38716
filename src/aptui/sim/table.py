"""The table top as seen from straight above, before any camera looks at it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Image
from aptui.sim.scenarios import REACH, Scenario

_HALF_SIZE = np.array([0.62, 0.46])
_PIXELS_A_METRE = 800
_LANE_WIDTH = 0.094

# Blue, green and red. All are dull, as a good table for tracking is.
FLOOR = (62, 64, 68)
_WOOD = (150, 172, 188)
_DARK_SQUARE = (98, 116, 134)
_ASPHALT = (92, 90, 90)
_PAINT = (205, 208, 208)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A flat picture in the world. `placement`, shape (3, 3), takes a pixel's (column, row, 1) to its place."""

    picture: Image
    placement: Floats


def table_top(scenario: Scenario | None, rng: np.random.Generator) -> Sheet:
    """A wooden table, with the scenario's streets or squares on it."""
    width, height = (2 * _HALF_SIZE * _PIXELS_A_METRE).astype(int).tolist()
    grain = cv2.resize(rng.normal(1, 0.02, (120, 7)).astype(np.float32), (width, height))
    picture = cast(Image, cv2.merge([cv2.convertScaleAbs(grain, alpha=level) for level in _WOOD]))
    if scenario and scenario.surface == "streets":
        _draw_streets(picture, scenario)
    if scenario and scenario.surface == "chessboard":
        _draw_squares(picture, scenario.square)
    step = 1 / _PIXELS_A_METRE
    placement = np.array([[step, 0, -_HALF_SIZE[0]], [0, -step, _HALF_SIZE[1]], [0, 0, 0]])
    return Sheet(cast(Image, cv2.GaussianBlur(picture, (5, 5), 0)), placement)


def _pixels(points: Floats) -> NDArray[np.int32]:
    return np.asarray(np.rint((points[:, :2] * (1, -1) + _HALF_SIZE) * _PIXELS_A_METRE), np.int32)


def _draw_streets(picture: Image, scenario: Scenario) -> None:
    """A lane under every piece of a legal route, with an arrow for its direction."""
    lanes = [_pixels(scenario.path(step)) for step in scenario.primitives]
    width = round(_LANE_WIDTH * _PIXELS_A_METRE)
    cv2.polylines(picture, lanes, False, _PAINT, width + 8, cv2.LINE_AA)
    cv2.polylines(picture, lanes, False, _ASPHALT, width, cv2.LINE_AA)
    for lane in lanes:
        before, after = lane[len(lane) // 2 - 1], lane[len(lane) // 2]
        reach = 0.2 * width * (after - before) / max(np.linalg.norm(after - before), 1)
        tail, tip = (np.rint((before + after) / 2 + sign * reach).astype(int).tolist() for sign in (-1, 1))
        cv2.arrowedLine(picture, tail, tip, _PAINT, 3, cv2.LINE_AA, tipLength=0.4)


def _draw_squares(picture: Image, square: float) -> None:
    half = round(REACH / square)
    for column, row in np.argwhere(np.indices((2 * half, 2 * half)).sum(axis=0) % 2 == 0) - half:
        corner, opposite = _pixels(np.array([[column, row], [column + 1, row + 1]]) * square).tolist()
        cv2.rectangle(picture, corner, opposite, _DARK_SQUARE, cv2.FILLED)
    corner, opposite = _pixels(np.array([[-half, -half], [half, half]]) * square).tolist()
    cv2.rectangle(picture, corner, opposite, _DARK_SQUARE, 5)
