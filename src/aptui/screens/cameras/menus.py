"""The choices behind a, c and t."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from aptui.core.capture.devices import CameraDevice
from aptui.core.capture.settings import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.formats.rigs.files import read_rig, write_rig
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.page import PAPERS, write_board
from aptui.core.geometry.matching import camera_for, choose_cameras
from aptui.core.geometry.rig import Rig
from aptui.core.setup.boards import board_text, read_board
from aptui.core.setup.sources import short_location
from aptui.core.setup.tap import running
from aptui.screens.cameras.calibrating import Calibrating, LayingBoard
from aptui.screens.cameras.demo import simulation_of
from aptui.screens.cameras.marking import MarkingGround, MarkingPoints
from aptui.screens.cameras.rig_dialog import RigDialog
from aptui.screens.files import ask_input, ask_output

if TYPE_CHECKING:
    from aptui.screens.cameras.screen import CamerasScreen

_Option = tuple[str, Callable[[], object]]


def offer_sources(screen: "CamerasScreen", cameras: Sequence[CameraDevice]) -> None:
    def add(location: object) -> None:
        screen.shell.start_change(
            f"Opening {short_location(str(location))}", partial(screen.sources.add, str(location))
        )

    def add_path(path: Path) -> None:
        add(path.absolute())  # so that a folder called 0 is not taken for a camera

    def add_address(text: str) -> None:
        if not text or not SourceSettings(location=text).live:
            raise AptuiError("Give an address that starts like rtsp:// or http://, or a camera's number.")
        add(text)

    used = {source.location for source in screen.session.project.settings.sources}
    options: list[_Option] = [
        (f"Camera {camera.number}: {camera.title}{' (unusable)' * bool(camera.problem)}", partial(add, camera.location))
        for camera in cameras
        if camera.location not in used
    ]
    hint = "Such as rtsp://HOST/stream, http://HOST:8080/video, or a camera's number."
    options += [
        ("A video file or a folder of images", lambda: ask_input(screen.shell, "Video or folder", add_path)),
        ("A stream's URL", lambda: screen.ask("The stream's URL", add_address, hint=hint)),
    ]
    _offer(screen, "Add a source" if cameras else "Add a source (no camera is plugged in)", options)


def offer_rigs(screen: "CamerasScreen") -> None:
    shell, rig = screen.shell, screen.session.project.rig
    hint = "From aptui, OpenCV, ROS, Kalibr or Anipose."
    options: list[_Option] = [
        ("Calibrate with a printed board", lambda: _begin_with_board(screen, Calibrating)),
        ("Write a chessboard to print", lambda: _ask_board(screen, partial(_write_board, screen, "chessboard"))),
        (
            "Write a ChArUco board to print, which may be partly out of view",
            lambda: _ask_board(screen, partial(_write_board, screen, "charuco")),
        ),
        ("Load a rig from a file", lambda: ask_input(shell, "Rig file or folder", partial(_load_rig, screen), hint)),
    ]
    if rig:
        options += [
            ("Show the rig's lenses and places", lambda: shell.push_screen(RigDialog(rig))),
            ("Save the rig to a file", lambda: _save_rig(screen, rig)),
            ("Forget the rig", lambda: screen.finish_with(None, "forgetting the rig")),
        ]
    _offer(screen, "Calibration", options)


def offer_worlds(screen: "CamerasScreen") -> None:
    pipeline = running(screen.session)
    alone = len(pipeline.feeds) == 1
    options: list[_Option] = []
    if pipeline.rig or (alone and screen.session.project.rig):
        options.append(("From the board, laid on the table", lambda: _begin_with_board(screen, LayingBoard)))
    if alone:
        options.append(("From four known points on flat ground", lambda: screen.begin(MarkingGround(screen))))
    elif pipeline.rig and not simulation_of(screen.session):
        options.append(("From three marks, by holding the object on each", lambda: screen.begin(MarkingPoints(screen))))
    if not options:
        raise AptuiError("The cameras must be calibrated before the table can be set. Press c.")
    _offer(screen, "Set the table as the world frame", options)


def _offer(screen: "CamerasScreen", title: str, options: Sequence[_Option]) -> None:
    screen.choose(title, options, lambda action: action())


def _begin_with_board(screen: "CamerasScreen", procedure: type[Calibrating | LayingBoard]) -> None:
    running(screen.session)
    if simulation_of(screen.session) and not getattr(screen.session, "trained", True):
        raise AptuiError("The demo is still recording its training takes. Try again in a moment.")
    _ask_board(screen, lambda board: screen.begin(procedure(screen, board)))


def _ask_board(screen: "CamerasScreen", then: Callable[[Board], object]) -> None:
    def answered(text: str) -> None:
        board = read_board(text)
        screen.session.update(board=board_text(board))
        then(board)

    hint = "Its inner corners, where four squares meet, and then a square's side as you measure it on the print."
    screen.ask("The board", answered, screen.session.project.settings.board, hint)


def _write_board(screen: "CamerasScreen", kind: Literal["chessboard", "charuco"], board: Board) -> None:
    def write(paper: str, path: Path) -> None:
        write_board(replace(board, kind=kind), path, paper)
        screen.shell.say(f"Wrote {path}. Print it at 100%, and glue it to something flat.")

    def ask_where(paper: str) -> None:
        ask_output(screen.shell, "Write the board to", "board.pdf", partial(write, paper), "A .pdf or .svg file.")

    screen.choose("Paper", [(paper.title(), paper) for paper in PAPERS], ask_where)


def _load_rig(screen: "CamerasScreen", path: Path) -> None:
    rig = read_rig(path)
    if pipeline := screen.session.pipeline:  # one that does not fit is refused before it replaces a good one
        sources = [feed.source for feed in pipeline.feeds]
        for camera, source in zip(choose_cameras(rig, sources), sources, strict=True):
            camera_for(camera, source)
    screen.finish_with(rig, "loading the rig")


def _save_rig(screen: "CamerasScreen", rig: Rig) -> None:
    def write(path: Path) -> None:
        write_rig(rig, path)
        screen.shell.say(f"Wrote {path}.")

    ask_output(screen.shell, "Save the rig to", "calibration.toml", write, ".toml is Anipose's layout, .yml OpenCV's.")
