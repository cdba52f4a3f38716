"""Bundle adjustment: all lenses, camera poses, clock offsets and board poses at once, by Levenberg-Marquardt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.poses import Pose
from aptui.core.geometry.rig import Camera

# A camera's unknowns: fx, fy, cx, cy, five distortion terms, a turn, a shift and a delay. The board's bow comes last.
_LENS, _POSE, _DELAY, _EACH = slice(0, 9), slice(9, 15), 15, 16
_BOW = slice(-2, None)

# How far real values stray from zero. These hold a term still only where the views say nothing about it.
_DISTORTION_SPREAD = np.array([0.5, 0.3, 0.003, 0.003, 0.1])
_FISHEYE_SPREAD = np.array([0.2, 0.05, 0.02, 0.01, 1.0])
_DELAY_SPREAD = 0.03
_BOW_SPREAD = 0.02

_MOST_STEPS = 60
_OUTLIER = 3.0
"""Beyond this many median errors, a corner's pull stops growing (Huber's loss)."""


class Sight(NamedTuple):
    """One camera's corners in one view, shape (n, 2) with NaN for hidden ones, and their pixels a second."""

    camera: int
    view: int
    corners: Floats
    velocity: Floats


@dataclass(frozen=True, eq=False)
class Bundle:
    """`poses` take the board to the world in each view. A camera really saw a view `delays` seconds after its sight.

    No printed board is flat: `bow` is how far its middle stands out along each side, in squares.
    """

    board: Board
    cameras: tuple[Camera, ...]
    poses: tuple[Pose, ...]
    delays: Floats
    bow: Floats

    @property
    def arches(self) -> Floats:
        """Each corner's rise for a bow of one square along each side, shape (n, 2)."""
        flat = self.board.points[:, :2]
        squared = (flat / flat.max(axis=0)) ** 2
        return cast(Floats, self.board.square * (squared.mean(axis=0) - squared))


class Fit(NamedTuple):
    """`errors` are in pixels, shape (sights, n), with NaN for hidden corners.

    `focal_errors` has the standard error of each camera's focal length, as a share of it.
    """

    bundle: Bundle
    errors: Floats
    focal_errors: Floats


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def adjust(bundle: Bundle, sights: Sequence[Sight]) -> Fit:
    """The nearest best fit. The first camera's pose and clock stay as they are."""
    groups = [_Group(bundle, number, sights) for number in range(len(bundle.cameras))]
    damping, terms = 1e-4, [group.linearise(bundle) for group in groups]
    for _ in range(_MOST_STEPS):
        noise = max(float(np.nanmedian(_errors(groups, terms, len(sights)))), 0.01)
        system, before = _Normal(bundle, groups, terms, noise), _cost(bundle, terms, noise)
        while damping < 1e6:
            trial = _moved(bundle, *system.step(damping))
            trial_terms = [group.linearise(trial) for group in groups]
            if (after := _cost(trial, trial_terms, noise)) <= before:
                bundle, terms, damping = trial, trial_terms, damping / 10
                break
            damping *= 10
        if not after < before * (1 - 1e-6):
            break
    variances = np.diag(np.linalg.inv(system.reduced(1e-12)[0]))[:-2:_EACH]
    focals = np.array([camera.matrix[0, 0] for camera in bundle.cameras])
    return Fit(bundle, _errors(groups, terms, len(sights)), noise * np.sqrt(np.abs(variances)) / np.abs(focals))


class _Terms(NamedTuple):
    """For one camera's s sights: residuals (s, n, 2), and their derivatives by its unknowns and by the board's pose."""

    residuals: Floats
    by_shared: Floats
    by_pose: Floats


class _Group:
    """One camera's sights as arrays."""

    def __init__(self, bundle: Bundle, number: int, sights: Sequence[Sight]) -> None:
        self.number = number
        self.rows = [row for row, sight in enumerate(sights) if sight.camera == number]
        self.views = np.array([sights[row].view for row in self.rows])
        corners = np.array([sights[row].corners for row in self.rows])
        self.seen, self.corners = ~np.isnan(corners[..., 0]), np.nan_to_num(corners)
        self.velocity = np.nan_to_num(np.array([sights[row].velocity for row in self.rows]))
        self.columns = np.r_[_EACH * number : _EACH * (number + 1), _EACH * len(bundle.cameras) + np.arange(2)]

    def linearise(self, bundle: Bundle) -> _Terms:
        camera, arches = bundle.cameras[self.number], bundle.arches
        rotations, shifts = (np.array([bundle.poses[view][part] for view in self.views]) for part in (0, 1))
        bowed = bundle.board.points + np.outer(arches @ bundle.bow, [0, 0, 1])
        turned = bowed @ rotations.transpose(0, 2, 1)
        facing = (turned + shifts[:, None]) @ camera.rotation.T
        pixels, by_lens, by_point = _project(camera, facing + camera.translation)
        by_world = by_point @ camera.rotation
        by_shared = np.zeros((*pixels.shape, _EACH + 2))
        by_shared[..., : by_lens.shape[-1]] = by_lens
        by_shared[..., _BOW] = (by_world @ rotations[:, None, :, 2:]) * arches[:, None]
        if self.number:
            by_shared[..., _POSE] = np.concatenate([np.cross(facing[:, :, None], by_point), by_point], axis=-1)
            by_shared[..., _DELAY] = -self.velocity
        by_pose = np.concatenate([np.cross(turned[:, :, None], by_world), by_world], axis=-1)
        residuals = pixels - self.corners - self.velocity * bundle.delays[self.number]
        return _Terms(residuals * self.seen[..., None], by_shared, by_pose)


