"""Choosing one object's takes, and putting them in another object's frame."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aptui.core.cleaning import clean_takes
from aptui.core.errors import AptuiError
from aptui.core.formats.reading.layout import listed
from aptui.core.learning.encoding import filled_column, position_columns
from aptui.core.motion import Take
from aptui.core.text import counted

log = logging.getLogger(__name__)


def takes_of_object(takes: Sequence[Take], name: str = "", relative_to: str = "") -> list[Take]:
    """The takes of the object `name`, or of the only object there is. Several objects are never pooled.

    Takes that name no object count as that object's. With `relative_to`, each take gains that object's position as
    extra columns, if it lacks them, from that object's takes of the same origin and time.
    """
    present = sorted({take.object for take in takes} - {""})
    candidates = [other for other in present if other != relative_to]
    if name and name == relative_to:
        raise AptuiError(f"The object {name!r} cannot be taken relative to itself. Name another with --relative-to.")
    if name and present and name not in present:
        raise AptuiError(f"No take is of an object {name!r}. Choose one with --object: {listed(present)}.")
    if not name and len(candidates) > 1:
        raise AptuiError(
            f"The takes are of several objects. Choose one with --object: {listed(candidates)}. "
            "If a table's object column only numbers the takes, add --columns id=object,object="
        )
    name = name or "".join(candidates)
    chosen = [take for take in takes if take.object in ("", name)]
    if others := sum(take.object not in ("", name, relative_to) for take in takes):
        log.info("Using the takes of %s, and leaving out %s of other objects.", name, counted(others, "take"))
    if not relative_to:
        return chosen
    references = defaultdict(list)
    for reference in clean_takes(take for take in takes if take.object == relative_to):
        if len(reference):
            references[reference.origin].append(reference)
    return [_with_reference(take, relative_to, references[take.origin]) for take in chosen]


def relative_take(take: Take, other: str) -> Take:
    """The take with the position of the object `other` subtracted. Where that was not seen, it is interpolated."""
    columns = position_columns(other, take.dimensions)
    if not all(np.isfinite(take.extras.get(column, np.nan)).any() for column in columns):
        raise AptuiError(
            f"Take {take.id} does not say where {other!r} was. Give it the columns {', '.join(columns)}, "
            "or include a take of that object from the same recording and time."
        )
    reference = np.column_stack([filled_column(take, column) for column in columns])
    extras = {name: column for name, column in take.extras.items() if name not in columns}
    return replace(take, positions=take.positions - reference, extras=extras)


def _with_reference(take: Take, other: str, references: Sequence[Take]) -> Take:
    columns = position_columns(other, take.dimensions)
    known = take.times[np.isfinite(take.times)]
    if columns[0] in take.extras or not len(known):
        return take
    first, last = known.min(), known.max()
    overlapping = [each for each in references if each.times[0] <= last and each.times[-1] >= first]
    if not overlapping:
        return take
    overlapping.sort(key=lambda each: each.times[0])
    times = np.concatenate([each.times for each in overlapping])
    if (np.diff(times) < 0).any():
        raise AptuiError(
            f"Several takes of {other!r} cover the time of take {take.id}. "
            f"Give each take its own columns {', '.join(columns)}, or keep each recording in its own file."
        )
    positions = np.concatenate([each.positions for each in overlapping])
    found = {column: np.interp(take.times, times, axis) for column, axis in zip(columns, positions.T, strict=False)}
    return replace(take, extras={**take.extras, **found})
