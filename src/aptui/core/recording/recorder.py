"""Cutting whole tracks into takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.learning.encoding import position_columns
from aptui.core.motion import Take, Track
from aptui.core.recording.cuts import Cut, group, split_at_home, within_limits
from aptui.core.recording.editing import trim
from aptui.core.recording.habits import LEAST_EVIDENCE, settle
from aptui.core.recording.moves import Pace
from aptui.core.recording.settings import RecorderSettings

MOST_COMPANIONS = 8  # more objects than this are a crowd, not a scene to learn relations in


@dataclass(frozen=True)
class Recording:
    """The takes, and those set aside with the reason for each."""

    takes: list[Take]
    set_aside: list[tuple[Take, str]]


def record(
    tracks: Sequence[Track],
    settings: RecorderSettings | None = None,
    *,
    label: str = "",
    forced: Sequence[tuple[float, float]] = (),
) -> Recording:
    """Cut tracks into takes, numbered from 1 in order of time.

    `forced` gives the start and end times of takes that replace whatever the triggers find there. Each take
    also gets the positions of the other objects, as the columns `NAME.x` and so on.
    """
    settings = settings or RecorderSettings()
    wholes = [track.as_take("", label) for track in tracks if len(track) > 1]
    if settings.cut_at == "auto" and _pass_through(wholes):
        settings = settings.model_copy(update={"cut_at": "appearances"})
    found = [(cut, whole) for whole in wholes for cut in _with_forced(find_cuts(whole, settings), forced)]
    nameless = {(track.object, track.origin) for track in tracks if not track.named}
    files = {
        origin for _, origin in nameless if origin
    }  # a track's file says where a take is from, unless it has several
    recording = Recording([], [])
    for cut, whole in sorted(found, key=lambda pair: pair[0].start):
        take = cut_out(whole, cut, wholes)
        if len(take) < 2:
            continue
        if (take.object, take.origin) in nameless:
            take = replace(take, object="", origin=take.origin if len(nameless) == len(files) else take.object)
        if cut.aside:
            recording.set_aside.append((replace(take, id=f"aside-{len(recording.set_aside) + 1}"), cut.aside))
        else:
            recording.takes.append(replace(take, id=str(len(recording.takes) + 1)))
    return recording


def find_cuts(track: Take, settings: RecorderSettings) -> list[Cut]:
    """Where the takes of one object's whole track lie."""
    pace = Pace(track)
    moves = pace.moves(pace.levels(), settings)
    if not settings.start and pace.only_sways(moves):
        return []
    settings = settle(moves, settings, ended=True)
    cuts, _ = group(split_at_home(track, moves, settings), settings)
    return list(within_limits(cuts, settings))


def cut_out(track: Take, cut: Cut, scene: Sequence[Take]) -> Take:
    """One take of a track, with where the scene's other objects were meanwhile, or were last seen."""
    take = trim(track, cut.start, cut.end)
    extras = dict(take.extras)
    for other in scene if len(scene) <= MOST_COMPANIONS else ():
        if other.object != track.object and other.origin == track.origin and len(other):
            first, last = np.searchsorted(other.times, [cut.start, cut.end])
            near = slice(max(first - 1, 0), last + 1)  # `interp` copies what it is given
            columns = position_columns(other.object, other.dimensions)
            for name, column in zip(columns, other.positions[near].T, strict=True):
                extras[name] = np.interp(take.times, other.times[near], column)
    return replace(take, extras=extras)


def _pass_through(tracks: Sequence[Take]) -> bool:
    """Whether the objects come and go, as vehicles do, so that each visit is a take whatever its stops."""
    if len(tracks) < LEAST_EVIDENCE:
        return False
    span = max(track.times[-1] for track in tracks) - min(track.times[0] for track in tracks)
    return bool(np.median([track.duration for track in tracks]) < span / 2)


def _with_forced(cuts: list[Cut], forced: Sequence[tuple[float, float]]) -> list[Cut]:
    for start, end in forced:
        if not start < end:
            raise AptuiError(f"The forced take from {start:g} s to {end:g} s is empty. Give its start first.")
    free = [cut for cut in cuts if not any(cut.start < end and start < cut.end for start, end in forced)]
    return free + [Cut(start, end) for start, end in forced]
