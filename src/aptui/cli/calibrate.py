"""`aptui calibrate`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.board import BoardOption, SquareOption
from aptui.cli.shared.output import JsonOption, progress_bars, show, show_json, show_table
from aptui.cli.shared.rig_job import RateOption, RigOutput, SizeOption, rig_job
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.geometry.calibration.solving import Calibration


def command(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="A camera, video or folder of photographs each; or a project."),
    ],
    square: SquareOption,
    board: BoardOption = "9x6",
    output: RigOutput = None,
    size: SizeOption = None,
    rate: RateOption = None,
    seconds: Annotated[float, typer.Option(min=1, help="The longest that live cameras are watched.")] = 120,
    as_json: JsonOption = False,
) -> None:
    """Calibrate cameras from a chessboard or ChArUco board, shown in many places and at many angles.

    Videos need not start together. Live cameras are watched until they have seen enough.

    \b
    aptui calibrate 0 2 --board 9x6 --square 25mm -o rig.toml
    aptui calibrate left.mp4 right.mp4 --board 9x6 --square 0.025 -o rig.yml
    """
    from aptui.core.geometry.boards.board import parse_board
    from aptui.core.geometry.calibration.solving import calibrate

    pattern, job = parse_board(board, square), rig_job(sources, output, size=size, rate=rate)
    with job.opened() as opened, progress_bars() as progress:
        job.check_output(len(opened))
        result = calibrate(opened, pattern, progress, seconds)
    path, rig = job.save(result.rig), result.rig
    if as_json:
        summary = {"views": result.views, "rms_px": result.rms_px, "baseline": rig.baseline, "unit": rig.unit or None}
        show_json(summary | {"cameras": [asdict(camera) for camera in result.cameras]})
        return
    _show_cameras(result)
    apart = f", baseline {rig.baseline:.4g} {rig.unit or '(unknown unit)'}" if len(rig.cameras) > 1 else ""
    show(f"\nWrote {path}: {counted(result.views, 'view')}, error {result.rms_px:.2f} px{apart}.")
    show(f"Positions are in the frame of {rig.cameras[0].name}. For the table's, with Z up, run `aptui world`.")


def _show_cameras(result: "Calibration") -> None:
    rows = [
        (
            report.name,
            report.views,
            f"{report.rms_px:.2f} px",
            f"{report.coverage:.0%}",
            f"{report.tilt:.0f} deg",
            f"{camera.matrix[0, 0]:.0f} px +-{report.focal_error:.1%}{', fisheye' if camera.fisheye else ''}",
            f"{report.offset:+.3f} s",
        )
        for report, camera in zip(result.cameras, result.rig.cameras, strict=True)
    ]
    show_table(("camera", "views", "error", "coverage", "tilt", "focal length", "offset"), rows)
