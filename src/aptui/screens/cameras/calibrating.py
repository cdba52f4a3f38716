"""Calibrating with a waved board, and then laying it on the table."""

from typing import TYPE_CHECKING

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.calibration.solving import Calibration
from aptui.core.geometry.calibration.views import ENOUGH_TILT, ENOUGH_VIEWS
from aptui.core.geometry.rig import Rig
from aptui.core.progress import Progress
from aptui.core.setup.boards import LaidBoard, Sight, WavedBoard
from aptui.core.text import counted
from aptui.screens.cameras.demo import simulation_of
from aptui.screens.cameras.panel import CameraPanel
from aptui.screens.cameras.parts import Line, bar
from aptui.screens.cameras.procedure import Procedure
from aptui.widgets.preview import Spot

if TYPE_CHECKING:
    from aptui.screens.cameras.screen import CamerasScreen

_CELLS_A_MARK = 3, 4  # rows and columns of coverage: more marks would hide the picture


class Calibrating(Procedure):
    TITLE, KEYS = "Calibration", "It ends by itself; Enter ends it now, Esc cancels"

    def __init__(self, screen: "CamerasScreen", board: Board) -> None:
        super().__init__(screen)
        self._watch = WavedBoard(self.session, board)

    def start(self) -> None:
        if simulation := simulation_of(self.session):
            simulation.show("waved board")
        self.pause_replay()
        self.run(self._calibrate, lambda result: self.screen.begin(LayingBoard(self.screen, self._watch.board, result)))

    def lines(self) -> list[Line]:
        calibrator = self._watch.calibrator
        if calibrator is None or self._watch.solving:
            return [[("Working out the lenses and places..." if calibrator else "Starting...", "strong")]]
        done = calibrator.done
        legend = "  ✓ the board has been here  ○ not yet"
        advice = "Reading the recordings..." if self.session.replay else calibrator.advice
        return [[*bar(done, 24), (f" {int(100 * done):3d}%", ""), (legend, "muted")], [(advice, "strong")]]

    def accept(self) -> None:
        if self._watch.calibrator:
            self._watch.calibrator.survey()  # refuses while a camera has seen nothing
            self._watch.finish()

    def draw(self, panel: CameraPanel) -> bool:
        calibrator, sight = self._watch.calibrator, self._watch.sights.get(panel.camera)
        if calibrator and sight:
            cells, (rows, columns) = calibrator.coverage(panel.camera).cells, _CELLS_A_MARK
            coverage = cells.reshape(len(cells) // rows, rows, -1, columns).mean(axis=(1, 3)) > 1 / 3
            panel.preview.show(sight.frame, _crosses(sight), coverage.astype(int))
        return bool(calibrator and sight)

    def figures(self, camera: int) -> Line | None:
        if self._watch.calibrator is None:
            return None
        seen = self._watch.calibrator.coverage(camera)
        views = (f"{counted(seen.views, 'view')}  ", "good" if seen.views >= ENOUGH_VIEWS else "notice")
        tilt = (f"tilt {seen.tilt:.0f} deg  ", "good" if seen.tilt >= ENOUGH_TILT else "notice")
        return [views, tilt, (f"covers {seen.share:.0%}", "")]

    def _calibrate(self, progress: Progress) -> Calibration:
        result = self._watch.run(progress)
        for warning in result.warnings:
            self.shell.say(warning, "warning")
        self.session.set_rig(result.rig, "the calibration")
        return result


class LayingBoard(Procedure):
    TITLE, KEYS = "Setting the table", "Enter uses the board, Esc skips this"

    def __init__(self, screen: "CamerasScreen", board: Board, calibration: Calibration | None = None) -> None:
        """`calibration` is reported, if it has just been made."""
        super().__init__(screen)
        self._watch, self._calibration = LaidBoard(self.session, board), calibration

    def start(self) -> None:
        if simulation := simulation_of(self.session):
            simulation.show("laid board")
        self.pause_replay()
        self.run(self._locate, lambda rig: self.screen.finish_with(rig, "setting the table"))

    def lines(self) -> list[Line]:
        where = "Go to a frame in which the board lies" if self.session.replay else "Lay the board flat"
        lines: list[Line] = [[(f"{where} on the table, then press Enter.", "strong")]]
        if result := self._calibration:
            rig = result.rig
            apart = f", cameras {rig.baseline:.3g} {rig.unit} apart" * (len(rig.cameras) > 1)
            text = f"✓ Calibrated from {counted(result.views, 'view')}: error {result.rms_px:.2f} px{apart}."
            lines.insert(0, [(text, "good")])
        return [*lines, [("Its centre becomes the origin, with X along its long side and Z up.", "muted")]]

    def accept(self) -> None:
        if not any(map(self._sees, range(len(self.pipeline.feeds)))):
            raise AptuiError(f"No camera sees a {self._watch.board} board. Lay it where it is seen whole.")
        self._watch.finish()

    def draw(self, panel: CameraPanel) -> bool:
        look, sight = self.pipeline.feeds[panel.camera].latest, self._watch.sights.get(panel.camera)
        panel.preview.show(look and look.frame, _crosses(sight) if sight else ())
        return True

    def figures(self, camera: int) -> Line:
        error = f"error {self._calibration.cameras[camera].rms_px:.2f} px  " if self._calibration else ""
        return [(error, ""), ("✓ sees the board", "good") if self._sees(camera) else ("○ no board", "notice")]

    def _sees(self, camera: int) -> bool:
        sight = self._watch.sights.get(camera)
        return sight is not None and sight.corners is not None

    def _locate(self, progress: Progress) -> Rig:
        if self.session.project.rig is None:
            raise AptuiError("The board can set the table only for calibrated cameras. Press c first.")
        return self._watch.run(self.session.project.rig, progress)


def _crosses(sight: Sight) -> list[Spot]:
    """The corners furthest out, since a cross on each would hide the board."""
    if sight.corners is None:
        return []
    corners = sight.corners[~np.isnan(sight.corners[:, 0])]
    outermost = (corners @ [[1, 1, -1, -1], [1, -1, 1, -1]]).argmax(axis=0)
    return [Spot(x, y) for x, y in corners[outermost].tolist()]
