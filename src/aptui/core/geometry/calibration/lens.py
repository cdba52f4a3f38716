"""One camera on its own: its lens, and the board's path before it."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.charuco import fixes_a_pose
from aptui.core.geometry.boards.poses import Pose, board_pose, most_varied, tilt_range, traits, usual_lens
from aptui.core.geometry.calibration.bundle import Bundle, Fit, Sight, adjust, rms
from aptui.core.geometry.calibration.views import BoardViews
from aptui.core.geometry.rig import Camera
from aptui.core.text import counted

VIEWS_EACH = 40
"""More views than this for each camera take longer and change little."""

_FEWEST_VIEWS = 4
_LEAST_TILT = 15.0
"""Degrees. Parallel views cannot tell a longer lens from a more distant board."""

_MOST_FOCAL_ERROR = 0.03
_FISHEYE_GAIN = {False: 0.7, True: 1.05}
"""A lens is taken for a fisheye if that model leaves less than this share of the ordinary one's error. For a lens
wider than 90 degrees a draw is enough, since the ordinary model goes astray beyond where the board was."""

_LONGEST_FISHEYE = 0.7
"""A focal length in picture widths: a view of 70 degrees."""

_LONGEST_STEP = 0.25
"""Seconds between two views, beyond which the board's path between them is not known."""

_SAME_MOMENT = 1e-3


@dataclass(frozen=True, eq=False)
class BoardPath:
    """A camera's views, with the lens through which they are understood, and the median `error` that it leaves."""

    board: Board
    views: BoardViews
    lens: Camera
    error: float = 0.0

    @cached_property
    def landmarks(self) -> Floats:
        """The board's centre and the tip of its normal in each view, shape (m, 2, 3). Corner order changes neither."""
        tips = np.array([[0, 0, 0], [0, 0, np.linalg.norm(self.board.points[0])]])
        return np.array([pose.apply(tips) for pose in self._poses])

    @cached_property
    def traits(self) -> Floats:
        return np.array([traits(pose) for pose in self._poses])

    @cached_property
    def _poses(self) -> list[Pose]:
        return [board_pose(self.lens, self.board, corners) for corners in self.views.corners]

    @cached_property
    def _steps(self) -> Floats:
        """How far the corners move from each view to the next, in pixels; infinite if the views share none."""
        moves = np.linalg.norm(np.diff(self.views.corners, axis=0), axis=2)
        return cast(Floats, np.nan_to_num(np.fmax.reduce(moves, axis=1), nan=np.inf))

    @cached_property
    def joined(self) -> Bools:
        """Whether the board moved smoothly from each view to the next."""
        return (np.diff(self.views.times) < _LONGEST_STEP) & (self._steps < 0.05 * max(self.views.size))

    @cached_property
    def merit(self) -> Floats:
        """From 0 to 1 for each view: highest when the board is whole and slow, so that no shutter smears it."""
        whole = (~np.isnan(self.views.corners[..., 0])).mean(axis=1)
        if not self.joined.any():
            return cast(Floats, whole)
        speeds = self._steps / np.diff(self.views.times)
        speeds = np.pad(np.where(self.joined, speeds, speeds[self.joined].max()), 1, "edge")
        slow = max(np.quantile(speeds, 0.25), 0.01 * max(self.views.size))
        return cast(Floats, whole / np.hypot(1, np.maximum(speeds[1:], speeds[:-1]) / slow))

    def covers(self, times: Floats) -> Bools:
        """Whether there is a view at each time, or a smooth step across it."""
        own = self.views.times
        after = np.searchsorted(own, times - _SAME_MOMENT)
        on_a_view = np.abs(own[np.minimum(after, len(own) - 1)] - times) <= _SAME_MOMENT
        return on_a_view | np.pad(self.joined, 1)[after]

    def at(self, time: float) -> tuple[Floats, Floats] | None:
        """The corners and their velocities at any time, from a parabola through the nearest views."""
        if not self.covers(np.array([time]))[0]:
            return None
        times, corners = self.views.times, self.views.corners
        nearest = int(np.abs(times - time).argmin())
        first = nearest - int(nearest > 0 and self.joined[nearest - 1])
        last = nearest + int(nearest < len(self.joined) and self.joined[nearest])
        powers = np.vander(times[first : last + 1] - time, increasing=True)
        curve = np.tensordot(np.linalg.inv(powers), corners[first : last + 1], 1)
        velocity = curve[1] if last > first else np.zeros_like(curve[0])
        place = corners[nearest] if times[nearest] == time else curve[0]
        return (place, velocity) if fixes_a_pose(self.board, place) else None


def fit_lens(board: Board, views: BoardViews) -> BoardPath:
    """Calibrate one camera, as an ordinary lens or a fisheye. Views that cannot fix a lens are refused."""
    rough = BoardPath(board, views, usual_lens(views.name, views.size))
    chosen = most_varied(rough.traits, VIEWS_EACH // 2, rough.merit)
    _require_tilt(views.name, rough.traits[chosen, :3])
    if len(chosen) < _FEWEST_VIEWS:
        raise AptuiError(
            f"{views.name} has only {counted(len(chosen), 'different view')} of the board. "
            "Show it in ten or more places, tilted at different angles."
        )
    fit = _fit(board, rough.lens, views.corners[chosen])
    focal = fit.bundle.cameras[0].matrix[0, 0] / max(views.size)
    if focal < _LONGEST_FISHEYE or rms(fit.errors) > 1:
        fisheye = _fit(board, usual_lens(views.name, views.size, fisheye=True), views.corners[chosen])
        fit = fisheye if rms(fisheye.errors) < _FISHEYE_GAIN[bool(focal < 0.5)] * rms(fit.errors) else fit
    _require_tilt(views.name, np.array([pose.rotation[:, 2] for pose in fit.bundle.poses]))
    if not fit.focal_errors[0] < _MOST_FOCAL_ERROR:
        raise AptuiError(
            f"The views of {views.name} leave its focal length uncertain by {fit.focal_errors[0]:.0%}. "
            "Hold the board nearer, and tilt it by 30 degrees or more each way."
        )
    return BoardPath(board, views, fit.bundle.cameras[0], float(np.nanmedian(fit.errors)))


def _fit(board: Board, lens: Camera, views: Floats) -> Fit:
    sights = [Sight(0, view, corners, np.zeros_like(corners)) for view, corners in enumerate(views)]
    for _ in range(2):  # through a wrong lens, a distant board may seem tilted the opposite way
        poses = tuple(board_pose(lens, board, corners) for corners in views)
        fit = adjust(Bundle(board, (lens,), poses, np.zeros(1), np.zeros(2)), sights)
        lens = fit.bundle.cameras[0]
    return fit


def _require_tilt(name: str, normals: Floats) -> None:
    if (tilt := tilt_range(normals)) < _LEAST_TILT:
        raise AptuiError(
            f"{name} sees the board from only one angle (within {tilt:.0f} degrees), which cannot show its lens. "
            "Tilt the board by 30 degrees or more: left, right, up and down."
        )
