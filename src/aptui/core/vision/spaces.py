"""Colour spaces, each reduced to the two coordinates that do not describe brightness."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aptui.core.capture.frame import BT601

ColourSpace = Literal["rg", "ycbcr", "hsv", "hsl", "lab"]
Reals = NDArray[np.floating]
Chroma = NDArray[np.complexfloating]

_PRIMARIES = np.exp(2j * np.pi / 3 * np.array([2, 1, 0])).astype(np.complex64)
_BLACK = 1e-3  # keeps divisions finite
_SRGB_TO_XYZ = np.array([[0.1805, 0.3576, 0.4124], [0.0722, 0.7152, 0.2126], [0.9505, 0.1192, 0.0193]])


def chroma(colours: Reals, space: ColourSpace) -> Chroma:
    """Colours, shape (..., 3) as blue, green and red from 0 to 255, as points in the space's plane.

    Grey is at 0 and a pure primary is about 1 away, so the angle is a hue that wraps round by itself.
    """
    blue, green, red = np.moveaxis(colours / 255, -1, 0)
    return _SPACES[space](blue, green, red)


def brightness(colours: Reals) -> Reals:
    """Luma from 0 to 255, for colours of shape (..., 3)."""
    return np.asarray(colours @ BT601.from_bgr[0, :3] * (255 / 219))


def _normalised(blue: Reals, green: Reals, red: Reals) -> Chroma:
    return np.asarray((blue * _PRIMARIES[0] + green * _PRIMARIES[1] + red) / (blue + green + red + _BLACK))


def _ycbcr(blue: Reals, green: Reals, red: Reals) -> Chroma:
    cb, cr = np.tensordot(BT601.from_bgr[1:, :3], [blue, green, red], 1)
    return np.asarray(2 * (cr - 1j * cb))


def _hexagon(blue: Reals, green: Reals, red: Reals) -> tuple[Chroma, Reals, Reals]:
    """The hue as an angle with the channels' range as its length; the largest channel; the smallest."""
    most, least = np.maximum(np.maximum(blue, green), red), np.minimum(np.minimum(blue, green), red)
    span = most - least + 1e-9
    sextant = np.select(
        [most == red, most == green], [(green - blue) / span, 2 + (blue - red) / span], 4 + (red - green) / span
    )
    return span * np.exp(1j * np.pi / 3 * sextant), most, least


def _hsv(blue: Reals, green: Reals, red: Reals) -> Chroma:
    hue, most, _ = _hexagon(blue, green, red)
    return np.asarray(hue / (most + _BLACK))


def _hsl(blue: Reals, green: Reals, red: Reals) -> Chroma:
    hue, most, least = _hexagon(blue, green, red)
    return np.asarray(hue / (1 - abs(most + least - 1) + _BLACK))


def _hunter_lab(blue: Reals, green: Reals, red: Reals) -> Chroma:
    encoded = np.array([blue, green, red])
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    x, y, z = np.tensordot(_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(axis=1, keepdims=True), linear, 1)
    return np.asarray((1.723 * (x - y) + 0.672j * (y - z)) / np.sqrt(y + _BLACK**2))


_SPACES: dict[ColourSpace, Callable[[Reals, Reals, Reals], Chroma]] = {
    "rg": _normalised,
    "ycbcr": _ycbcr,
    "hsv": _hsv,
    "hsl": _hsl,
    "lab": _hunter_lab,
}
