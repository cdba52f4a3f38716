"""`aptui convert`: other trackers' files in, ours out."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aptui.cli.shared.inputs import check_table_output, takes_from
from aptui.cli.shared.judging import naming
from aptui.cli.shared.output import JsonOption, progress_bars, show, show_json
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.motion import Take, Track


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables, folders of them, or projects.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Takes as .csv, tracks as .trc, or a project.")],
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="RIG", help="Turn pixels into lengths, by a rig from 'aptui world --ground'.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Give every take this label.")] = None,
    join: Annotated[bool, typer.Option("--join", help="Join all the takes into one.")] = False,
    split: Annotated[bool, typer.Option("--split", help="Split each take in the middle of its rests.")] = False,
    split_at: Annotated[
        list[float] | None, typer.Option(metavar="SECONDS", help="Split each take at this time. It can be repeated.")
    ] = None,
    tracks: Annotated[bool, typer.Option("--tracks", help="Write a table of tracks instead of takes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Convert other trackers' files to takes.

    It reads DeepLabCut, Anipose, DLTdv, TRC, Motive, TUM, MOT and Tracker files, plain tables, and folders with one
    file a take. Every point that is present is kept, nothing is filled in, and takes stay whole unless you ask.

    \b
    Examples:
      aptui convert reach_DLC.csv --point wrist --fps 100 --min-confidence 0.6 -o takes.csv
      aptui convert log.csv --columns t=Zeit,x=3,y=4 --split -o takes.csv
      aptui convert tracks.csv -o markers.trc
    """
    from dataclasses import replace

    from aptui.core.formats.takes import write_takes
    from aptui.core.formats.tracks import as_tracks, read_tracks, write_tracks
    from aptui.core.project.folder import Project, is_project

    project = Project.open(output) if is_project(output) else None
    tracks = tracks or output.suffix.lower() == ".trc"
    if tracks and (label is not None or join or split or split_at):
        raise AptuiError("Tracks are whole and have no labels. Write takes as .csv to label, split or join them.")
    if tracks and (calibration or project):
        raise AptuiError("--calibration and projects are for takes. Write takes as .csv, and convert those to tracks.")
    if project and any(path.resolve() == output.resolve() for path in files):
        raise AptuiError(f"{output} is also an input, and would get every take twice. Choose another output.")
    check_table_output(None if project else output, [*files, calibration], tracks=True)

    reading: dict[str, Any] = {"point": point, "fps": fps, "min_confidence": min_confidence, "columns": columns}
    motions: list[Take] | list[Track]
    with progress_bars() as progress:
        if tracks:
            found = (as_tracks(takes_from([p])) if is_project(p) else read_tracks(p, **reading) for p in files)
            motions = list(chain.from_iterable(found))
            write_tracks(motions, output)
        else:
            takes = takes_from(files, progress=progress, **reading)
            if calibration:
                takes = _on_ground(takes, calibration)
            if join or split or split_at:
                takes = _edited(takes, join, split, split_at)
            motions = takes if label is None else [replace(take, label=label) for take in takes]
            if project:
                with project.writing():
                    project.takes.add([take for take in motions if len(take)])
            else:
                write_takes(motions, output)
    _report(motions, "track" if tracks else "take", output, as_json)


def _on_ground(takes: list["Take"], calibration: Path) -> list["Take"]:
    from aptui.core.formats.rigs.files import read_rig
    from aptui.core.geometry.ground import to_ground

    rig = read_rig(calibration)
    with naming([calibration]):
        return to_ground(takes, rig)


def _edited(takes: list["Take"], joined: bool, at_rests: bool, times: list[float] | None) -> list["Take"]:
    from aptui.core.recording.editing import join, split

    takes = [take for take in takes if len(take)]
    if joined:
        takes = [join(takes)]
    if times:
        takes = [piece for take in takes for piece in split(take, times)]
    return [piece for take in takes for piece in split(take)] if at_rests else takes


def _report(motions: "Sequence[Take] | Sequence[Track]", noun: str, output: Path, as_json: bool) -> None:
    from aptui.core.formats.gaps import gap_lengths

    written = [motion for motion in motions if len(motion)]
    samples = sum(map(len, written))
    gaps = [length for motion in written for length in gap_lengths(motion.times)]
    if as_json:
        show_json(
            {f"{noun}s": len(written), "samples": samples, "gaps": len(gaps), "longest_gap": max(gaps, default=0)}
        )
        return
    holes = f"{counted(len(gaps), 'gap')}, of up to {max(gaps):.3g} s" if gaps else "no gaps"
    show(f"Wrote {counted(len(written), noun)} to {output}: {counted(samples, 'sample')}, with {holes}.")
