"""`aptui world`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aptui.cli.board import BoardOption
from aptui.cli.shared.output import JsonOption, show, show_json, show_table
from aptui.cli.shared.rig_job import RateOption, RigJob, RigOutput, SizeOption, rig_job
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.arrays import Floats
    from aptui.core.geometry.rig import Rig


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE...]", help="What shows the board or the ground, for each camera; or a project."
        ),
    ] = None,
    calibration: Annotated[Path | None, typer.Option(metavar="RIG", help="The rig.  [default: the project's]")] = None,
    output: RigOutput = None,
    square: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="Use a board lying on the table, with squares of this side.")
    ] = None,
    board: BoardOption = "9x6",
    frame: Annotated[int, typer.Option(min=0, help="The frame of a recording at which the board lies there.")] = 0,
    held: Annotated[
        Path | None,
        typer.Option(metavar="TRACKS", help="Use a track that rests on the origin, on X, then elsewhere on the table."),
    ] = None,
    points: Annotated[
        list[str] | None,
        typer.Option("--point", metavar="X,Y,Z", help="Or each of those places, in the present frame."),
    ] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="X,Y,Z", help="The new coordinates of each place, such as a robot's.")
    ] = None,
    ground: Annotated[
        list[str] | None,
        typer.Option(metavar="U,V=X,Y", help="For one camera: a pixel and its place on flat ground, 4 times or more."),
    ] = None,
    unit: Annotated[Literal["m", "cm", "mm", "in", "ft"], typer.Option(help="The unit of the ground's points.")] = "m",
    size: SizeOption = None,
    rate: RateOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the world frame, with Z up: from a board on the table, three marked points, or four on the ground.

    \b
    aptui world 0 2 --calibration rig.toml --square 25mm -o table.toml
    aptui world --calibration rig.toml --held marks.csv --at 0.3,0,0 --at 0.6,0,0 --at 0.3,0.2,0 -o robot.toml
    aptui world street.mp4 --ground 80,400=0,0 --ground 560,410=7,0 \\
        --ground 430,150=7,20 --ground 220,150=0,20 -o street.toml
    """
    from aptui.core.formats.rigs.files import read_rig

    if sum(map(bool, (square, held, points, ground))) != 1 or (at and not (held or points)):
        raise AptuiError("Choose one way to set the world frame: --square, --held, --point or --ground. See --help.")
    job = rig_job(sources or [], output, [calibration, held], size, rate)
    rig = read_rig(calibration) if calibration else job.project.rig if job.project else None
    job.check_output(len(rig.cameras) if rig else 1)
    if ground:
        rig = _from_ground(job, rig, _coordinates(ground, "--ground", "U,V=X,Y"), unit)
    elif rig is None:
        raise AptuiError("There is no rig yet. Make one with `aptui calibrate`, and give it with --calibration.")
    elif square:
        rig = _from_board(job, rig, board, square, frame)
    else:
        rig = _from_points(rig, held, points or [], _coordinates(at, "--at", "X,Y,Z") if at else None)
    _report(rig, job.save(rig), as_json)


def _from_board(job: RigJob, rig: "Rig", board: str, square: str, frame: int) -> "Rig":
    from aptui.core.geometry.boards.board import parse_board
    from aptui.core.geometry.world import world_from_sources

    if not job.sources:
        raise AptuiError("Give the sources that show the board, one for each camera.")
    pattern = parse_board(board, square)
    with job.opened() as opened:
        return world_from_sources(rig, pattern, opened, frame)


def _from_points(rig: "Rig", held: Path | None, points: list[str], known: "Floats | None") -> "Rig":
    from aptui.core.formats.tracks import read_tracks
    from aptui.core.geometry.world import held_points, world_from_points

    if held is None:
        return world_from_points(rig, _coordinates(points, "--point", "X,Y,Z"), known)
    tracks = read_tracks(held)
    if len(tracks) != 1:
        raise AptuiError(f"{held} has tracks of {len(tracks)} objects. Track only the one that is held on the marks.")
    return world_from_points(rig, held_points(tracks[0], known), known)


def _from_ground(job: RigJob, rig: "Rig | None", points: "Floats", unit: str) -> "Rig":
    from aptui.core.geometry.ground import ground_rig

    with job.opened() as opened:
        if len(opened) != 1 or (rig and len(rig.cameras) != 1):
            raise AptuiError("Ground points are for one camera. Give one source, and no rig of several cameras.")
        return ground_rig(opened[0], points[:, :2], points[:, 2:], unit, rig.cameras[0] if rig else None)


def _coordinates(texts: list[str], option: str, form: str) -> "Floats":
    import numpy as np

    rows = []
    for text in texts:
        try:
            rows.append([float(part.strip("() ")) for part in text.replace("=", ",").split(",")])
            if len(rows[-1]) != len(form[::2]) or not all(map(math.isfinite, rows[-1])):
                raise ValueError
        except ValueError:
            raise AptuiError(f"Cannot read {option} {text}. Give numbers as {form}.") from None
    return np.array(rows)


def _report(rig: "Rig", path: Path, as_json: bool) -> None:
    if as_json:
        centres = [{"name": camera.name, "centre": camera.centre.tolist()} for camera in rig.cameras]
        show_json({"world": rig.world, "unit": rig.unit or None, "cameras": centres})
        return
    if rig.world != "ground":
        rows = [(c.name or n, *(f"{value:.4g}" for value in c.centre)) for n, c in enumerate(rig.cameras, 1)]
        show_table(("camera", "x", "y", "z"), rows)
    show(f"Wrote {path}. Positions will be in the frame of the {rig.world}, in {rig.unit or 'an unknown unit'}.")
