"""Screen 1: sources, previews, calibration and replay."""

import math
from collections.abc import Callable, Sequence
from time import monotonic
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid

from aptui.core.errors import AptuiError
from aptui.core.setup.sources import SourceList
from aptui.screens.cameras.demo import fault_settings, simulation_of
from aptui.screens.cameras.guide import WELCOME, checklist
from aptui.screens.cameras.panel import CameraPanel
from aptui.screens.cameras.parts import PICTURE_BYTES, Lines, LiveSettings
from aptui.screens.cameras.procedure import Procedure
from aptui.screens.cameras.replay import REPLAY_BINDINGS, ReplayBar, ReplayScreen
from aptui.screens.cameras.settings import camera_settings
from aptui.screens.settings import Setting
from aptui.widgets.preview import Preview

if TYPE_CHECKING:
    from aptui.core.capture.devices import CameraDevice
    from aptui.core.geometry.rig import Rig
    from aptui.core.session import Session

_GUIDE_INTERVAL = 0.3  # seconds
_DURING_A_PROCEDURE = ("accept", "take_back", "abandon")
_NOT_DURING_A_PROCEDURE = ("add", "remove", "swap", "calibrate", "table", "reconnect")


class CamerasScreen(ReplayScreen):
    """Add two cameras that see the table from different sides, and fix them so that they cannot move. Calibrate
    them by showing both a printed board in many places and at many angles, then lay it on the table so that Z is
    up. Recordings play here as if they were cameras. Everything is saved at once, and u undoes it.

    In a picture, ( ) marks each object seen. Under it are the frames dropped because tracking fell behind and, after
    a take, by how many pixels its view missed the track and how far its clock is from the first camera's."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add", tooltip="Add a camera, video, image folder or stream"),
        Binding("c", "calibrate", "Calibrate", tooltip="Calibrate, write a board to print, or load or save a rig"),
        Binding("t", "table", "Table", tooltip="Set the table or the ground as the world frame"),
        Binding("D", "disturb", "Disturb", tooltip="Demo: add a hand, shadows, a look-alike or a late camera"),
        Binding("enter", "accept", "Accept", tooltip="Go on with the calibration or the table"),
        Binding("escape", "abandon", "Cancel", tooltip="Give up the calibration or the table"),
        Binding("backspace", "take_back", "Take back the last point", show=False),
        Binding("s", "settings", "Settings", tooltip="Size, exposure, filters, background and raw video"),
        Binding("d,delete", "remove", "Remove this source", show=False),
        Binding("w", "swap", "Swap this source with the next", show=False),
        Binding("r", "reconnect", "Connect to the sources again", show=False),
        Binding("left,h,up,k,shift+tab", "select(-1)", "Select the previous source", show=False),
        Binding("right,l,down,j,tab", "select(1)", "Select the next source", show=False),
        *REPLAY_BINDINGS,
    ]
    DEFAULT_CSS = """
    CamerasScreen Grid { height: 1fr; }
    CamerasScreen .welcome { height: 1fr; content-align: center middle; text-align: center; }
    CamerasScreen .guide { height: auto; min-height: 5; padding: 0 1; }
    CamerasScreen.-tall .guide { min-height: 7; padding: 1 2; }
    CamerasScreen .guide.-busy { border: round $primary; border-title-style: bold; }
    CamerasScreen .guide { border-subtitle-color: $foreground; }
    """

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.sources = SourceList(session)
        self.panels: list[CameraPanel] = []
        self.procedure: Procedure | None = None
        self._names: list[str] | None = None
        self._selected, self._guided_at = 0, -_GUIDE_INTERVAL
        self._grid, self._welcome, self._guide = Grid(), Lines("welcome panel"), Lines("guide panel")
        self._guide.border_title = "Set-up"
        self._replay_bar = ReplayBar()

    def compose_body(self) -> ComposeResult:
        yield from (self._grid, self._welcome, self._replay_bar, self._guide)

    def poll(self) -> None:
        session, pipeline = self.session, self.session.pipeline
        if pipeline or session.problem or not session.has_sources or self._names is None:  # not while reconnecting
            self._arrange([feed.source.name for feed in pipeline.feeds] if pipeline else self.sources.names)
        procedure = self.procedure
        for panel in self.panels:
            if not (procedure and procedure.draw(panel)):
                panel.show_picture(pipeline, session.project.settings.view(panel.camera))
        self._replay_bar.follow(session)
        if monotonic() - self._guided_at > _GUIDE_INTERVAL:
            self._guided_at = monotonic()
            self._guide.show(*(procedure.lines() if procedure else checklist(session)))
            for panel in self.panels:
                panel.show_figures(pipeline, procedure.figures(panel.camera) if procedure else None)

    def begin(self, procedure: Procedure | None) -> None:
        """Give the screen to a procedure, in place of any other; with None, take it back.

        The recorder is disarmed, since what moves meanwhile is no take and the frame is about to change.
        """
        if self.procedure:
            self.procedure.close()
        self.procedure, self._guided_at = procedure, -_GUIDE_INTERVAL
        self._guide.border_title = procedure.TITLE if procedure else "Set-up"
        self._guide.border_subtitle = procedure.KEYS if procedure else ""
        self._guide.set_class(procedure is not None, "-busy")
        self.refresh_bindings()
        if procedure:
            self.session.file(armed=False)
            procedure.start()
        elif simulation := simulation_of(self.session):
            simulation.show("moves")
            self.session.file(armed=True)

    def finish_with(self, rig: "Rig | None", description: str) -> None:
        """End any procedure, and use a rig from now on."""

        def tell(_: None) -> None:
            if self.procedure:
                self.begin(None)
            self.shell.say(f"Done: {description}. u undoes it.")

        self.shell.start_change("Connecting", lambda _: self.session.set_rig(rig, description), tell)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in (_NOT_DURING_A_PROCEDURE if self.procedure else _DURING_A_PROCEDURE):
            return False
        if action in ("add", "remove", "swap", "disturb"):
            return (action == "disturb") == (simulation_of(self.session) is not None)
        return super().check_action(action, parameters)

    def action_add(self) -> None:
        from aptui.screens.cameras.menus import offer_sources

        self.shell.start_job("Looking for cameras", lambda _: _cameras(), lambda found: offer_sources(self, found))

    def action_calibrate(self) -> None:
        from aptui.screens.cameras.menus import offer_rigs

        offer_rigs(self)

    def action_table(self) -> None:
        from aptui.screens.cameras.menus import offer_worlds

        offer_worlds(self)

    def action_remove(self) -> None:
        camera = self._camera()
        self.shell.start_change(
            "Connecting",
            lambda _: self.sources.remove(camera),
            lambda name: self.shell.say(f"Removed {name}. u brings it back."),
        )

    def action_swap(self) -> None:
        camera = self._camera()
        if len(self.panels) < 2:
            raise AptuiError("There is no other source to swap this one with. Press a to add one.")
        self._selected = other = (camera + 1) % len(self.panels)
        self.shell.start_change("Connecting", lambda _: self.sources.swap(camera, other))

    def action_reconnect(self) -> None:
        self.shell.start_change("Connecting", lambda _: self.session.connect())

    def action_settings(self) -> None:
        camera, session = self._camera(), self.session
        source = next(iter(session.project.settings.sources[camera:]), None)
        devices = _cameras() if source and source.is_camera else []
        modes = [mode for device in devices if source and device.location == source.location for mode in device.modes]
        self._show_settings(
            self.panels[camera].source_name,
            lambda: camera_settings(self.shell, session, self.sources, camera, modes),
            [self.panels[camera]],
        )

    def action_disturb(self) -> None:
        if simulation := simulation_of(self.session):
            self._show_settings("Disturb the demo", lambda: fault_settings(simulation), self.panels)

    def action_select(self, step: int) -> None:
        if self.panels:
            self._selected = (self._camera() + step) % len(self.panels)
            for panel in self.panels:
                panel.mark(panel.camera == self._selected)

    def action_accept(self) -> None:
        if self.procedure:
            self.procedure.accept()

    def action_take_back(self) -> None:
        if self.procedure:
            self.procedure.take_back()

    def action_abandon(self) -> None:
        self.begin(None)
        rig = self.session.project.rig
        if rig and not rig.world and self.session.project.takes.entries():
            self.shell.say("Until t sets the table, new takes may not match the earlier ones.", "warning")

    def on_preview_box_chosen(self, _: Preview.BoxChosen) -> None:
        with self.shell.explaining():
            self.action_accept()

    def _camera(self) -> int:
        if not self.panels:
            raise AptuiError("There is no source yet. Press a to add one.")
        return min(self._selected, len(self.panels) - 1)

    def _show_settings(self, title: str, settings: Callable[[], Sequence[Setting]], of: list[CameraPanel]) -> None:
        panels = [CameraPanel(panel.camera, panel.source_name, PICTURE_BYTES / len(of)) for panel in of]

        def follow() -> None:
            for panel in panels:
                panel.show_picture(self.session.pipeline, self.session.project.settings.view(panel.camera))
                panel.show_figures(self.session.pipeline)

        self.app.push_screen(LiveSettings(title, settings, panels, follow))

    def _arrange(self, names: list[str]) -> None:
        if names == self._names:
            return
        self._names = names
        if self.procedure:
            self.begin(None)
        self.panels = [CameraPanel(camera, name, PICTURE_BYTES / len(names)) for camera, name in enumerate(names)]
        self._grid.remove_children()
        self._grid.styles.grid_size_columns = max(1, math.ceil(math.sqrt(len(names))))
        self._grid.mount_all(self.panels)
        self._grid.display, self._welcome.display = bool(names), not self.session.has_sources
        self._welcome.show(*WELCOME)
        self.action_select(0)


def _cameras() -> list["CameraDevice"]:
    from aptui.core.capture.devices import list_cameras

    return list_cameras()
