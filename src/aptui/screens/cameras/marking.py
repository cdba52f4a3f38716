"""Setting the world frame without a board: from three marks, or from four points on the ground."""

from typing import TYPE_CHECKING

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.geometry.ground import ground_rig
from aptui.core.geometry.world import world_from_points
from aptui.core.setup.marks import held_position, read_points
from aptui.core.vision.objects import Box
from aptui.screens.cameras.panel import CameraPanel
from aptui.screens.cameras.parts import Line
from aptui.screens.cameras.procedure import Procedure
from aptui.widgets.preview import Spot

if TYPE_CHECKING:
    from aptui.screens.cameras.screen import CamerasScreen

_MARKS = ("the origin", "a mark along the X axis", "any other mark on the table, away from that line")
_GROUND_POINTS = 4
_POINTER = 3  # pixels across: odd, so that its centre is a pixel


class MarkingPoints(Procedure):
    TITLE, KEYS = "Setting the table", "Enter takes the point, Backspace takes it back, Esc cancels"

    def __init__(self, screen: "CamerasScreen") -> None:
        super().__init__(screen)
        if not self.pipeline.objects:
            raise AptuiError("The marks are shown by holding an object on them. Choose one on screen 2 first.")
        self._name = next(iter(self.pipeline.objects))
        self._points: list[Floats] = []

    def lines(self) -> list[Line]:
        done = len(self._points)
        if done == len(_MARKS):
            return [[("✓ All three points are taken. Press Enter to use them.", "good")]]
        return [
            [(f"Point {done + 1} of {len(_MARKS)}", "accent")],
            [(f"Hold {self._name} still on {_MARKS[done]}, then press Enter.", "strong")],
        ]

    def accept(self) -> None:
        self.check_wanted()
        if len(self._points) < len(_MARKS):
            self._points.append(held_position(self._name, self.pipeline.objects[self._name]))
        if len(self._points) == len(_MARKS):
            hint = (
                "Leave this empty for the frame that you marked. For another, such as a robot's, give the three "
                f"points in {self.pipeline.unit or 'the unit of the rig'}, as in: 0.3,0,0  0.6,0,0  0.3,0.2,0"
            )
            self.screen.ask("The points' coordinates", self._finish, hint=hint)

    def take_back(self) -> None:
        del self._points[-1:]

    def _finish(self, text: str) -> None:
        known = read_points(text, len(_MARKS), 3) if text else None
        if rig := self.session.project.rig:
            self.screen.finish_with(world_from_points(rig, np.array(self._points), known), "setting the table")


class MarkingGround(Procedure):
    TITLE, KEYS = "Setting the ground", "Enter takes the point, Backspace takes it back, Esc cancels"

    def __init__(self, screen: "CamerasScreen") -> None:
        super().__init__(screen)
        self._preview = screen.panels[0].preview
        self._rows: list[Floats] = []  # a pixel, and its place on the ground

    def start(self) -> None:
        self.pause_replay()
        width, height = self.pipeline.feeds[0].source.size
        self._preview.set_box(Box(width // 2, height // 2, _POINTER, _POINTER), magnified=False)
        self._preview.focus()

    def close(self) -> None:
        super().close()
        self._preview.set_box(None)
        self.screen.set_focus(None)

    def lines(self) -> list[Line]:
        return [
            [(f"Point {len(self._rows) + 1} of {_GROUND_POINTS}", "accent"), ("  Spread them widely.", "muted")],
            [("Put the box on a point of the ground whose place you know, then press Enter.", "strong")],
            [("Arrows move it, and far with Shift. m magnifies, for finer steps.", "muted")],
        ]

    def draw(self, panel: CameraPanel) -> bool:
        look = self.pipeline.feeds[0].latest
        panel.preview.show(look and look.frame, [Spot(u, v, f"{x:g},{y:g}") for u, v, x, y in self._rows])
        return True

    def figures(self, camera: int) -> Line | None:
        box = self._preview.box
        return box and [(f"pixel {box.centre.real:g}, {box.centre.imag:g}", "muted")]

    def accept(self) -> None:
        self.check_wanted()
        if box := self._preview.box:
            hint = "X,Y in metres, such as 3.5,0. Seen from above, Y is a quarter turn anticlockwise from X."
            self.screen.ask("This point's place on the ground", lambda text: self._add(box, text), hint=hint)

    def take_back(self) -> None:
        del self._rows[-1:]

    def _add(self, box: Box, text: str) -> None:
        row = np.array([box.centre.real, box.centre.imag, *read_points(text, 1, 2)[0]])
        self._preview.set_box(box, magnified=False)
        if len(self._rows) + 1 < _GROUND_POINTS:
            self._rows.append(row)
            return
        points, before = np.array([*self._rows, row]), self.session.project.rig
        lens = before.cameras[0] if before and len(before.cameras) == 1 else None
        # If the points do not fit, the first three stay, to be corrected.
        self.shell.start_job(
            self.TITLE,
            lambda _: ground_rig(self.pipeline.feeds[0].source, points[:, :2], points[:, 2:], lens=lens),
            lambda rig: self.screen.finish_with(rig, "setting the ground"),
        )
