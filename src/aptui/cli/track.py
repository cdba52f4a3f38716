"""aptui track: from recordings to tracks."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aptui.cli.shared import track_objects as options
from aptui.cli.shared.inputs import check_table_output, refuse_overwriting
from aptui.cli.shared.output import JsonOption, progress_bars, show, show_json, show_table
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.tracking.refinement.refine import Refinement


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="A video or image folder for each camera, or a project.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The tracks: .csv or .trc. In a project, tracks.csv.")
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="RIG", help="The cameras' calibration. Without it, one source gives pixels.")
    ] = None,
    object_texts: options.Objects = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Also draw the tracks over the pictures: a video (.mp4) or a still (.png).")
    ] = None,
    save_objects: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save each object there as NAME.toml, for --object.")
    ] = None,
    as_json: JsonOption = False,
    offsets: Annotated[
        list[float] | None,
        typer.Option(
            "--offset",
            metavar="SECONDS",
            help="How much later than the first a source began, once for each further source. Normally estimated.",
        ),
    ] = None,
    triangulation: Annotated[
        Literal["reprojection", "midpoint"], typer.Option(help="Least error in the pictures, or nearest to the rays.")
    ] = "reprojection",
    colour_space: options.ColourSpace = None,
    classifier: options.Classifier = None,
    tolerance: options.Tolerance = None,
    fill: options.Fill = None,
    limits: options.Limits = None,
    adapt: options.Adapt = None,
    motion: options.Motion = None,
    filters: options.Filters = None,
    background: options.Background = None,
) -> None:
    """Track coloured objects through recordings, in 3D with two or more calibrated cameras.

    \b
    aptui track left.mp4 right.mp4 --calibration rig.toml -o tracks.csv --overlay check.png
    aptui track clip.mp4 --object ball=234,148,50,50@12 -o tracks.csv
    """
    from aptui.core.capture.sources import opened_sources
    from aptui.core.formats.tracks import write_tracks
    from aptui.core.project.folder import Project, is_project
    from aptui.core.tracking.discovery.objects import discover_in_recordings
    from aptui.core.tracking.offline import rig_for, track
    from aptui.core.tracking.overlay import check_overlay_path, write_overlay
    from aptui.core.vision.objects import ViewSettings

    project = Project.open(sources[0]) if len(sources) == 1 and is_project(sources[0]) else None
    output = output or (project.tracks_path if project else None)
    if output is None:
        raise AptuiError("Say where to write the tracks, as in: -o tracks.csv")
    inputs = [*sources, calibration, *(object_texts or [])]
    check_table_output(output, inputs, tracks=True)
    refuse_overwriting(overlay, inputs)
    if overlay:
        check_overlay_path(overlay)
        if overlay.resolve() == output.resolve():
            raise AptuiError(f"The overlay would overwrite the tracks in {output}. Give each its own name.")
    appearance = {"space": colour_space, "classifier": classifier, "tolerance": tolerance, "fill": fill, "adapt": adapt}
    choices = options.Choices.checked(appearance, limits, motion, {"filters": filters, "background": background})
    objects = options.objects_from(object_texts or []) or (project.settings.objects if project else ())

    with opened_sources(project.sources if project else sources) as opened, progress_bars() as progress:
        rig = rig_for(calibration or (project.rig if project else None), opened)
        things = [choices.for_object(thing) for thing in objects or discover_in_recordings(opened, rig, progress)]
        views = [choices.for_view(project.settings.view(k) if project else ViewSettings()) for k in range(len(opened))]
        given = [0.0, *offsets] if offsets else None
        result = track(opened, things, rig, progress, views=views, offsets=given, triangulation=triangulation)
        write_tracks(result.tracks, output)
        if save_objects:
            options.save_objects(things, opened, save_objects, [*sources, calibration])
        if overlay:
            write_overlay(opened, result, overlay, progress)
    _report(result, output, as_json)
    if overlay and not as_json:
        show(f"Wrote {overlay}.")


def _report(result: "Refinement", output: Path, as_json: bool) -> None:
    from aptui.core.tracking.refinement.quality import QUALITY_HEADER, quality_rows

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
