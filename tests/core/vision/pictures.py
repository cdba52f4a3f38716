"""Small painted scenes whose truth is known exactly. Points are complex: x + iy."""

import cv2
import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.objects import Box, ViewSettings, learn_object

RED, GREEN, BLUE, SKIN, WOOD = (40, 38, 205), (70, 170, 50), (200, 95, 30), (125, 150, 210), (120, 148, 170)
SIZE, RATE, RADIUS = (320, 240), 30, 10
_GRAIN = cv2.resize(np.random.default_rng(0).normal(1, 0.04, (40, 12)), SIZE)[..., None].astype(np.float32)
_NOISE = np.random.default_rng(1).normal(0, 2, (SIZE[1] + 16, SIZE[0], 3)).astype(np.float32)
_PIXELS = np.add.outer(1j * np.arange(SIZE[1]), np.arange(SIZE[0])).astype(np.complex64)


def disk(centre, colour=RED, radius=RADIUS, smear=0j):
    return centre, colour, radius, smear


def paint(disks, index=0, gain=1.0, table=WOOD):
    """A frame of a table with disks on it, the last uppermost."""
    image = _GRAIN * np.float32(table)
    for centre, colour, radius, smear in disks:
        reach = radius + abs(smear) / 2 + 2
        part = tuple(slice(max(0, int(at - reach)), max(0, int(at + reach) + 1)) for at in (centre.imag, centre.real))
        places = centre + smear * np.linspace(-0.5, 0.5, 25 if smear else 1)
        cover = np.clip(radius + 0.5 - abs(_PIXELS[part][..., None] - places), 0, 1).mean(axis=2, keepdims=True)
        image[part] += cover * (colour - image[part])
    image = image * np.float32(gain) + _NOISE[index * 7 % 16 :][: SIZE[1]]
    return Frame.from_bgr(image.clip(0, 255).astype(np.uint8), index, index / RATE)


def box_at(centre, half=3):
    return Box(round(centre.real) - half, round(centre.imag) - half, 2 * half + 1, 2 * half + 1)


def sampled(frame, centre, name="it", half=3, motion="mixture", **choices):
    thing = learn_object(name, [(frame, box_at(centre, half))])
    return thing.with_appearance(0, thing.appearance(0).model_copy(update=choices)).model_copy(
        update={"motion": motion}
    )


def follow(frames, objects, **view):
    """For each object's name, its centre in each frame (NaN if unseen), and under "NAME sigma" its sigma."""
    tracker = CameraTracker(objects, 0, ViewSettings(**view))
    steps = [tracker.step(frame) for frame in frames]
    found = {}
    for name in (thing.name for thing in objects):
        found[name] = np.array([complex(step[name].x, step[name].y) if name in step else np.nan for step in steps])
        found[f"{name} sigma"] = np.array([step[name].sigma if name in step else np.nan for step in steps])
    return found


class Film:
    """Frames in memory, as a source."""

    name, rate, live = "film", RATE, False

    def __init__(self, frames):
        self._frames, self.size, self.frame_count = frames, frames[0].size, len(frames)

    def frames(self, start=0):
        yield from self._frames[start:]

    def close(self):
        pass
