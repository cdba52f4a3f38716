"""What the causal tracker hands to refinement."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from aptui.core.arrays import Floats


class Detection(NamedTuple):
    """An object really seen in one frame of one camera: a measurement, never a prediction.

    `x` and `y` are distorted pixels with centres at integers, `area` is in pixels, and `sigma` is the standard
    error of the centre in pixels, which is larger when the object is blurred or partly hidden.
    `lean_x` and `lean_y`, divided by the focal length, are how far perspective has moved that centre.
    """

    frame: int
    time: float
    x: float
    y: float
    area: float
    sigma: float
    lean_x: float = 0.0
    lean_y: float = 0.0


DETECTION_WIDTH = len(Detection._fields)


@dataclass(frozen=True, eq=False)
class Sightings:
    """All that one camera saw over a stretch of time, on that camera's own clock.

    `frame_times` has the time of every frame, the first of which has the index `first_frame`. For each
    object's name, `detections` has one row a `Detection`, shape (n, 8), in order of time.
    """

    camera: str
    frame_times: Floats
    detections: Mapping[str, Floats]
    first_frame: int = 0
