"""Inspecting sources and rigs."""

from contextlib import closing

import numpy as np

from aptui.core.capture.frame import Source
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.inspection.report import Inspection
from aptui.core.progress import Progress
from aptui.core.text import counted

_LIVE_SECONDS = 2.0
_GAP = 1.5
"""An interval this many times the usual one has lost a frame."""

_DARK = 40
"""A mean luma below which colours are mostly noise."""


def inspect_source(source: Source, progress: Progress) -> Inspection:
    """Decodes all of a recording, or two seconds of a live source."""
    times, brightness, colourful = list[float](), [], False
    with closing(source.frames()) as frames:
        for frame in frames:
            progress("Reading", len(times), source.frame_count)
            if len(times) % 10 == 0:
                brightness.append(frame.y[::8, ::8].mean())
                colourful = colourful or bool(max(np.ptp(frame.u), np.ptp(frame.v)) > 4)
            times.append(frame.time)
            if source.live and times[-1] - times[0] > _LIVE_SECONDS:
                break
    steps = np.diff(times) if len(times) > 1 else np.array([1 / source.rate])
    usual = float(np.median(steps))
    facts = {
        "name": source.name,
        "size": f"{source.size[0]}x{source.size[1]}",
        "frames": len(times),
        "seconds": float(times[-1] - times[0] + usual),
        "rate": float(1 / steps.mean()),
        "longest_interval": float(steps.max()),
    }
    problems = []
    if gaps := int((steps > _GAP * usual).sum()):
        problems.append(f"Frame times are uneven, with {counted(gaps, 'long interval')}. The true times are used.")
    if np.median(brightness) < _DARK:
        problems.append("The picture is very dark. Add light, or lengthen the exposure.")
    if not colourful:
        problems.append("The picture has no colour, so it serves for calibration but not for following colours.")
    return Inspection("stream" if source.live else "video", facts, (), problems)


def inspect_rig(rig: Rig) -> Inspection:
    first = rig.cameras[0]
    own_frame = np.allclose(first.rotation, np.eye(3)) and np.allclose(first.translation, 0)
    facts = {
        "cameras": len(rig.cameras),
        "baseline": rig.baseline,
        "unit": rig.unit or None,
        "world": rig.world or ("first camera" if own_frame else None),
    }
    problems = []
    if len(rig.cameras) == 1 and not first.centre[2]:
        problems.append("It has one camera and no ground, so it cannot measure yet. Run `aptui world`.")
    elif not rig.unit:
        problems.append("It states no unit, so lengths are in whatever its board was measured in.")
    if (
        len(rig.cameras) > 1
        and all(camera.centre[2] < 0 < camera.rotation[2, 2] for camera in rig.cameras)
        and not own_frame
    ):
        problems.append("The cameras lie at negative Z, so Z probably points down. `aptui world` sets it up.")
    if any(camera.size is None for camera in rig.cameras):
        problems.append("It states no picture size, so it is right only for video of the size that was calibrated.")
    parts = [_camera_facts(camera, number) for number, camera in enumerate(rig.cameras, 1)]
    problems += [
        f"The lens of camera {part['camera']} does not hold out to the picture's corners. Show the board there too."
        for camera, part in zip(rig.cameras, parts, strict=True)
        if not _holds_at_corners(camera)
    ]
    return Inspection("rig", facts, parts, problems)


def _camera_facts(camera: Camera, number: int) -> dict[str, object]:
    return {
        "camera": camera.name or str(number),
        "size": f"{camera.size[0]}x{camera.size[1]}" if camera.size else None,
        "lens": "fisheye" if camera.fisheye else "ordinary",
        "focal_px": float(camera.matrix[0, 0]),
        **dict(zip("xyz", (camera.centre.round(9) + 0.0).tolist(), strict=True)),
    }


def _holds_at_corners(camera: Camera) -> bool:
    """Whether the distortion can be undone near the corners. A fisheye's may lie outside its image circle."""
    if camera.size is None or camera.fisheye:
        return True
    corners = np.array([[0.05, 0.05], [0.95, 0.05], [0.05, 0.95], [0.95, 0.95]]) * camera.size
    rays = np.column_stack([camera.undistort(corners), np.ones(4)])
    return bool(np.abs(camera.project(rays @ camera.rotation + camera.centre) - corners).max() < 1)
