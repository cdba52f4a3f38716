"""What one camera sees. The table is rendered once; a frame is a copy of it with a few patches painted over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import hypot
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import BT601, Frame, Size
from aptui.core.geometry.rig import Camera
from aptui.sim.cameras import pixel_rays
from aptui.sim.table import FLOOR, Sheet

Colour = tuple[int, int, int]
"""Blue, green and red."""
Singles = NDArray[np.float32]

SENSOR_NOISE = 1.5
"""The standard deviation of each plane's noise, in levels out of 255."""
_NOISE_PATTERNS = 5
_BLACK = (16.0, 128.0, 128.0)
_EDGE = 1.4
"""Pixels over which a sharp edge fades, as through a webcam's lens."""
_BLUR_STEPS = 7


@dataclass(frozen=True, eq=False)
class Spot:
    """A level ellipse: a disk, part of a hand, or a shadow.

    `radii` are along x and y, in metres. `softness` is the share of the radius over which its edge fades,
    and `smear` how far it travels while the shutter is open.
    """

    centre: Floats
    radii: tuple[float, float]
    colour: Colour
    opacity: float = 1.0
    softness: float = 0.0
    smear: Floats | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """What is over the table at one moment, lowest first, and how bright the light is."""

    things: Sequence[Spot | Sheet] = ()
    light: float = 1.0


