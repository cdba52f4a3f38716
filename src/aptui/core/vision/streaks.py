"""Finding an object that moves so fast that no pixel has its colour, only a tint of it."""

import math

import cv2
import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.capture.frame import Frame
from aptui.core.vision.blobs import Blob, find_blobs
from aptui.core.vision.patches import Window, read_colours

_FAINTEST = 0.12  # the share of an exposure for which the object must cover the streak's middle
_CLEAR = 6.0  # times the background's usual tint
_MASS = (0.3, 2.5)  # blur spreads the object's colour but keeps its total; these allow for shade and distance


def find_streaks(frame: Frame, window: Window, colour: Floats, area: float, free: Bools) -> list[Blob]:
    """Regions wholly inside the window that are the background mixed with about `area` pixels of a BGR `colour`.

    Only the window's `free` cells are considered.
    """
    pixels = read_colours(frame, window)
    background = np.median(pixels[::2, ::2].reshape(-1, 3), axis=0) + 1
    normal = np.cross(colour, background)
    if np.linalg.norm(normal) < 0.05 * np.linalg.norm(colour) * np.linalg.norm(background):
        return []  # the two differ in brightness alone, as a shadow would
    # Each pixel is so much of the object, so much of the background however lit, and a rest that is neither.
    basis = np.column_stack([colour, background, normal * np.linalg.norm(colour) / np.linalg.norm(normal)])
    unmix = np.linalg.inv(basis)
    shares = cv2.blur(pixels @ unmix[0], (5, 5))
    tint = shares - abs(cv2.blur(pixels @ unmix[2], (5, 5))) * np.linalg.norm(unmix[0]) * np.linalg.norm(colour)
    tint *= free
    peak = float(tint.max())
    if peak < max(_FAINTEST, _CLEAR * float(np.median(abs(shares)))):
        return []
    scores = (np.clip(tint / peak * 1.25, 0, 1) * 255).astype(np.uint8)
    # Motion lengthens an object but does not widen it, which tells a streak from a hand.
    widest = 1.5 * math.sqrt(area / math.pi) + window.step
    return [
        blob
        for blob in find_blobs(scores, window, 0.5 * area)
        if _MASS[0] < blob.area * peak / area < _MASS[1]
        and math.sqrt(blob.area / blob.elongation / math.pi) < widest
        and not window.cuts(blob.low, blob.high, frame.size)
    ]
