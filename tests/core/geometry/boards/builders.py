"""Rigs and views of a board, made from geometry alone."""

from dataclasses import replace

import cv2
import numpy as np

from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.calibration.views import BoardViews, Survey
from aptui.core.geometry.rig import Camera, Rig

BOARD = Board(9, 6, 0.03)


def camera_at(name, centre, focal=600.0, roll=0.0, fisheye=False):
    """Looking at the origin."""
    forward = -np.array(centre) / np.linalg.norm(centre)
    right = np.cross(forward, [0, 1, 0])
    right /= np.linalg.norm(right)
    rotation = cv2.Rodrigues(np.array([0, 0, roll]))[0] @ np.array([right, np.cross(forward, right), forward])
    matrix = np.array([[focal, 0, 325], [0, focal * 1.002, 233], [0, 0, 1]])
    distortion = np.array([0.02, -0.01, 0.003, 0] if fisheye else [-0.15, 0.06, 0.001, -0.0005, 0])
    return Camera(name, matrix, distortion, rotation, -rotation @ centre, (640, 480), fisheye)


RIG = Rig((camera_at("left", [-0.15, -0.2, 0.75]), camera_at("right", [0.2, -0.2, 0.7], 560)), "m", "board")


def waved(board, time, tilt=0.5):
    """The board's corners in the world, never at rest."""
    phase = np.sin(time * np.array([0.83, 1.19, 0.47, 0.61, 0.97, 0.37]) + np.arange(6))
    turn = cv2.Rodrigues(phase[:3] * [tilt, tilt, 0])[0] @ cv2.Rodrigues(phase[:3] * [0, 0, 0.5])[0]
    return board.points @ turn.T + phase[3:] * [0.14, 0.1, 0.1]


def survey(rig=RIG, board=BOARD, times=None, began=None, place=waved, photographs=False, noise=0.1):
    """Each camera starts at its own time in `began`, and finds the corners in an order that changes now and then."""
    rng, cameras = np.random.default_rng(0), []
    times = (np.arange(14) * 1.7 if photographs else np.arange(0, 14, 1 / 15)) if times is None else times
    for number, (camera, start) in enumerate(zip(rig.cameras, began or [0] * len(rig.cameras), strict=True)):
        corners = np.array([camera.project(place(board, start + time)) for time in times])
        turns = board.turns()
        corners = np.array(
            [seen[turns[number * int(t // 3) % len(turns)]] for seen, t in zip(corners, times, strict=True)]
        )
        inside = ((corners > 0) & (corners < camera.size)).all(axis=(1, 2))
        corners += rng.normal(0, noise, corners.shape)
        cameras.append(BoardViews(camera.name, camera.size, times[inside], corners[inside]))
    return Survey(board, tuple(cameras), photographs)


def with_views(whole, number, **changes):
    cameras = list(whole.cameras)
    cameras[number] = replace(cameras[number], **changes)
    return replace(whole, cameras=tuple(cameras))


def located(rig, true_rig, points):
    """Where the first and last cameras of `rig` put points that those of `true_rig` see."""
    rays = [rig.cameras[n].undistort(true_rig.cameras[n].project(points)).T for n in (0, -1)]
    found = cv2.triangulatePoints(*(np.c_[rig.cameras[n].rotation, rig.cameras[n].translation] for n in (0, -1)), *rays)
    return (found[:3] / found[3]).T


def photograph(picture, camera, board, pose=(0, 0, 0, 0, 0, 0)):
    """A board's picture, with its margin of one square, as a camera without distortion sees it."""
    height, width = picture.shape
    step = board.square * (board.columns + 3) / width
    flat = np.array([[step, 0, -step * (width - 1) / 2], [0, -step, step * (height - 1) / 2], [0, 0, 0]])
    placed = cv2.Rodrigues(np.array(pose[:3], float))[0] @ flat + np.outer(pose[3:], [0, 0, 1])
    to_pixels = camera.matrix @ (camera.rotation @ placed + np.outer(camera.translation, [0, 0, 1]))
    return cv2.warpPerspective(cv2.GaussianBlur(picture, (0, 0), 1.5), to_pixels, camera.size, borderValue=120)


def undistorted(rig):
    return replace(rig, cameras=tuple(replace(camera, distortion=np.zeros(5)) for camera in rig.cameras))
