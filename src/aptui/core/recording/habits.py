"""Noticing how a person separates takes: by lifting the object out of view, or by carrying it back."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.recording.moves import Move
from aptui.core.recording.settings import MOST_ZONES, RecorderSettings, Zone

log = logging.getLogger(__name__)

LEAST_EVIDENCE = 3  # repetitions that make a habit
MOST_MOVES_A_TAKE = 3  # with more, the rests between them are what separates takes
LEAST_ROUNDS = 5  # that make a habit of going there and back between scattered places, which chance mimics more easily
PLACE_SHARE = 0.25  # of the usual move's size: rests this close are at one place


def settle(moves: Sequence[Move], settings: RecorderSettings, ended: bool = False) -> RecorderSettings:
    """The settings with what was left open filled in, or the same object if the moves show no habit.

    Once the recording has `ended`, there is no more evidence to wait for.
    """
    if not moves:
        return settings
    radius = PLACE_SHARE * float(np.median([move.size for move in moves]))
    if settings.cut_at == "home" and not settings.zones and radius:
        return settings.model_copy(update={"zones": (_zone(moves[0].origin, radius),)})
    if settings.cut_at != "auto" or settings.zones or settings.heading or settings.start or settings.stop:
        return settings
    if _leaves_between_takes(moves, radius, ended):
        return settings.model_copy(update={"cut_at": "appearances"})
    zones = _start_zones(moves, radius)
    # Many zones are scattered starts that happen to lie near each other, and a later start may miss them all.
    heading = None if 0 < len(zones) < LEAST_EVIDENCE else _heading(moves)
    zones = () if heading else zones
    if not (zones or heading):
        return settings
    if not settings.keep_returns:
        log.warning(
            "Every other take is a return trip%s. Return trips are set aside, so that the task is not learned "
            "backwards.",
            f" to the start zone {' or '.join(map(str, zones))}" if zones else "",
        )
    return settings.model_copy(update={"zones": zones, "heading": heading})


def _zone(centre: Floats, radius: float) -> Zone:
    return Zone(centre=tuple(centre.tolist()), radius=radius)


def _leaves_between_takes(moves: Sequence[Move], radius: float, ended: bool) -> bool:
    """Whether the object keeps coming back somewhere else, unlike one that a hand merely covers."""
    arrivals = [index for index, move in enumerate(moves) if move.appeared and index]
    jumps = sum(np.linalg.norm(moves[index].origin - moves[index - 1].destination) > radius for index in arrivals)
    moves_a_visit = np.diff([0, *arrivals, len(moves)])
    if len(arrivals) == 1:  # little to go by, so each visit may have only one stop
        return bool(ended and jumps and moves_a_visit.max() == 2)
    enough = jumps >= max(LEAST_EVIDENCE - 1, len(arrivals) / 2)
    return bool(enough and np.quantile(moves_a_visit, 0.8) <= MOST_MOVES_A_TAKE)


def _heading(moves: Sequence[Move]) -> tuple[float, ...] | None:
    """The way that the first move and every other one go, about equally far, if the moves between lead back.

    This finds return trips when the task is shown in another place each time. One fumble would change which moves are
    the odd ones, so the first rounds decide, and the rest need only alternate most of the time.
    """
    first = moves[: 2 * LEAST_ROUNDS - 1]
    if len(first) < 2 * LEAST_ROUNDS - 1 or any(move.appeared for move in first[1:]):
        return None
    there, back = first[::2], first[1::2]
    directions, sizes = np.array([move.direction for move in there]), [move.size for move in there]
    one, other = divmod(int((directions @ directions.T).argmin()), len(there))
    heading = tuple((directions[one] + directions[other]).tolist())
    alike = all(move.goes_along(heading) for move in there) and max(sizes) < 1.5 * min(sizes)
    leads_back = np.mean([move.direction @ heading < 0 for move in back]) >= 0.75
    along = [move.goes_along(heading) for move in moves]
    alternates = not any(along[1 : len(first) : 2]) and np.mean(np.diff(along)) >= 0.8
    return heading if alike and leads_back and alternates else None


def _start_zones(moves: Sequence[Move], radius: float) -> tuple[Zone, ...]:
    """The places to which the object is brought back in view after each short round of moves, if there are such."""
    rests = np.array([move.origin for move in moves] + [moves[-1].destination])
    places = _places(rests, radius)
    if places is None:
        return ()
    steps = Counter(pairwise(places))
    # Returns from one place may lead to several starts.
    starts, grown = set[int](), {places[0]}
    while grown != starts:
        starts = grown
        ends = {origin for origin, destination in steps if destination in starts}
        grown = starts | {to for (origin, to), count in steps.items() if origin in ends and count > len(moves) / 50}
    arrivals = [index for index, place in enumerate(places) if place in starts]
    rounds = [
        1 < last - first <= MOST_MOVES_A_TAKE + 1 and not any(move.appeared for move in moves[first + 1 : last])
        for first, last in pairwise(arrivals)
    ]
    covered = arrivals[-1] >= len(moves) - MOST_MOVES_A_TAKE - 1
    if sum(rounds) < max(LEAST_EVIDENCE, 0.8 * len(rounds), 2 * len(starts)) or not covered:
        return ()
    return tuple(_zone(rests[np.equal(places, start)].mean(axis=0), radius) for start in sorted(starts))


def _places(rests: Floats, radius: float) -> list[int] | None:
    """A number for each rest, equal for rests at one place; None if they are scattered over very many."""
    centres, places = rests[:1], []
    for rest in rests:
        distances = np.linalg.norm(centres - rest, axis=1)
        if distances.min() <= radius:
            places.append(int(distances.argmin()))
        elif len(centres) < MOST_ZONES:
            places.append(len(centres))
            centres = np.vstack([centres, rest])
        else:
            return None
    return places
