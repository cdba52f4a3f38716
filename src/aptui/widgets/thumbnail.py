"""A camera's picture in a few thousand cells that change as seldom as they can."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Image, Ints
from aptui.core.capture.frame import BT601, Frame, Size
from aptui.core.vision.objects import Box
from aptui.widgets.grid import UNSET, Grid

Pixels = NDArray[np.float32]
"""Shape (height, width, 3): luma from 0 to 255, and two chromas around 0."""
Manner = Literal["halves", "cells", "shades"]
"""Two pixels a cell; one, which needs no Unicode; or characters of different weight, which need no colour."""

STEPS = np.array([16, 14, 14], np.float32)
FEWEST_HUES = 16
HYSTERESIS = 0.9
"""In steps. A pixel keeps its level until the picture is this far from it, so noise repaints nothing."""
DETAIL = 4
"""Each pixel is searched this finely in each direction for a small coloured thing."""
STANDS_OUT = 24.0
"""The distance in chroma from its surroundings at which something is kept whole rather than averaged away."""
VIVID = 30.0
SHADES = " .:-=+*"
_GREY = np.array([0, 128, 128], np.float32)
_HUES = np.array([0xFF5555, 0xFFFF55, 0x55FF55, 0x55FFFF, 0x5555FF, 0xFF55FF])


def _resized(plane: Image, size: Size) -> Image:
    """Averaged if smaller, and with sharp pixels if larger."""
    if size[0] >= plane.shape[1]:
        return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST_EXACT))
    # Halving is many times faster than averaging over a fractional area.
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        plane = np.asarray(cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR))


def shrink_frame(frame: Frame, part: Box, size: Size) -> Pixels:
    """Part of a frame at a small size, in which a coloured thing smaller than a pixel still has its colour."""
    (width, height), (x, y, across, down) = size, part
    half = np.s_[y // 2 : (y + down + 1) // 2, x // 2 : (x + across + 1) // 2]
    planes = (frame.y[y : y + down, x : x + across], frame.u[half], frame.v[half])
    fine = cv2.merge([_resized(plane, (width * DETAIL, height * DETAIL)) for plane in planes]).astype(np.float32)
    fine -= _GREY
    mean = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    blocks = fine.reshape(height, DETAIL, width, DETAIL, 3).swapaxes(1, 2).reshape(height, width, -1, 3)
    strength = blocks[..., 1] ** 2 + blocks[..., 2] ** 2
    vivid = np.take_along_axis(blocks, strength.argmax(axis=2)[..., None, None], axis=2)[:, :, 0]
    apart = np.linalg.norm((vivid - cv2.medianBlur(mean, 5))[..., 1:], axis=2)
    # A gradual change-over, since a threshold would flicker.
    share = (2 * apart / STANDS_OUT - 1).clip(0, 1)[..., None]
    return np.asarray(mean + share * (vivid - mean), np.float32)


def shrink_mask(mask: Image, part: Box, size: Size) -> Pixels:
    """Part of a mask at a small size. A single pixel that is set stays visible, in grey."""
    cut = (mask[part.y : part.y + part.height, part.x : part.x + part.width] > 0).astype(np.float32)
    share = cv2.resize(cut, size, interpolation=cv2.INTER_AREA)
    pixels = np.zeros((size[1], size[0], 3), np.float32)
    pixels[..., 0] = np.select([share > 0.4, share > 0], [240, 144], 16)
    return pixels


def _rounded(pixels: Pixels) -> Pixels:
    """Luma, saturation and hue are rounded apart. On a square grid of chroma, beige would turn green in the shade."""
    chroma = pixels[..., 1] + 1j * pixels[..., 2]
    rings = np.round(np.abs(chroma) / STEPS[1])
    sector = 2 * np.pi / np.maximum(np.round(2 * np.pi * rings), FEWEST_HUES)
    chroma = STEPS[1] * rings * np.exp(1j * sector * np.round(np.angle(chroma) / sector))
    return np.dstack([np.round(pixels[..., 0] / STEPS[0]) * STEPS[0], chroma.real, chroma.imag]).astype(np.float32)


def quantise(pixels: Pixels, before: Pixels | None, earlier: Pixels | None) -> Pixels:
    """`before` and `earlier` are the last two results. A pixel that has just changed follows the picture exactly, so
    that what passes over it leaves no stain."""
    rounded = _rounded(pixels)
    if before is None or before.shape != pixels.shape:
        return rounded
    moved = (np.abs(pixels - before) > HYSTERESIS * STEPS).any(axis=2, keepdims=True)
    if earlier is not None and earlier.shape == pixels.shape:
        moved |= (before != earlier).any(axis=2, keepdims=True)
    return np.where(moved, rounded, before)


def paint(grid: Grid, left: int, top: int, pixels: Pixels, manner: Manner, dark: bool) -> None:
    """Put quantised pixels on a grid. `dark` is whether the terminal's background is."""
    bgr = cv2.transform(pixels + _GREY, BT601.to_bgr).clip(0, 255).round().astype(np.uint8)
    colours: Ints = bgr @ np.array([1, 1 << 8, 1 << 16])
    area = np.s_[top : top + len(pixels) // (2 if manner == "halves" else 1), left : left + pixels.shape[1]]
    if manner == "halves":
        upper, lower = colours[::2], colours[1::2]
        grid.characters[area] = np.where(upper == lower, " ", "▀")
        grid.ink[area], grid.paper[area] = np.where(upper == lower, UNSET, upper), lower
    elif manner == "cells":
        grid.paper[area] = colours
    else:
        luma, chroma = pixels[..., 0], pixels[..., 1:]
        low, high = np.percentile(luma, (2, 98))
        # Stretched, so that a dim scene shows; in coarse steps, so that the whole picture seldom changes.
        low, high = low // 32 * 32, high // 32 * 32 + 32
        light = ((luma - low) / max(high - low, 96)).clip(0, 0.999)
        shade = ((light if dark else 0.999 - light) * len(SHADES)).astype(int)
        vivid = np.linalg.norm(chroma - np.median(chroma, axis=(0, 1)), axis=2) > VIVID
        hue = np.round(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)[..., 0] / 30).astype(int) % len(_HUES)
        grid.characters[area] = np.where(vivid, "@", np.array(list(SHADES))[shade])
        grid.ink[area] = np.where(vivid, _HUES[hue], UNSET)
