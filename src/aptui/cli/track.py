"""aptui track: from recordings to tracks."""

from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aptui.cli.inputs import refuse_overwriting
from aptui.cli.output import JsonOption, progress_bars, show, show_json, show_table
from aptui.cli.track_objects import objects_from
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.tracking.refine import Refinement


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="A video or image folder for each camera, or a project.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The tracks, as .csv or .trc.  [default: tracks.csv in a project]"),
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="RIG", help="The cameras' calibration. Without it, one source gives pixels.")
    ] = None,
    object_texts: Annotated[
        list[str] | None,
        typer.Option(
            "--object",
            metavar="NAME=BOX[/BOX...][@FRAME]",
            help="One box X,Y,W,H inside the object for each source, on frame 0 unless given. Repeat it for more "
            "objects or more samples of one. Without it, the coloured things that move are found.",
        ),
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also draw the tracks over the pictures: a video (.mp4) or a still (.png).")
    ] = None,
    offsets: Annotated[
        list[float] | None,
        typer.Option(
            "--offset",
            metavar="SECONDS",
            help="How much later than the first a source began, once for each further source.  [default: estimated]",
        ),
    ] = None,
    triangulation: Annotated[
        Literal["reprojection", "midpoint"], typer.Option(help="Least error in the pictures, or nearest to the rays.")
    ] = "reprojection",
    as_json: JsonOption = False,
) -> None:
    """Track coloured objects through recordings, in 3D with two or more calibrated cameras.

    \b
    aptui track left.mp4 right.mp4 --calibration rig.toml -o tracks.csv --overlay check.png
    aptui track clip.mp4 --object ball=234,148,50,50@12 -o tracks.csv
    """
    from aptui.core.capture.sources import open_source
    from aptui.core.formats.tracks import write_tracks
    from aptui.core.project import Project, is_project
    from aptui.core.tracking.offline import track
    from aptui.core.tracking.overlay import check_overlay_path, write_overlay

    project = Project.open(sources[0]) if len(sources) == 1 and is_project(sources[0]) else None
    output = output or (project.folder / "tracks.csv" if project else None)
    if output is None:
        raise AptuiError("Say where to write the tracks, as in: -o tracks.csv")
    inputs: list[Path | str | None] = [*sources, calibration]
    if project:
        inputs += [
            project.settings_path,
            project.rig_path,
            *(project.folder / s.location for s in project.settings.sources),
        ]
    for path in (output, overlay):
        refuse_overwriting(path, inputs)
    if overlay:
        check_overlay_path(overlay)
    objects = objects_from(object_texts or []) or (project.settings.objects if project else ())

    with ExitStack() as stack, progress_bars() as progress:
        opened = [
            stack.enter_context(closing(source))
            for source in (project.open_sources() if project else map(open_source, sources))
        ]
        result = track(
            opened,
            objects,
            calibration or (project.rig if project else None),
            progress,
            views=project.settings.views if project else (),
            offsets=[0.0, *offsets] if offsets else None,
            triangulation=triangulation,
        )
        write_tracks(result.tracks, output)
        if overlay:
            write_overlay(opened, result, overlay, progress)
    _report(result, output, as_json)


def _report(result: "Refinement", output: Path, as_json: bool) -> None:
    from aptui.core.tracking.quality import QUALITY_HEADER, quality_rows

    unit = result.tracks[0].unit
    rows = {track.object: (len(track), int((~track.seen).sum())) for track in result.tracks}
    if as_json:
        objects = [{"name": name, "rows": count, "filled": filled} for name, (count, filled) in rows.items()]
        show_json({"objects": objects, "unit": unit or None, "cameras": [asdict(camera) for camera in result.quality]})
        return
    show_table(QUALITY_HEADER, quality_rows(result.quality))
    show()
    for name, (count, filled) in rows.items():
        show(f"{name}: {counted(count, 'row')}, {filled:,} filled")
    show(f"Wrote {output}, in {unit or 'the unknown unit of the calibration'}.")
