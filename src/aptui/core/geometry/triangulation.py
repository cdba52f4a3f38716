"""From rays to points.

A camera's `points` are undistorted: x/z and y/z in its own frame, shape (n, 2), and NaN where it saw nothing.
"""

from collections.abc import Sequence
from typing import Literal, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.rig import Camera

Triangulation = Literal["reprojection", "midpoint"]
"""Least error in the pictures, or the point nearest to the rays (thesis, 3.5.8)."""

_PARALLEL = 1e-12  # rays whose normal matrix is this near to singular fix no point


def focal_length(camera: Camera) -> float:
    """In pixels."""
    return float(camera.matrix[0, 0] + camera.matrix[1, 1]) / 2


def depths(camera: Camera, positions: Floats) -> Floats:
    """How far positions, shape (n, 3), lie in front of the camera."""
    return cast(Floats, positions @ camera.rotation[2] + camera.translation[2])


def pinhole(camera: Camera, positions: Floats) -> Floats:
    """The undistorted points of positions."""
    local = positions @ camera.rotation.T + camera.translation
    return local[:, :2] / local[:, 2:]


def ray_directions(camera: Camera, points: Floats) -> Floats:
    """Unit vectors in the world, shape (n, 3)."""
    rays = points @ camera.rotation[:2] + camera.rotation[2]
    return cast(Floats, rays / np.sqrt((rays * rays).sum(axis=1, keepdims=True)))


def ray_planes(camera: Camera, points: Floats) -> Floats:
    """The normals, shape (n, 2, 3), of two planes that meet in each ray.

    A normal times a position's offset from the camera is its depth times its error along one axis of the picture.
    """
    return cast(Floats, camera.rotation[:2] - points[:, :, None] * camera.rotation[2])


def midpoint(cameras: Sequence[Camera], points: Sequence[Floats]) -> Floats:
    """The positions nearest to all rays, shape (n, 3); NaN where fewer than two cameras have a point.

    For two rays this is the middle of the shortest segment between them.
    """
    rays = [ray_directions(camera, seen) for camera, seen in zip(cameras, points, strict=True)]
    return _intersect(cameras, [np.eye(3) - ray[:, :, None] * ray[:, None, :] for ray in rays])


def single_midpoint(centres: Floats, rays: Floats) -> Floats | None:
    """`midpoint` for one position, at a fraction of the cost: rays from centres, both of shape (cameras, 3).

    None unless they meet in front of the cameras.
    """
    target = centres.sum(axis=0) - (rays * centres).sum(axis=1) @ rays
    solved, position = cv2.solve(len(rays) * np.eye(3) - rays.T @ rays, target[:, None])
    return cast(Floats, position[:, 0]) if solved and (position[:, 0] - centres[0]) @ rays[0] > 0 else None


def triangulate(cameras: Sequence[Camera], points: Sequence[Floats], sigmas: Sequence[Floats]) -> Floats:
    """Like `midpoint`, but with the least error in pixels, given each point's standard error."""
    rough, normals = midpoint(cameras, points), []
    for camera, seen, sigma in zip(cameras, points, sigmas, strict=True):
        planes = ray_planes(camera, seen) * (focal_length(camera) / (sigma * depths(camera, rough)))[:, None, None]
        normals.append(planes.transpose(0, 2, 1) @ planes)
    return _intersect(cameras, normals)


def _intersect(cameras: Sequence[Camera], normals: Sequence[Floats]) -> Floats:
    known = [np.where(np.isfinite(normal), normal, 0.0) for normal in normals]
    total = np.sum(known, axis=0)
    target = np.sum([normal @ camera.centre for camera, normal in zip(cameras, known, strict=True)], axis=0)
    fixed = np.linalg.det(total) > _PARALLEL * np.trace(total, axis1=1, axis2=2) ** 3
    positions = np.full_like(target, np.nan)
    positions[fixed] = np.linalg.solve(total[fixed], target[fixed, :, None])[:, :, 0]
    return cast(Floats, positions)


def on_ground(camera: Camera, points: Floats) -> Floats:
    """Where the rays meet the plane z = 0, shape (n, 3); NaN for those above the horizon."""
    rays = ray_directions(camera, points)
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = -camera.centre[2] / rays[:, 2:]
    return camera.centre + rays * np.where(np.isfinite(reach) & (reach > 0), reach, np.nan)


def epipolar_misses(first: Camera, second: Camera, first_points: Floats, second_points: Floats) -> Floats:
    """By how many pixels each pair of rays fails to meet, with a sign. The points' leading axes broadcast.

    With like cameras side by side, it is the difference between the two rows (Sampson's distance times root 2).
    """
    rotation = second.rotation @ first.rotation.T
    x, y, z = second.translation - rotation @ first.translation
    essential = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ rotation
    in_second = first_points @ essential[:, :2].T + essential[:, 2]
    in_first = second_points @ essential[:2, :2] + essential[2, :2]
    product = in_second[..., 0] * second_points[..., 0] + in_second[..., 1] * second_points[..., 1] + in_second[..., 2]
    slopes = (np.hypot(line[..., 0], line[..., 1]) / focal_length(camera) for line, camera in
              ((in_first, first), (in_second, second)))  # fmt: skip
    with np.errstate(divide="ignore", invalid="ignore"):
        return cast(Floats, np.sqrt(2) * product / np.hypot(*slopes))
