"""A file, or a folder with one file a take."""

import logging
from dataclasses import replace
from pathlib import Path

from aptui.core.cleaning import clean_takes
from aptui.core.errors import AptuiError
from aptui.core.formats.reading.layout import listed
from aptui.core.formats.reading.motions import MOST_TAKES, Reading, read_motions
from aptui.core.formats.reading.table import NotATable
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent
from aptui.core.text import counted, natural_order

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".trc", ".tum")
"""The files in a folder that are read. A file that is named directly may have any suffix."""

SET_ASIDE = "-set-aside"
"""Ends the stem of a file of return trips and the like, which must not be learned with the takes beside it."""


def read_path(path: Path, reading: Reading, progress: Progress, *, as_tracks: bool) -> list[Take]:
    """The cleaned motions in a file or folder."""
    if path.is_dir():
        takes = _read_folder(path, reading, progress, as_tracks)
    else:
        takes = read_motions(path, reading, progress, as_tracks=as_tracks)
    takes = clean_takes(takes)
    if not any(map(len, takes)):
        raise AptuiError(f"{path} has no sample with a time and a whole position. Check the point and the columns.")
    return takes


def tables_in(folder: Path) -> list[Path]:
    """The tables in a folder and the folders within it, with take2 before take10."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    hidden = (".", "~$", "__MACOSX")
    return sorted(
        (path for path in found if not any(part.startswith(hidden) for part in path.relative_to(folder).parts)),
        key=lambda path: (natural_order(path.as_posix()), path),
    )


def _read_folder(folder: Path, reading: Reading, progress: Progress, as_tracks: bool) -> list[Take]:
    tables = tables_in(folder)
    files = [file for file in tables if not file.stem.endswith(SET_ASIDE)]
    if aside := len(tables) - len(files):
        log.info("%s: passed over %s of takes that were set aside.", folder, counted(aside, "file"))
    takes: list[Take] = []
    long_ids, skipped = [], []
    for done, file in enumerate(files):
        progress(f"Reading {folder.name}", done, len(files))
        place = file.relative_to(folder)
        try:
            found = read_motions(file, reading, silent, as_tracks=as_tracks)
        except NotATable:
            skipped.append(place.as_posix())
            continue
        for take in found:
            origin = place.as_posix() if take.origin in ("", file.name) else take.origin
            takes.append(replace(take, label=take.label or place.parent.name, origin=origin))
            own = take.id if take.id.startswith(file.stem) else f"{file.stem}:{take.id}"
            long_ids.append("/".join([*place.parent.parts, own]))
        if len(takes) > MOST_TAKES:
            raise AptuiError(f"{folder} has over {MOST_TAKES:,} takes, which is the limit. Split it into parts.")
    if not takes:
        raise AptuiError(f"{folder} has no tables of positions. They must end with one of {listed(SUFFIXES)}.")
    if skipped:
        log.warning("%s: skipped %s with no positions: %s.", folder, counted(len(skipped), "file"), listed(skipped))
    if len({(take.id, take.object) for take in takes}) < len(takes):
        return [replace(take, id=long_id) for take, long_id in zip(takes, long_ids, strict=True)]
    return takes
