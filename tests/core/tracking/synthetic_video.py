"""Small films of balls over a grainy table."""

from dataclasses import replace

import cv2
import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.capture.recording import VideoRecorder
from aptui.core.vision.objects import Box
from tests.core.tracking.synthetic import make_rig

SIZE = (320, 240)
RED, GREEN, BLUE, SKIN = (40, 40, 205), (60, 170, 40), (200, 90, 30), (125, 150, 210)
_RADIUS = 0.028


def small_rig(count=2):
    rig = make_rig(count)
    return replace(
        rig, cameras=tuple(replace(c, matrix=c.matrix * [[0.5], [0.5], [1]], size=SIZE) for c in rig.cameras)
    )


def still(place):
    return lambda times: np.tile(place, (len(times), 1))


def pictures(camera, balls, seconds=2.0, delay=0.0):
    """`balls` are pairs of a colour and a motion, drawn in that order."""
    grain = cv2.resize(np.random.default_rng(0).normal(0, 6, (24, 32)), SIZE)[..., None]
    table = (grain + np.array([135, 150, 160])).astype(np.uint8)
    for index in range(round(30 * seconds)):
        image = table.copy()
        for colour, motion in balls:
            position = motion(np.array([index / 30 + delay]))
            radius = 300 * _RADIUS / np.linalg.norm(position - camera.centre)
            centre = np.rint(16 * camera.project(position)[0]).astype(int).tolist()
            cv2.circle(image, centre, round(16 * radius), colour, -1, cv2.LINE_AA, 4)
        yield Frame.from_bgr(image, index, index / 30)


def film(path, camera, balls, seconds=2.0, delay=0.0):
    with VideoRecorder(path, SIZE, 30) as video:
        for frame in pictures(camera, balls, seconds, delay):
            video.write(frame)
    return path


def box_on(camera, motion, time=0.0):
    x, y = np.rint(camera.project(motion(np.array([time])))[0]).astype(int).tolist()
    return Box(x - 3, y - 3, 7, 7)
