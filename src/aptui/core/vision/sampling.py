"""From one box to the colours of an object and of everything else."""

import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.vision.palette import Palette


def sample_colours(frame: Frame, box: tuple[int, int, int, int]) -> tuple[Palette, Palette, float]:
    """The palettes of the object that `box` lies in and of the rest of the frame, and the object's area."""
    x, y, width, height = box
    image = frame.to_bgr()
    inside = image[y : y + height, x : x + width].reshape(-1, 3).astype(np.float64)
    return Palette.of(inside), Palette.of(image[::4, ::4].reshape(-1, 3).astype(np.float64)), 3.0 * width * height
