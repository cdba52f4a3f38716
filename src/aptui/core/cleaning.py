"""Repairing takes as they come: missing positions, repeated times and times out of order."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.motion import Take
from aptui.core.text import counted

log = logging.getLogger(__name__)

FEWEST_SAMPLES = 2
"""A motion needs a start and an end."""
_NAMED_TAKES = 5
_MISSING, _UNSORTED, _REPEATED = (
    "Left gaps for {} with a missing value",
    "Sorted {} out of order",
    "Merged {} with a repeated time",
)


def clean_takes(takes: Iterable[Take]) -> list[Take]:
    """Every take with finite positions and increasing times. Each kind of repair is logged once, with its count.

    A sample with a missing time or coordinate becomes a gap, samples are sorted by time, and those that share a time
    are averaged. Missing values in extra columns stay. A take that needs nothing is returned as it is.
    """
    cleaned = []
    totals: Counter[str] = Counter()
    affected: dict[str, list[str]] = {}
    for take in takes:
        repaired, repairs = _repair(take)
        cleaned.append(repaired)
        for repair, count in repairs.items():
            if count:
                totals[repair] += count
                affected.setdefault(repair, []).append(take.id)
    for repair, ids in affected.items():
        log.warning("%s, in %s.", repair.format(counted(totals[repair], "sample")), name_takes(ids))
    return cleaned


def usable_takes(takes: Iterable[Take]) -> list[Take]:
    """The cleaned takes that have enough samples to be a motion. The others are named in a warning."""
    cleaned = clean_takes(takes)
    if short := [take.id for take in cleaned if len(take) < FEWEST_SAMPLES]:
        log.warning("Skipped %s: a take needs at least %d samples.", name_takes(short), FEWEST_SAMPLES)
    return [take for take in cleaned if len(take) >= FEWEST_SAMPLES]


def name_takes(ids: Sequence[str]) -> str:
    """For example "take a", or "takes a, b, c, d, e and 12 more"."""
    rest = f" and {len(ids) - _NAMED_TAKES:,} more" if len(ids) > _NAMED_TAKES else ""
    return f"take{'' if len(ids) == 1 else 's'} {', '.join(ids[:_NAMED_TAKES])}{rest}"


def _repair(take: Take) -> tuple[Take, dict[str, int]]:
    if np.isfinite(take.positions.sum() + take.times.sum()) and (take.times[1:] > take.times[:-1]).all():
        return take, {}
    present = take.select(np.isfinite(take.times) & np.isfinite(take.positions).all(axis=1))
    times, groups = np.unique(present.times, return_inverse=True)

    def averaged(column: Floats) -> Floats:
        known = np.isfinite(column)
        counts = np.bincount(groups, known, len(times))
        return np.bincount(groups, np.where(known, column, 0), len(times)) / np.where(counts, counts, np.nan)

    merged = replace(
        take,
        times=times,
        positions=np.column_stack([averaged(column) for column in present.positions.T]),
        extras={name: averaged(column) for name, column in present.extras.items()},
    )
    unsorted = int((np.diff(present.times) < 0).sum())
    return merged, {_MISSING: len(take) - len(present), _UNSORTED: unsorted, _REPEATED: len(present) - len(times)}
