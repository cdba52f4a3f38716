"""The distinctly coloured things that move in one camera's pictures."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Frame, Size
from aptui.core.vision.objects import Box

Tints = NDArray[np.float32]
"""Colour without brightness, as two opponent axes: grey is 0, and a pure primary has length 1."""

_GLIMPSE_PIXELS = 130_000  # a quarter of 1080p each way
_OPPONENTS = np.array([[-0.5, -0.5, 1], [-(0.75**0.5), 0.75**0.5, 0], [1, 1, 1]], dtype=np.float32)
_DARKNESS = 60  # added to the sum of the channels, so that noise in dark places is not taken for colour
_DISTINCT = 0.09  # the least difference of tint that counts; compression and shadows make about half of it
_HUE_SPREAD = 0.3  # the tangent of the angle by which one thing's hue may vary
_BINS = 64
_MOST_COLOURS = 10
_LEAST_PIXELS, _MOST_SHARE, _MOST_BLOBS = 12, 0.25, 12
_LEAST_SOLIDITY = 0.8
_NEW_SHARE = 0.25  # of a blob's pixels, which must differ from the usual picture for it to have moved

_HUE_NAMES = {
    18: "red", 42: "orange", 70: "yellow", 160: "green", 200: "turquoise", 255: "blue", 295: "purple", 340: "pink",
    361: "red",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A small copy of a frame."""

    index: int
    time: float
    size: Size
    image: Image

    @classmethod
    def of(cls, frame: Frame) -> Self:
        width, height = frame.size
        shrink = max(1, int(np.ceil(np.sqrt(width * height / _GLIMPSE_PIXELS))))
        return cls(frame.index, frame.time, frame.size, frame.to_bgr((width // shrink, height // shrink)))


@dataclass(frozen=True, eq=False)
class Spot:
    """A blob that has moved, in the full picture's pixels. `merit` is how good a sample its `box` would be."""

    centre: Floats
    area: float
    box: Box
    colour: Floats
    contrast: float
    merit: float


@dataclass(frozen=True, eq=False)
class Mover:
    """One colour's spots in each glimpse, largest first."""

    spots: list[list[Spot]]

    @property
    def leading(self) -> list[Spot]:
        return [spots[0] for spots in self.spots if spots]

    @property
    def colour(self) -> Floats:
        """Blue, green and red."""
        return cast(Floats, np.median([spot.colour for spot in self.leading], axis=0))

    @property
    def contrast(self) -> float:
        return float(np.median([spot.contrast for spot in self.leading]))

    @property
    def count(self) -> int:
        """How many things have this colour: as many as show at once in a third of the glimpses that show any."""
        return int(np.quantile([len(spots) for spots in self.spots if spots], 2 / 3, method="lower"))


def tints_of(image: Image) -> Tints:
    mixed = cv2.transform(image.astype(np.float32), _OPPONENTS)
    return cast(Tints, mixed[..., :2] / (mixed[..., 2:] + _DARKNESS))


def colour_name(colour: Floats) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(colour[::-1] / 255))
    if saturation < 0.15:
        return "white" if value > 0.7 else "grey" if value > 0.25 else "black"
    return next(name for limit, name in _HUE_NAMES.items() if 360 * hue < limit)


def is_dull(colour: Floats) -> bool:
    """Whether it is nearly black or could be skin, which in any shade is a dull orange."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(colour[::-1] / 255))
    return value < 0.22 or ((360 * hue + 10) % 360 < 55 and saturation < 0.65)


def find_movers(glimpses: Sequence[Glimpse]) -> list[Mover]:
    """The colours that compact, moving blobs have, most distinct first."""
    tints = [cast(Tints, cv2.blur(tints_of(glimpse.image), (3, 3))) for glimpse in glimpses]
    usual = np.median(tints[:: 1 + len(tints) // 20], axis=0)
    scene = np.median(usual.reshape(-1, 2), axis=0)
    changed = [cv2.magnitude(*cv2.split(tint - usual)) > _DISTINCT for tint in tints]
    movers: list[Mover] = []
    for direction in _common_tints(np.concatenate([t[c] for t, c in zip(tints, changed, strict=True)]) - scene):
        spots = [_spots(*view, scene, direction) for view in zip(glimpses, tints, changed, strict=True)]
        mover = Mover(_full_sized(spots))
        if _travels(mover) and mover.contrast > _DISTINCT:
            movers.append(mover)
    movers.sort(key=lambda mover: -mover.contrast * len(mover.leading))
    kept: list[Mover] = []
    for mover in movers:
        if not any(_same_thing(mover, other) for other in kept):
            kept.append(mover)
    return sorted(kept, key=lambda mover: -mover.contrast)


def _common_tints(tints: Tints) -> list[Floats]:
    """The peaks of the tints' histogram, which is weighted towards strong colour: blur and edges only dilute it."""
    redness, greenness = tints[:: 1 + len(tints) // 300_000].T
    counts, edges, _ = np.histogram2d(redness, greenness, bins=_BINS, range=[(-1.2, 1.2)] * 2)
    centres = (edges[1:] + edges[:-1]) / 2
    strength = np.hypot(*np.meshgrid(centres, centres))
    weights = cv2.GaussianBlur(counts, (5, 5), 0.8) * strength**2
    peaks = (weights == cv2.dilate(weights, np.ones((3, 3)))) & (strength > _DISTINCT) & (counts > _LEAST_PIXELS / 2)
    return list(centres[np.argwhere(peaks)[np.argsort(-weights[peaks])[:_MOST_COLOURS]]])


def _spots(glimpse: Glimpse, tints: Tints, changed: NDArray[np.bool_], scene: Tints, tint: Floats) -> list[Spot]:
    """The blobs of a tint that have moved, are compact, and lie wholly in the picture."""
    axes = np.array([tint, [-tint[1], tint[0]]]) / (tint @ tint)
    along, across = cv2.split(cv2.transform(tints, np.column_stack([axes, -axes @ scene])))
    mask = ((along > 0.6) & (np.abs(across) < _HUE_SPREAD * along)).view(np.uint8)
    outlines = [o for o in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0] if len(o) > 3]
    scale, spots = np.array(glimpse.size) / mask.shape[::-1], []
    for outline in outlines:
        area, (x, y, width, height) = cv2.contourArea(outline), cv2.boundingRect(outline)
        inside = x > 0 and y > 0 and x + width < mask.shape[1] and y + height < mask.shape[0]
        if not inside or not _LEAST_PIXELS <= area <= _MOST_SHARE * mask.size:
            continue
        margin = 3 + min(width, height) // 4
        left, top = max(0, x - margin), max(0, y - margin)
        window = np.s_[top : y + height + margin, left : x + width + margin]
        blob = np.zeros_like(mask[window])
        cv2.drawContours(blob, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
        solidity = area / cv2.contourArea(cv2.convexHull(outline))
        if solidity < _LEAST_SOLIDITY or changed[window][blob > 0].mean() < _NEW_SHARE:
            continue
        _, depth, _, deepest = cv2.minMaxLoc(cv2.distanceTransform(blob & mask[window], cv2.DIST_L2, 3))
        half = np.maximum(0.55 * (depth - 0.5) * scale, 1)
        corner = np.maximum(np.rint((np.add(deepest, (left, top)) + 0.5) * scale - half), 0)
        own, around = (np.median(tints[window][blob == value], axis=0) for value in (1, 0))
        contrast = float(np.linalg.norm(own - around))
        centre = (np.argwhere(blob).mean(axis=0)[::-1] + (left, top) + 0.5) * scale - 0.5
        box = Box(*corner.astype(int).tolist(), *np.rint(2 * half).astype(int).tolist())
        colour = np.median(glimpse.image[window][blob > 0], axis=0)
        roundness = min(1.0, np.pi * depth**2 / area)
        spots.append(Spot(centre, area * scale.prod(), box, colour, contrast, contrast * solidity * roundness))
    return sorted(spots, key=lambda spot: -spot.area)[:_MOST_BLOBS]


def _full_sized(spots: list[list[Spot]]) -> list[list[Spot]]:
    """Without the specks and splinters that are far smaller than this colour's usual largest blob."""
    least = np.quantile([each[0].area for each in spots if each] or [0], 0.75) / 4
    return [[spot for spot in each if spot.area > least] for each in spots]


def _travels(mover: Mover) -> bool:
    """Whether it shows in several places, unlike a lamp that blinks."""
    spots = mover.leading
    if len(spots) < 2:
        return False
    reach = np.linalg.norm(np.ptp([spot.centre for spot in spots], axis=0))
    return bool(reach > np.sqrt(np.median([spot.area for spot in spots])) / 2)


def _same_thing(first: Mover, second: Mover) -> bool:
    """Whether two colours are shades of one thing: they lie together, or one is a paler form of the other."""
    together = [
        any(np.linalg.norm(a.centre - b.centre) < 0.6 * np.sqrt(max(a.area, b.area)) for a in ours for b in theirs)
        for ours, theirs in zip(first.spots, second.spots, strict=True)
        if ours and theirs
    ]
    return bool(np.mean(together) > 0.5) if together else hue_angle(first.colour, second.colour) < _HUE_SPREAD


def hue_angle(first: Floats, second: Floats) -> float:
    """Between two colours, in radians."""
    a, b = (complex(*_OPPONENTS[:2] @ colour) for colour in (first, second))
    return abs(float(np.angle(a * b.conjugate())))