class Renderer:
    """Renders any frame at any time, from any thread. Each frame owns its pixels."""

    def __init__(self, camera: Camera, size: Size, table: Sheet, rng: np.random.Generator) -> None:
        self._camera, self._size = camera, size
        self._rays = pixel_rays(camera, size)
        self._columns, self._rows = (np.arange(side, dtype=np.float32) for side in size)
        # A lamp to one side, and a lens that darkens towards its corners.
        x, y = self._rays[..., 0], self._rays[..., 1]
        self._shade = 1 + 0.15 * x - 0.08 * y - 0.3 * (x * x + y * y)
        seen = cv2.remap(
            table.picture, self._sheet_pixels(table, self._rays), None, cv2.INTER_LINEAR, borderValue=FLOOR
        )
        clean = Frame.from_bgr(cast(Image, cv2.multiply(seen, cv2.merge([self._shade] * 3), dtype=cv2.CV_8U)))
        planes = (clean.y, np.stack([clean.u, clean.v]))
        self._order = rng.integers(_NOISE_PATTERNS, size=1009).tolist()
        noise = SENSOR_NOISE * rng.standard_normal(clean.y.size + 4096, np.float32)
        self._noise, self._backdrops = [], []
        for start in rng.choice(4096, _NOISE_PATTERNS, replace=False):
            # The half level makes up for the rounding down of each conversion to whole levels.
            pattern = [noise[start : start + plane.size].reshape(plane.shape) + 0.5 for plane in planes]
            self._noise.append([grain.astype(np.float16) for grain in pattern])
            self._backdrops.append([(a + b).astype(np.uint8) for a, b in zip(planes, pattern, strict=True)])

    def render(self, scene: Scene, index: int, time: float) -> Frame:
        """The frame with this index, which decides its noise."""
        pattern = self._order[index % len(self._order)]
        luma, chroma = (plane.copy() for plane in self._backdrops[pattern])
        for thing in scene.things:
            patch = self._spot(thing) if isinstance(thing, Spot) else self._sheet(thing)
            if patch is not None:
                _paint(luma, chroma, self._noise[pattern], *patch)
        if scene.light != 1:
            for plane, black in zip((luma, *chroma), _BLACK, strict=True):
                cv2.convertScaleAbs(plane, plane, scene.light, black * (1 - scene.light))
        return Frame(index, time, luma, chroma[0], chroma[1])

    def _window(self, left: float, top: float, right: float, bottom: float) -> tuple[slice, slice] | None:
        """The rows and columns round a box, on even bounds so that they hold whole chroma samples."""
        x0, x1 = max(int(left) & ~1, 0), min(int(right + 3) & ~1, self._size[0])
        y0, y1 = max(int(top) & ~1, 0), min(int(bottom + 3) & ~1, self._size[1])
        return (slice(y0, y1), slice(x0, x1)) if x0 < x1 and y0 < y1 else None

    def _spot(self, spot: Spot) -> "_Patch | None":
        """A spot is small enough for the lens to be taken as linear across it."""
        offsets = np.zeros((6, 3))
        offsets[1, 0], offsets[2, 1] = spot.radii
        offsets[3:5] = -offsets[1:3]
        if spot.smear is not None:
            offsets[5] = spot.smear / 2
        centre, east, north, west, south, ahead = self._camera.project(spot.centre + offsets).tolist()
        smear_x, smear_y = ahead[0] - centre[0], ahead[1] - centre[1]
        # Perspective enlarges the nearer half, so the ellipse is not centred on the picture of the spot's centre.
        x, y = (sum(rim) / 2 - middle for middle, *rim in zip(centre, east, north, west, south, strict=True))
        a, b, c, d = (
            (east[0] - west[0]) / 2,
            (north[0] - south[0]) / 2,
            (east[1] - west[1]) / 2,
            (north[1] - south[1]) / 2,
        )
        area = a * d - b * c
        fade = max(spot.softness, _EDGE / abs(area) ** 0.5)
        wide, high = hypot(a, b) * (1 + fade / 2) + abs(smear_x), hypot(c, d) * (1 + fade / 2) + abs(smear_y)
        window = self._window(x - wide, y - high, x + wide, y + high)
        if window is None:
            return None

        def cover(x: float, y: float) -> Singles:
            across, down = self._columns[window[1]] - x, (self._rows[window[0]] - y)[:, None]
            scale = 1 / (area * fade)
            radius = cv2.magnitude(across * (d * scale) - down * (b * scale), down * (a * scale) - across * (c * scale))
            return cast(Singles, np.minimum(np.maximum(1 / fade + 0.5 - radius, 0), 1))

        if spot.smear is None:
            alpha = cover(x, y)
        else:
            moments = np.linspace(-1, 1, _BLUR_STEPS).tolist()
            alpha = np.mean([cover(x + moment * smear_x, y + moment * smear_y) for moment in moments], axis=0)
        if spot.opacity < 1:
            alpha *= spot.opacity
        colour = _from_black(spot.colour) * self._shade[window][len(alpha) // 2, alpha.shape[1] // 2] + _BLACK
        return window, alpha, float(colour[0]), colour[1:, None, None].astype(np.float32)

    def _sheet(self, sheet: Sheet) -> "_Patch | None":
        """A grey sheet, traced exactly through the lens."""
        height, width = sheet.picture.shape
        grid = np.mgrid[0:width:5j, 0:height:5j, 1:1:1j].reshape(3, -1)
        outline = self._camera.project((sheet.placement @ grid).T)
        window = self._window(*(outline.min(axis=0) - 2), *(outline.max(axis=0) + 2))
        if window is None:
            return None
        pixels = self._sheet_pixels(sheet, self._rays[window])
        grey = cv2.remap(sheet.picture, pixels, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        alpha = cv2.remap(np.ones((height, width), np.float32), pixels, None, cv2.INTER_LINEAR)
        luma = self._shade[window] * grey * (219 / 255) + _BLACK[0]
        return window, cast(Singles, alpha), luma, np.full((2, 1, 1), _BLACK[1], np.float32)

    def _sheet_pixels(self, sheet: Sheet, rays: Singles) -> Singles:
        to_camera = self._camera.rotation @ sheet.placement
        to_camera[:, 2] += self._camera.translation
        return cast(Singles, cv2.perspectiveTransform(rays, np.linalg.inv(to_camera)))


_Patch = tuple[tuple[slice, slice], Singles, Singles | float, Singles]
"""Rows and columns, how much of each pixel is covered, and the luma and chroma that cover it."""


def _paint(
    luma: Image,
    chroma: Image,
    noise: Sequence[NDArray[np.float16]],
    window: tuple[slice, slice],
    alpha: Singles,
    new_luma: Singles | float,
    new_chroma: Singles,
) -> None:
    rows, columns = window
    halved = (slice(None), slice(rows.start // 2, rows.stop // 2), slice(columns.start // 2, columns.stop // 2))
    half_alpha = cv2.resize(alpha, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for old, grain, share, new in (
        (luma[window], noise[0][window], alpha, new_luma),
        (chroma[halved], noise[1][halved], half_alpha, new_chroma),
    ):
        before = old.astype(np.float32)
        old[...] = before + 0.5 + share * (grain + (new - 0.5 - before))


@cache
def _from_black(colour: Colour) -> Floats:
    return BT601.from_bgr[:, :3] @ colour
