"""Fitting a rig to the sources that it is used with."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aptui.core.capture.frame import Size, Source
from aptui.core.errors import AptuiError
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.text import counted

log = logging.getLogger(__name__)

_MOST_PADDING = 15
"""Pixels. Encoders round a side up to a multiple of 16."""

_MOST_OFF_CENTRE = 0.125
"""How far a real lens's axis may be from the middle of the picture, as a share of its side."""


def match_rig(rig: Rig, sources: Sequence[Source]) -> Rig:
    """The rig with one camera for each source, in the sources' order and at their sizes.

    Cameras are chosen by name if every source's name is, or contains, that of one camera; otherwise in order.
    """
    cameras = choose_cameras(rig, sources)
    if len(cameras) == 1 and not cameras[0].centre[2]:
        raise AptuiError(
            f"The calibration for {sources[0].name} has a lens but does not say where the ground is. "
            "Set its world frame, or leave the calibration out to track in pixels."
        )
    return replace(rig, cameras=tuple(map(camera_for, cameras, sources)))


def choose_cameras(rig: Rig, sources: Sequence[Source]) -> tuple[Camera, ...]:
    """Each source's camera, as it is in the rig."""
    if len(sources) == 1 < len(rig.cameras):
        raise AptuiError(
            f"The calibration is for {len(rig.cameras)} cameras, but {sources[0].name} is the only source. "
            "Give two or more sources for 3D, or leave the calibration out to track in pixels."
        )
    cameras = _by_name(rig, sources) or rig.cameras
    if len(cameras) != len(sources):
        names = ", ".join(camera.name for camera in rig.cameras if camera.name)
        choose = (
            f", or name the sources after the ones to use ({names})" if len(sources) < len(cameras) and names else ""
        )
        raise AptuiError(
            f"The calibration has {counted(len(cameras), 'camera')}, but there are {len(sources)} sources. "
            f"Give one source for each camera{choose}. If the calibration is in several files, give their folder."
        )
    return cameras


def _by_name(rig: Rig, sources: Sequence[Source]) -> tuple[Camera, ...]:
    """Each source's own camera, or nothing unless the names settle them all."""
    for pattern in ("{}", r"(.*[\W_])?(cam|camera)?{}([\W_].*)?"):
        named = [(re.compile(pattern.format(re.escape(c.name)), re.IGNORECASE), c) for c in rig.cameras if c.name]
        fits = [[camera for name, camera in named if name.fullmatch(source.name)] for source in sources]
        if all(len(cameras) == 1 for cameras in fits) and len({cameras[0] for cameras in fits}) == len(sources):
            return tuple(cameras[0] for cameras in fits)
    return ()


def camera_for(camera: Camera, source: Source) -> Camera:
    """The camera at the source's size: rescaled if the shape is the same, unchanged if it is only padded."""
    size = np.array(source.size)
    if camera.size is None:
        centre = camera.matrix[:2, 2]
        if np.abs(centre / size - 0.5).max() > _MOST_OFF_CENTRE:
            raise AptuiError(
                f"{source.name} is {_size(source.size)}, but its calibration states no size and seems made for about "
                f"{2 * centre[0]:.0f}x{2 * centre[1]:.0f}. Add image_width and image_height to the calibration."
            )
        return replace(camera, size=source.size)
    scale = size / camera.size
    if camera.size != source.size and abs(scale[0] * camera.size[1] - size[1]) < 1:
        log.info("%s is %s; its calibration at %s is rescaled.", source.name, _size(source.size), _size(camera.size))
        # Pixel centres lie at integers, so the corner that stays put is at -0.5.
        resize = np.array([[scale[0], 0, (scale[0] - 1) / 2], [0, scale[1], (scale[1] - 1) / 2], [0, 0, 1]])
        return replace(camera, matrix=resize @ camera.matrix, size=source.size)
    if np.abs(size - camera.size).max() <= _MOST_PADDING:
        return replace(camera, size=source.size)
    turned = " It seems to be turned on its side." if camera.size == source.size[::-1] else ""
    raise AptuiError(
        f"{source.name} is {_size(source.size)}, but its camera was calibrated at {_size(camera.size)}, a size of "
        f"another shape.{turned} Record at the calibrated size, or calibrate again."
    )


def _size(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
