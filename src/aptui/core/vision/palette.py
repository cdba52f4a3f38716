"""A set of pixels summed up as a few weighted colours, short enough to store as one line of text."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aptui.core.arrays import Floats

PALETTE_PATTERN = r"^[0-9a-f]{6}:[1-9][0-9]{0,6}( [0-9a-f]{6}:[1-9][0-9]{0,6}){0,999}$"
_MOST_COLOURS = 48
_FOCUS_WIDTH = 30.0
_PARTS = 100_000


@dataclass(frozen=True, eq=False)
class Palette:
    """`colours` has shape (n, 3), as blue, green and red from 0 to 255. `shares`, shape (n,), sum to 1."""

    colours: Floats
    shares: Floats

    @classmethod
    def of(cls, pixels: Floats, weights: Floats | None = None, focus: Floats | None = None) -> Self:
        """Merge pixels, shape (n, 3), on the finest grid of chromaticity and brightness that leaves few colours.

        The grid is finest near the colour `focus`, if one is given.
        """
        weights = np.ones(len(pixels)) if weights is None else weights
        position = _grid_position(pixels)
        if focus is not None:
            offset = position - _grid_position(focus[None])
            position = offset / (1 + np.hypot(offset[:, :1], offset[:, 1:2]) / _FOCUS_WIDTH)
        step = 1.0
        while True:
            cells = np.floor(position / step) @ [1 << 20, 1 << 10, 1]
            occupied, cell = np.unique(cells, return_inverse=True)
            if len(occupied) <= _MOST_COLOURS:
                break
            step *= max(1.1, (len(occupied) / _MOST_COLOURS) ** (1 / 3))
        shares = np.bincount(cell, weights).astype(float)
        sums = np.column_stack([np.bincount(cell, weights * channel) for channel in pixels.T])
        return cls(sums / shares[:, None], shares / shares.sum())

    @classmethod
    def parse(cls, text: str) -> Self:
        """The inverse of `str`: entries such as `c82829:310`, a colour as on the web and its weight."""
        entries = [entry.split(":") for entry in text.split()]
        weights = np.array([weight for _, weight in entries], float)
        return cls(np.array([list(bytes.fromhex(code))[::-1] for code, _ in entries], float), weights / weights.sum())

    def __str__(self) -> str:
        codes = [colour[::-1].tobytes().hex() for colour in np.rint(self.colours).astype(np.uint8)]
        order = np.argsort(-self.shares, kind="stable")
        return " ".join(f"{codes[i]}:{max(1, round(self.shares[i] * _PARTS))}" for i in order)

    @property
    def mean(self) -> Floats:
        return self.shares @ self.colours

    def blend(self, other: Self, share: float, focus: Floats | None = None) -> Self:
        """A palette in which `other` has that share."""
        weights = np.concatenate([self.shares * (1 - share), other.shares * share])
        return self.of(np.vstack([self.colours, other.colours]), weights, focus)


def _grid_position(pixels: Floats) -> Floats:
    """Chromaticity and log brightness, in steps that are just too small to matter. Noise near black is damped."""
    total = pixels.sum(axis=1, keepdims=True) + 30
    return np.hstack([(pixels[:, 1:] + 10) / total * 200, np.log(total) * 8])
