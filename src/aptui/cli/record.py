"""`aptui record`: from tracks to takes."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aptui.cli.shared.inputs import check_table_output
from aptui.cli.shared.output import JsonOption, progress_bars, say, show, show_json
from aptui.cli.shared.reading import ColumnsOption, FpsOption, MinConfidenceOption, PointOption
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.motion import Track
    from aptui.core.project.folder import Project
    from aptui.core.recording.recorder import Recording
    from aptui.core.recording.settings import RecorderSettings


def _seconds(purpose: str) -> Any:
    return typer.Option(metavar="SECONDS", help=purpose)


CutAtOption = Annotated[
    Literal["auto", "rests", "appearances", "home"] | None,
    typer.Option(help="What separates takes: a rest, leaving the view, or coming back to the zone."),
]
ZonesOption = Annotated[
    list[str] | None,
    typer.Option("--zone", metavar="X,Y[,Z],RADIUS", help="Keep only takes that begin here. It may be repeated."),
]
PauseOption = Annotated[float | None, _seconds("A shorter rest does not end a take.  [default: 0.8]")]


def with_options(settings: "RecorderSettings", zones: list[str] | None, **given: object) -> "RecorderSettings":
    """The settings with those options that were given."""
    from aptui.core.project.settings import changed
    from aptui.core.recording.settings import Zone

    given["zones"] = [Zone.parse(text) for text in zones] if zones else None
    return changed(settings, **{name: value for name, value in given.items() if value is not None})


def command(
    source: Annotated[Path, typer.Argument(metavar="TRACKS", help="Tracks, ours or another tool's, or a project.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A CSV file for the takes, or a project.  [default: into the project]"),
    ] = None,
    label: Annotated[str, typer.Option(help="The action that all these takes show.")] = "",
    cut_at: CutAtOption = None,
    zones: ZonesOption = None,
    keep_returns: Annotated[bool, typer.Option("--keep-returns", help="Keep return trips as takes.")] = False,
    pause: PauseOption = None,
    start: Annotated[str | None, typer.Option(metavar="'z > 0.05'", help="Start on this, instead of speed.")] = None,
    stop: Annotated[str | None, typer.Option(metavar="'z < 0.01'", help="Stop on this, instead of rest.")] = None,
    shortest: Annotated[float | None, _seconds("Set shorter takes aside.")] = None,
    longest: Annotated[float | None, _seconds("End a take after this long.")] = None,
    wait: Annotated[float | None, _seconds("Set aside a take that starts sooner after the last.")] = None,
    forced: Annotated[
        list[str] | None, typer.Option("--force", metavar="START:END", help="Make a take between these seconds.")
    ] = None,
    point: PointOption = None,
    fps: FpsOption = None,
    min_confidence: MinConfidenceOption = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cut tracks into takes. The triggers are found from the data.

    \b
    Examples:
      aptui record tracks.csv -o takes.csv
      aptui record tracks.csv --zone 0.2,0,0.05 --label pour -o pours.csv
    """
    from aptui.core.formats.tracks import read_tracks
    from aptui.core.project.folder import Project, is_project
    from aptui.core.recording.recorder import record
    from aptui.core.recording.settings import RecorderSettings

    project = Project.open(source) if is_project(source) else None
    target = Project.open(output) if output and is_project(output) else output or project
    if target is None:
        raise AptuiError("Say where to write the takes, as in: -o takes.csv")
    for written in (target, _beside(target)) if isinstance(target, Path) else ():
        check_table_output(written, [source, project.tracks_path if project else None])
    if isinstance(target, Project):
        target.takes.entries()  # a damaged store is refused before the recordings are tracked
    given = {"cut_at": cut_at, "pause": pause, "start": start, "stop": stop, "shortest": shortest, "longest": longest}
    given |= {"wait": wait, "keep_returns": keep_returns or None}
    settings = with_options(project.settings.recorder if project else RecorderSettings(), zones, **given)
    spans = [_span(text) for text in forced or ()]

    reading: dict[str, Any] = {"point": point, "fps": fps, "min_confidence": min_confidence, "columns": columns}
    tracks = _tracks_of(project) if project else read_tracks(source, **reading)
    recording = record(tracks, settings, label=label, forced=spans)
    if not (recording.takes or recording.set_aside):
        raise AptuiError(f"Nothing moves in {source}, so there is no take. Check the tracks, or use --force START:END.")
    _report(recording, _write(recording, target) if isinstance(target, Path) else _store(recording, target), as_json)


def _span(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(":"))
    except ValueError as error:
        raise AptuiError(f"'{text}' is not a span of time. Write its seconds as START:END, such as 3:5.5.") from error
    return start, end


def _tracks_of(project: "Project") -> "list[Track]":
    """The tracks that `track` left in a project, or else those of its recordings."""
    from aptui.core.formats.tracks import read_tracks
    from aptui.core.tracking.offline import track

    if project.tracks_path.exists():
        if project.rig_path.exists() and project.rig_path.stat().st_mtime > project.tracks_path.stat().st_mtime:
            say(f"Warning: the rig is newer than the tracks. If it has changed, run 'aptui track {project.folder}'.")
        return read_tracks(project.tracks_path)
    with progress_bars() as progress:
        settings = project.settings
        return track(project.sources, settings.objects, project.rig, progress, views=settings.views).tracks


def _beside(output: Path) -> Path:
    from aptui.core.formats.reading.folders import SET_ASIDE

    return output.parent / f"{output.stem}{SET_ASIDE}{output.suffix}"


def _write(recording: "Recording", output: Path) -> tuple[Path, str]:
    """Returns where the takes are, and where those set aside are."""
    from aptui.core.formats.takes import write_takes

    beside = _beside(output)
    if recording.set_aside:
        write_takes([take for take, _ in recording.set_aside], beside)
    write_takes(recording.takes, output)
    return output, f"They are in {beside}."


def _store(recording: "Recording", project: "Project") -> tuple[Path, str]:
    found = [*((take, "") for take in recording.takes), *recording.set_aside]
    cuts = [(replace(take, label=take.label or project.settings.label), aside) for take, aside in found]
    with project.writing():
        added, replaced = project.takes.add_cuts(cuts)
    command = f"aptui takes {project.folder}"
    if known := len(cuts) - added:
        say(f"The project already had {counted(known, 'take')} of these, with labels and uses that stay as they were.")
    if replaced:
        say(f"Replaced {counted(replaced, 'take')} of the same motions, cut differently. '{command} --undo' undoes it.")
    return project.folder, f"Bring any back with '{command} ID --use train'."


def _report(recording: "Recording", places: tuple[Path, str], as_json: bool) -> None:
    for reason, count in Counter(reason for _, reason in recording.set_aside).items():
        say(f"Set aside {counted(count, 'take')}: {reason}. {places[1]}")
    if as_json:
        aside = [{"id": take.id, "start": take.times[0], "reason": reason} for take, reason in recording.set_aside]
        show_json({"takes": len(recording.takes), "set_aside": aside})
    else:
        show(f"Wrote {counted(len(recording.takes), 'take')} to {places[0]}.")
