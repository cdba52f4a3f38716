"""Watching for a calibration board on threads of their own, so that no camera and no interface waits for it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from time import sleep, thread_time
from typing import NamedTuple

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame, Source
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import METRES, Board, parse_board
from aptui.core.geometry.boards.finder import BoardFinder
from aptui.core.geometry.calibration.solving import Calibration, solve
from aptui.core.geometry.calibration.views import Calibrator
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.world import world_from_sources
from aptui.core.jobs import in_process
from aptui.core.progress import Progress, silent
from aptui.core.session import Session
from aptui.core.setup.tap import readable_sources, taps
from aptui.core.threads import side_by_side

_LONGEST_REST = 0.06  # seconds between searches: a moving board is interpolated only between close views


class Sight(NamedTuple):
    """A frame, and the board's corners in it, shape (n, 2), if it was found."""

    frame: Frame
    corners: Floats | None


def read_board(text: str) -> Board:
    """From text such as "9x6 25mm"."""
    corners, _, square = text.lower().replace(" x ", "x").strip().partition(" ")
    board = parse_board(corners.rstrip(","), square) if square else None
    if board is None or not board.unit:
        raise AptuiError("Give the inner corners, then a square's side with its unit, as in: 9x6 25mm")
    return board


def board_text(board: Board) -> str:
    """The inverse of `read_board`."""
    return f"{board} {board.square / METRES['mm']:g}mm"


class _BoardWatch:
    """`sights` has each camera's latest, and may be read from any thread."""

    _least_rest = 0.0

    def __init__(self, session: Session, board: Board) -> None:
        self.board, self.sights = board, dict[int, Sight]()
        self._session = session
        self._finishing = threading.Event()

    def finish(self) -> None:
        """Stop watching, and go on with what has been seen."""
        self._finishing.set()

    def _watch(self, sources: Sequence[Source], find: Callable[[int, Frame], Floats | None], tell: Progress) -> None:
        def watch(camera: int, report: Progress) -> None:
            source = sources[camera]
            while not self._finishing.is_set():
                with closing(source.frames()) as frames:
                    for frame in frames:
                        began = thread_time()
                        self.sights[camera] = Sight(frame, find(camera, frame))
                        if source.live:  # half of the time is left to the cameras, even on a small computer
                            sleep(max(min(thread_time() - began, _LONGEST_REST), self._least_rest))
                        report("", frame.index, source.frame_count)
                        if self._finishing.is_set():
                            return
                if not source.live:
                    return

        side_by_side("Finding the board", len(sources), watch, tell)


class WavedBoard(_BoardWatch):
    """A calibration in progress. `calibrator` has the coverage and advice, once `run` has begun."""

    calibrator: Calibrator | None = None
    solving = False

    def run(self, progress: Progress = silent) -> Calibration:
        """Watch cameras until they have seen enough, or read recordings to their end, and then solve."""
        with readable_sources(self._session) as sources:
            self.calibrator = calibrator = Calibrator(self.board, sources)

            def tell(stage: str, done: float, total: float | None) -> None:
                progress("Watching the board", calibrator.done, 1)
                if calibrator.done == 1:
                    self.finish()

            self._watch(sources, calibrator.add, tell if sources[0].live else progress)
        self.solving = True
        return in_process(partial(solve, calibrator.survey()), progress, "Calibrating")


class LaidBoard(_BoardWatch):
    """Setting the world frame from a board on the table, in the pictures now shown."""

    _least_rest = 0.3  # seconds, since the board lies still

    def run(self, rig: Rig, progress: Progress = silent) -> Rig:
        """Watch until `finish` is called, and return the rig in the board's frame."""
        finder, sources = BoardFinder(self.board), taps(self._session)
        self._watch(
            sources,
            lambda _, frame: finder.find(frame.y, thorough=True),
            lambda *_: progress("Looking for the board", 0, None),
        )
        return world_from_sources(rig, self.board, sources)
