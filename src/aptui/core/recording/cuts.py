"""Grouping moves into takes, and deciding which to set aside."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.motion import Take
from aptui.core.recording.moves import Move, move_between
from aptui.core.recording.settings import RecorderSettings
from aptui.core.sequences import true_runs


class Cut(NamedTuple):
    """The times between which a take lies, and why it is set aside, if it is."""

    start: float
    end: float
    aside: str = ""


def split_at_home(track: Take, moves: Sequence[Move], settings: RecorderSettings) -> list[Move]:
    """With `cut_at="home"`, the moves split where they pass closest to home without a rest."""
    if settings.cut_at != "home" or not settings.zones:
        return list(moves)
    with np.errstate(over="ignore"):  # everything is infinitely far from a zone of no size
        nearness = reduce(np.minimum, (zone.distance(track.positions) / zone.radius for zone in settings.zones))
    pieces: list[Move] = []
    for move in moves:
        first, last = np.searchsorted(track.times, [move.start, move.end]).tolist()
        along = nearness[first : last + 1]
        # Jitter on the zone's rim must not count as leaving it.
        passes = [
            first + enters + int(along[enters:leaves].argmin())
            for enters, leaves in true_runs(along <= 1.3).tolist()
            if enters > 0 and leaves < len(along) and along[enters:leaves].min() <= 1
        ]
        pieces += [move_between(track, a, b, move.appeared and a == first) for a, b in pairwise([first, *passes, last])]
    return pieces


def group(moves: Sequence[Move], settings: RecorderSettings, ended: bool = True) -> tuple[list[Cut], list[Move]]:
    """The finished takes, and the moves of one that may still go on. With `ended`, none goes on."""
    cuts: list[Cut] = []
    pending: list[Move] = []

    def close(aside: str = "") -> None:
        if pending:
            cuts.append(Cut(pending[0].start, pending[-1].end, aside))
            pending.clear()

    def at_start(position: Floats) -> bool:
        return any(zone.contains(position) for zone in settings.zones)

    def goes_back(move: Move) -> bool:
        return not move.goes_along(settings.heading) if settings.heading else at_start(move.destination)

    by_visit = settings.cut_at == "appearances"
    for move in moves:
        if move.appeared and (by_visit or settings.cut_at != "home" or at_start(move.origin)):
            close()
        if settings.zones and not pending and not at_start(move.origin):
            cuts.append(Cut(move.start, move.end, "it begins outside the start zone"))
        elif pending and settings.cut_at in ("auto", "rests") and goes_back(move):
            close()
            cuts.append(Cut(move.start, move.end, "it is a return trip"))
        else:
            pending.append(move)
            if not by_visit and (at_start(move.destination) or not (settings.zones or settings.heading)):
                close()
    if ended:
        close()
    return [cut._replace(aside="") for cut in cuts] if settings.keep_returns else cuts, pending


def within_limits(cuts: Sequence[Cut], settings: RecorderSettings, last_end: float = -np.inf) -> Iterator[Cut]:
    """The cuts with the shortest take, the longest take and the wait applied. Nothing is dropped."""
    for start, end, aside in cuts:
        if aside:
            yield Cut(start, end, aside)
        elif end - start < settings.shortest:
            yield Cut(start, end, f"it is shorter than {settings.shortest:g} s")
        elif settings.wait and start - last_end < settings.wait:
            yield Cut(start, end, f"it starts within {settings.wait:g} s of the last take")
        else:
            last_end = min(end, start + (settings.longest or np.inf))
            yield Cut(start, last_end)
            if last_end < end:
                yield Cut(last_end, end, f"it is what came after the longest take, {settings.longest:g} s")
