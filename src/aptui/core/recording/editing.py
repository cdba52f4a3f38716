"""Trimming, splitting and joining takes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.motion import Take
from aptui.core.recording.moves import find_levels, find_moves, sample_interval
from aptui.core.recording.settings import RecorderSettings


def trim(take: Take, start: float, end: float) -> Take:
    """The samples from `start` to `end`, both included."""
    return take.select(slice(take.times.searchsorted(start), take.times.searchsorted(end, "right")))


def split(take: Take, times: Sequence[float] | None = None) -> list[Take]:
    """Pieces named `ID.1`, `ID.2` and so on, cut at the given times or else in the middle of each rest."""
    if times is None:
        moves = find_moves(take, find_levels(take), RecorderSettings())
        times = [(before.end + after.start) / 2 for before, after in pairwise(moves)]
    inner = sorted({int(index) for index in np.searchsorted(take.times, times) if 2 <= index <= len(take) - 2})
    if not inner:
        return [take]
    return [
        replace(take.select(slice(first, last)), id=f"{take.id}.{number}")
        for number, (first, last) in enumerate(pairwise([0, *inner, len(take)]), 1)
    ]


def join(takes: Sequence[Take]) -> Take:
    """One take with the id of the first given, the first label among them, and the columns that all have.

    Takes that do not overlap in time are joined in order of time. Otherwise each has its own clock, and they
    follow one another in the order given.
    """
    head = takes[0]
    for take in takes:
        if take.dimensions != head.dimensions or (take.unit and head.unit and take.unit != head.unit):
            raise AptuiError(f"Takes {head.id} and {take.id} differ in dimensions or unit, so they cannot be joined.")
    pieces = sorted(takes, key=lambda take: take.times[0])
    if all(before.times[-1] <= after.times[0] for before, after in pairwise(pieces)):
        clocks = [piece.times for piece in pieces]
    else:
        pieces, clocks = list(takes), [head.times]
        for piece in pieces[1:]:
            clocks.append(piece.times - piece.times[0] + clocks[-1][-1] + sample_interval(head.times))
    times = np.concatenate(clocks)
    shared = [name for name in head.extras if all(name in piece.extras for piece in pieces)]
    joined = replace(
        head,
        times=times,
        positions=np.concatenate([piece.positions for piece in pieces]),
        label=next((take.label for take in takes if take.label), ""),
        extras={name: np.concatenate([piece.extras[name] for piece in pieces]) for name in shared},
    )
    return joined.select(np.diff(times, prepend=-np.inf) > 0)
