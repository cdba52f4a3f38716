"""Proposing objects, and learning one from boxes that the user places."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic, sleep
from typing import NamedTuple

import cv2
import numpy as np

from aptui.core.arrays import Image
from aptui.core.capture.frame import Frame
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.progress import Progress, silent
from aptui.core.session import Session
from aptui.core.setup.objects import borrowed
from aptui.core.setup.tap import readable_sources, running
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.tracking.discovery.colours import colour_name
from aptui.core.tracking.discovery.objects import discover_in_recordings, discover_objects
from aptui.core.vision.objects import Appearance, Box, ColouredObject, ViewSettings
from aptui.core.vision.palette import Palette
from aptui.core.vision.view import filtered

_FRAME_INTERVAL = 0.2  # seconds between the frames that are studied
_FRAMES_A_TRY, _FRAMES_KEPT = 15, 30
_LONGEST_SEARCH = 45.0  # seconds: time to walk to the table
_BOX_SHARE = 1 / 80  # of the picture's width: inside anything that is large enough to track well


class Evidence(NamedTuple):
    """A frame that shows an object, the box in which it was sampled, and the pixels that have its colour."""

    frame: Frame
    box: Box
    mask: Image


@dataclass(frozen=True, eq=False)
class Proposal:
    """`evidence` is None for a camera that had no good look. `resembles` names a known object of this colour."""

    thing: ColouredObject
    evidence: tuple[Evidence | None, ...]
    resembles: str


def propose_objects(session: Session, progress: Progress = silent) -> list[Proposal]:
    """The coloured things that move, at least one. A replay is searched whole; cameras are watched until one shows."""
    rig = running(session).rig
    if session.replay is None:
        return _watch_for_objects(session, progress)
    with readable_sources(session) as sources:
        things = discover_in_recordings(sources, rig, progress)
        return [_proposal(session, thing, lambda camera, index: frame_at(sources[camera], index)) for thing in things]


def _watch_for_objects(session: Session, progress: Progress) -> list[Proposal]:
    pipeline, began = running(session), monotonic()
    recent = [deque[Frame](maxlen=_FRAMES_KEPT) for _ in pipeline.feeds]

    def fetch(camera: int, index: int) -> Frame:
        return next(frame for frame in recent[camera] if frame.index == index)

    while monotonic() - began < _LONGEST_SEARCH:
        for _ in range(_FRAMES_A_TRY):
            progress("Move the object about", 0, None)
            for frames, feed in zip(recent, pipeline.feeds, strict=True):
                frames.extend([feed.latest.frame] if feed.latest else [])
            sleep(_FRAME_INTERVAL)
        if things := discover_objects([list(frames) for frames in recent], pipeline.rig):
            return [_proposal(session, thing, fetch) for thing in things]
    raise AptuiError("No distinctly coloured thing moved in view of the cameras. Try again, or point at it with a box.")


def _proposal(session: Session, thing: ColouredObject, fetch: Callable[[int, int], Frame]) -> Proposal:
    evidence: list[Evidence | None] = []
    resembles = ""
    for camera, appearance in enumerate(thing.appearances):
        if not appearance.samples:
            evidence.append(None)
            continue
        frame, box = fetch(camera, appearance.samples[0].frame), appearance.samples[0].box
        evidence.append(Evidence(frame, box, mask_of(appearance, frame)))
        middle = round(box.centre.imag), round(box.centre.real)
        for known in session.project.settings.objects:
            if any(mask_of(own, frame)[middle] for own in known.appearances[camera : camera + 1] if own.colours):
                resembles = known.name
    return Proposal(thing, tuple(evidence), resembles)


def mask_of(appearance: Appearance, frame: Frame) -> Image:
    """255 where the frame has the colours learned, and 0 elsewhere."""
    return _tracker(appearance).mask(frame, "it")


def likely_box(frame: Frame, known: Sequence[Appearance] = ()) -> Box:
    """Where to offer a sample box: on the colours already `known`, or else on the picture's most vivid spot."""
    width, height = frame.size
    side = max(2, round(_BOX_SHARE * width))
    appearance = borrowed(known)
    if appearance.colours and (seen := _tracker(appearance).step(frame).get("it")):
        x, y = seen.x, seen.y
    else:
        planes = [cv2.blur(plane, (side, side)).astype(np.float32) for plane in (frame.u, frame.v)]
        vividness = np.hypot(*(plane - np.median(plane[::4, ::4]) for plane in planes))
        row, column = divmod(int(vividness.argmax()), vividness.shape[1])
        x, y = 2 * column, 2 * row
    left, top = (int(np.clip(place - side / 2, 0, most - side)) for place, most in ((x, width), (y, height)))
    return Box(left, top, side, side)


def sampled(appearance: Appearance, frame: Frame, box: Box, view: ViewSettings) -> Appearance:
    """The appearance after it has learned from a box, on the picture as the tracker will see it."""
    return appearance.with_sample(filtered(frame, view), box)


def colour_of(appearances: Sequence[Appearance]) -> tuple[str, str]:
    """The name and the "#rrggbb" of the colour learned; both empty if there is none yet."""
    colours = borrowed(appearances).colours
    if colours is None:
        return "", ""
    mean = Palette.parse(colours.inside).mean
    return colour_name(mean), "#" + np.rint(mean[::-1]).astype(np.uint8).tobytes().hex()


def _tracker(appearance: Appearance) -> CameraTracker:
    return CameraTracker([ColouredObject(name="it", appearances=(appearance,))])
