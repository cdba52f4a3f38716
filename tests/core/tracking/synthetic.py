"""Rigs, motions and detections with a known truth, without any video."""

from dataclasses import replace

import cv2
import numpy as np

from aptui.core.geometry.rig import Camera, Rig
from aptui.core.tracking.detection import Sightings

RADIUS = 0.02


def camera_at(centre, name="", target=(0, 0, 0), middle=(320, 240)):
    forward = np.subtract(target, centre) / np.linalg.norm(np.subtract(target, centre))
    right = np.cross(forward, [0, 0, 1]) / np.linalg.norm(forward[:2])
    rotation = np.array([right, np.cross(forward, right), forward])
    matrix = np.array([[600.0, 0, middle[0]], [0, 600, middle[1]], [0, 0, 1]])
    return Camera(name, matrix, np.array([-0.1, 0.02, 0, 0, 0]), rotation, -rotation @ centre, (640, 480))


def make_rig(count=2):
    centres = [(-0.1, -0.6, 0.7), (0.1, -0.6, 0.7), (0.6, 0.1, 0.7), (-0.5, 0.5, 0.6)]
    middles = [(320, 240), (317, 243), (322, 238), (320, 240)]
    return Rig(tuple(camera_at(c, middle=m) for c, m in zip(centres[:count], middles, strict=False)), "m")


def turned(camera, degrees, axis=(1, 0, 0)):
    turn = cv2.Rodrigues(np.radians(degrees) * np.array(axis, float))[0]
    return replace(camera, rotation=turn @ camera.rotation, translation=turn @ camera.translation)


def wander(times):
    """Never repeats within minutes, and never rests."""
    return np.column_stack(
        [0.2 * np.sin(1.9 * times), 0.12 * np.sin(2.71 * times + 1), 0.06 + 0.05 * np.sin(1.13 * times)]
    )


def shuttle(times):
    """Rests for half a second, then is carried across in an arc in one second, to and fro."""
    lap, within = np.divmod(times, 1.5)
    u = np.clip(within - 0.5, 0, 1)
    across = (u**3 * (10 - 15 * u + 6 * u * u) - 0.5) * (-1) ** lap
    return np.column_stack([0.35 * across, 0.1 * across, 6.4 * (u * (1 - u)) ** 3])


def sight(camera, motions, seconds=4.0, *, rate=30, delay=0.0, drift=0.0, noise=0.1, hidden=None, seed=0, name="cam"):
    """What a camera sees whose clock reads 0 at the true time `delay`. `hidden` is a span of true time."""
    times = np.arange(round(seconds * rate)) / rate
    true_times = times * (1 + drift) + delay
    shown = np.ones(len(times), bool) if hidden is None else (true_times < hidden[0]) | (true_times > hidden[1])
    rng, detections = np.random.default_rng(seed), {}
    sigma_and_lean = np.tile([0.1, 0, 0], (len(times), 1))
    for thing, motion in motions.items():
        positions = motion(true_times)
        pixels = camera.project(positions) + rng.normal(0, noise, (len(times), 2))
        areas = np.pi * (600 * RADIUS / (positions @ camera.rotation[2] + camera.translation[2])) ** 2
        detections[thing] = np.column_stack([np.arange(len(times)), times, pixels, areas, sigma_and_lean])[shown]
    return Sightings(name, times, detections)


def sight_all(rig, motions, seconds=4.0, **each):
    """Each keyword has one value for each camera."""
    return [
        sight(camera, motions, seconds, seed=k, name="abcd"[k], **{key: values[k] for key, values in each.items()})
        for k, camera in enumerate(rig.cameras)
    ]


def errors_mm(track, motion):
    return 1000 * np.linalg.norm(track.positions - motion(track.times)[:, : track.positions.shape[1]], axis=1)


def rms_mm(track, motion):
    return np.sqrt(np.mean(errors_mm(track, motion) ** 2))
