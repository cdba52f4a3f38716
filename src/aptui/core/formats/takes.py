"""Takes as files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from aptui.core.cleaning import name_takes
from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import Column, motion_columns, write_blocks
from aptui.core.formats.reading.folders import read_path
from aptui.core.formats.reading.motions import Reading
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

log = logging.getLogger(__name__)


def read_takes(
    path: AnyPath,
    *,
    point: str | None = None,
    fps: float | None = None,
    min_confidence: float | None = None,
    columns: str | None = None,
    progress: Progress = silent,
) -> list[Take]:
    """The takes in one of our tables, another tracker's file, a plain table, or a folder of these.

    - `point` picks among a file's markers, body parts or objects: a name, names with commas between, or "all".
    - `fps` gives times to a file that has only frames.
    - `min_confidence` drops the samples that the tracker was less sure of. Otherwise they are kept and reported.
    - `columns` says which column has which role where the names do not, as in "t=Zeit,x=3,y=4,id=subject+trial".

    Samples are sorted by time, and those with a missing value become gaps. Nothing is filled in and no take is cut
    or left out, so a take may have one sample or none. In a folder, a take with no label takes its subfolder's name.
    """
    return read_path(Path(path), Reading(point, fps, min_confidence, columns), progress, as_tracks=False)


def write_takes(takes: Sequence[Take], path: AnyPath) -> None:
    """Write takes as CSV, at full precision. Takes that share an id and an object get distinct ids, as in a, a-2."""
    header, columns = motion_columns(path, takes, ("id", "label", "t"), ())

    def block(take: Take, take_id: str) -> tuple[int, dict[str, Column]]:
        return len(take), columns(take) | {"id": take_id, "label": take.label}

    if empty := [take.id for take in takes if not len(take)]:
        log.warning("Left out %s, with no samples.", name_takes(empty))
    write_blocks(path, header, map(block, takes, _distinct_ids(takes)))


def _distinct_ids(takes: Sequence[Take]) -> list[str]:
    given = {take.id for take in takes}
    last_number: dict[tuple[str, str], int] = {}
    ids, renamed = [], []
    for take in takes:
        key, take_id = (take.id, take.object), take.id
        if key in last_number or not take_id:
            number = last_number.get(key, 0) + 1
            while (take_id := f"{take.id or 'take'}-{number}") in given:
                number += 1
            given.add(take_id)
            renamed.append(take_id)
        last_number[key] = number if take_id != take.id else 1
        ids.append(take_id)
    if renamed:
        log.info("Gave new ids, in place of empty or repeated ones, to %s.", name_takes(renamed))
    return ids
