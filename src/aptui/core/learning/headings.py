"""Default names for primitives, after the way they go."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.sequences import step_lengths

_COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
_PICTURE = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")
"""In pixels, y grows downwards."""
_CLOSED = 0.25
"""A path whose ends are closer than this share of its length comes back to where it began."""
_BENT = 0.5
"""The cosine between the first and last thirds of a path, below which it has two headings."""


def heading_names(paths: Sequence[Floats], unit: str) -> list[str]:
    """A distinct name for each path (n, D), such as "north 2" or "up then east". East is +x, north +y and up +z."""
    names = [_describe(path, _PICTURE if unit == "px" else _COMPASS) for path in paths]
    totals = Counter(names)
    numbers: Counter[str] = Counter()
    distinct = []
    for name in names:
        numbers[name] += 1
        distinct.append(f"{name} {numbers[name]}" if totals[name] > 1 else name)
    return distinct


def _describe(path: Floats, words: Sequence[str]) -> str:
    length = step_lengths(path).sum()
    if not length:
        return "still"
    third = max(len(path) // 3, 1)
    first, last, whole = path[third] - path[0], path[-1] - path[-1 - third], path[-1] - path[0]
    if np.linalg.norm(whole) < _CLOSED * length:
        return "loop"
    if first @ last < _BENT * np.linalg.norm(first) * np.linalg.norm(last):
        return f"{_heading(first, words)} then {_heading(last, words)}"
    return _heading(whole, words)


def _heading(move: Floats, words: Sequence[str]) -> str:
    if len(move) == 3 and abs(move[2]) > np.hypot(*move[:2]):
        return "up" if move[2] > 0 else "down"
    return words[round(float(np.arctan2(move[1], move[0])) / (np.pi / 4)) % len(words)]