def _project(camera: Camera, points: Floats) -> tuple[Floats, Floats, Floats]:
    """The pixels of points in the camera's frame, with their derivatives by the lens and by the points."""
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    pixels, jacobian = project(points.reshape(-1, 1, 3), np.zeros(3), np.zeros(3), camera.matrix, camera.distortion)
    slopes = cast(Floats, jacobian.reshape(*points.shape[:2], 2, -1))
    by_lens, by_point = (slopes[..., :8], slopes[..., 11:14]) if camera.fisheye else (slopes[..., 6:], slopes[..., 3:6])
    return cast(Floats, pixels.reshape(*points.shape[:2], 2)), by_lens, by_point


def _errors(groups: Sequence[_Group], terms: Sequence[_Terms], count: int) -> Floats:
    errors = np.empty((count, groups[0].seen.shape[1]))
    for group, term in zip(groups, terms, strict=True):
        errors[group.rows] = np.where(group.seen, np.linalg.norm(term.residuals, axis=-1), np.nan)
    return errors


def _priors(bundle: Bundle) -> tuple[Floats, Floats]:
    """The value of each shared unknown that is drawn towards zero, and one over its spread."""
    values, firmness = np.zeros((2, len(bundle.cameras), _EACH))
    for number, camera in enumerate(bundle.cameras):
        values[number, 4 : 4 + len(camera.distortion)] = camera.distortion
        firmness[number, 4:9] = 1 / (_FISHEYE_SPREAD if camera.fisheye else _DISTORTION_SPREAD)
    values[:, _DELAY], firmness[:, _DELAY] = bundle.delays, 1 / _DELAY_SPREAD
    firmness[0, _POSE] = 1  # nothing depends on these, so this only keeps the system regular
    return np.append(values, bundle.bow), np.append(firmness, [1 / _BOW_SPREAD] * 2)


def _cost(bundle: Bundle, terms: Sequence[_Terms], noise: float) -> float:
    errors = np.concatenate([np.linalg.norm(term.residuals, axis=-1).ravel() for term in terms])
    capped = np.minimum(errors, _OUTLIER * noise)
    values, firmness = _priors(bundle)
    return float(np.sum(capped * (2 * errors - capped)) + np.sum((noise * values * firmness) ** 2))


class _Normal:
    """The normal equations. Each board pose touches only its own view, so the poses are eliminated first (Schur)."""

    def __init__(self, bundle: Bundle, groups: Sequence[_Group], terms: Sequence[_Terms], noise: float) -> None:
        values, firmness = _priors(bundle)
        self.shared, self.shared_slope = np.diag((noise * firmness) ** 2), (noise * firmness) ** 2 * values
        self.poses, self.pose_slopes = np.zeros((len(bundle.poses), 6, 6)), np.zeros((len(bundle.poses), 6, 1))
        self.mixed = np.zeros((len(bundle.poses), 6, len(values)))
        for group, term in zip(groups, terms, strict=True):
            errors = np.linalg.norm(term.residuals, axis=-1)
            weights = group.seen * np.sqrt(_OUTLIER * noise / np.maximum(errors, _OUTLIER * noise))
            rows = np.concatenate([term.by_pose, term.by_shared, term.residuals[..., None]], axis=-1)
            rows = (rows * weights[..., None, None]).reshape(len(rows), -1, rows.shape[-1])
            products = rows.transpose(0, 2, 1) @ rows
            self.shared[np.ix_(group.columns, group.columns)] += products[:, 6:-1, 6:-1].sum(axis=0)
            self.shared_slope[group.columns] += products[:, 6:-1, -1].sum(axis=0)
            self.poses[group.views] += products[:, :6, :6]
            self.pose_slopes[group.views] += products[:, :6, -1:]
            self.mixed[np.ix_(group.views, np.arange(6), group.columns)] += products[:, :6, 6:-1]

    def reduced(self, damping: float) -> tuple[Floats, Floats]:
        """The matrix for the shared unknowns alone, and the inverses of the poses' blocks."""
        inverses = np.linalg.inv(self.poses * (1 + damping * np.eye(6)))
        through_poses = np.tensordot(self.mixed, inverses @ self.mixed, axes=([0, 1], [0, 1]))
        return self.shared * (1 + damping * np.eye(len(self.shared))) - through_poses, cast(Floats, inverses)

    def step(self, damping: float) -> tuple[Floats, Floats]:
        matrix, inverses = self.reduced(damping)
        slope = self.shared_slope - (self.mixed * (inverses @ self.pose_slopes)).sum(axis=(0, 1))
        shared = cast(Floats, -np.linalg.solve(matrix, slope))
        return shared, -(inverses @ (self.pose_slopes + self.mixed @ shared[:, None]))[..., 0]


def _moved(bundle: Bundle, shared: Floats, pose_steps: Floats) -> Bundle:
    def stepped(rotation: Floats, translation: Floats, step: Floats) -> Pose:
        return Pose(cv2.Rodrigues(step[:3])[0] @ rotation, translation + step[3:])

    steps, cameras = shared[:-2].reshape(-1, _EACH), []
    for camera, step in zip(bundle.cameras, steps, strict=True):
        fx, fy, cx, cy, *distortion = step[_LENS]
        matrix = camera.matrix + np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 0]])
        rotation, translation = stepped(camera.rotation, camera.translation, step[_POSE])
        terms = camera.distortion + distortion[: len(camera.distortion)]
        cameras.append(replace(camera, matrix=matrix, distortion=terms, rotation=rotation, translation=translation))
    poses = tuple(stepped(*pose, step) for pose, step in zip(bundle.poses, pose_steps, strict=True))
    return Bundle(bundle.board, tuple(cameras), poses, bundle.delays + steps[:, _DELAY], bundle.bow + shared[_BOW])
