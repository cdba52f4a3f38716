"""Points that set the world frame: where the object is held, and coordinates that the user types."""

import math
import re

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.live.events import ObjectState

_HOLD = 0.5  # seconds of positions that are averaged


def read_points(text: str, count: int, dimensions: int) -> Floats:
    """Shape (count, dimensions), from numbers between commas, semicolons, spaces or brackets."""
    try:
        numbers = [float(part) for part in re.findall(r"[^\s,;()\[\]]+", text)]
    except ValueError:
        numbers = []
    if len(numbers) != count * dimensions or not all(map(math.isfinite, numbers)):
        form = "  ".join([",".join("XYZ"[:dimensions])] * count)
        raise AptuiError(f"Give {count * dimensions} numbers with decimal points, as in: {form}")
    return np.reshape(numbers, (count, dimensions))


def held_position(name: str, state: ObjectState) -> Floats:
    """Where an object is being held still."""
    if state.position is None:
        raise AptuiError(f"{name} is not seen. Hold it where two cameras see it, and try again.")
    times, positions = state.recent.times, state.recent.positions
    held = np.vstack([positions[times > times.max(initial=-np.inf) - _HOLD].reshape(-1, 3), state.position])
    if np.ptp(held, axis=0).max() > state.levels.smallest:
        raise AptuiError(f"{name} is moving. Hold it still on the mark, and try again.")
    return np.asarray(np.median(held, axis=0))
