"""The terminal app: which project is open, which screen is in front, and the keys that work everywhere."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from aptui.core.errors import AptuiError
from aptui.core.project.folder import Project, is_project
from aptui.screens.base import AppScreen
from aptui.screens.help import Help
from aptui.screens.preferences import load_theme, remember_project, save_theme
from aptui.screens.shell import DemoChoice, Shell
from aptui.screens.start import StartScreen
from aptui.screens.status import TITLES, Tabs
from aptui.screens.terminal import Notices, Terminal, own_terminal
from aptui.widgets.look import AsciiFilter

if TYPE_CHECKING:
    from aptui.core.live.events import Event
    from aptui.core.session import Session

_MODES = tuple(title.lower() for title in TITLES)


class AptuiApp(Shell):
    """Opens `target`, or offers a new project and the demo if it is a folder without one."""

    TITLE = "aptui"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(n), f"go('{title.lower()}')", title, show=False) for n, title in enumerate(TITLES, 1)),
        Binding("u", "undo", "Undo", show=False, tooltip="Undo the last change"),
        Binding("escape", "cancel", "Cancel running work, or go back", show=False),
        Binding("P", "projects", "Another project, or the demo", show=False),
        Binding("colon", "command_palette", "Search every command", show=False),
        Binding("ctrl+l", "repaint", "Draw the screen afresh", show=False),
        Binding("question_mark", "help", "Help", show=False),
        Binding("q,ctrl+q", "quit", "Quit", key_display="q", tooltip="Quit; everything is saved"),
    ]
    CSS = """
    ToastRack { margin-bottom: 2; }
    Toast { padding: 0 1; margin-top: 0; }
    * { scrollbar-size-vertical: 1; }
    """

    def __init__(self, target: Path | DemoChoice, ascii_only: bool = False, terminal: Terminal | None = None) -> None:
        self._ascii_filter = AsciiFilter()
        super().__init__(ascii_only)
        self.animation_level = "none"
        self._target, self._refusal, self._left_mode = target, "", _MODES[0]
        self._project_exits = ExitStack()
        self._terminal = terminal
        self._notices = Notices(self.say, terminal.log if terminal else None)

    async def on_mount(self) -> None:
        logging.getLogger("aptui").addHandler(self._notices)
        if (theme := load_theme()) in self.available_themes:
            self.theme = theme
        self.theme_changed_signal.subscribe(self, lambda theme: save_theme(theme.name))
        folder = self._target if isinstance(self._target, Path) else Path()
        self.add_mode("start", lambda: StartScreen(folder, self._refusal))
        if isinstance(self._target, DemoChoice) or is_project(self._target):
            with self.explaining():
                try:
                    await self._show(*self._opened(self._target, create=False))
                    return
                except AptuiError as error:
                    self._refusal = str(error)
        await self.switch_mode("start")

    def on_unmount(self) -> None:
        self.close_project()
        logging.getLogger("aptui").removeHandler(self._notices)

    def on_resize(self) -> None:
        self.action_repaint()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([self._ascii_filter] if self.ascii_only else [])]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Every key of every screen, so that nothing has to be remembered."""
        yield SystemCommand("Theme", "Choose light or dark colours", self.action_change_theme)
        owners = [(mode, _screen_class(mode).BINDINGS) for mode in _MODES if self.session]
        for mode, bindings in [*owners, ("", AptuiApp.BINDINGS)]:
            for binding in Binding.make_bindings(bindings):
                title = f"{mode.title()}: " * bool(mode) + (binding.tooltip or binding.description)
                yield SystemCommand(title, f"Key {self.get_key_display(binding)}", partial(self._run_on, mode, binding))

    def open(self, target: Path | DemoChoice, create: bool = False) -> None:
        present = self.session.project.folder.resolve() if self.session and not create else None
        if isinstance(target, Path) and target.resolve() == present:
            self.call_later(self.action_go, _MODES[0])
        else:
            self.call_later(self._show, *self._opened(target, create))

    def close_project(self) -> None:
        for job in self.jobs:
            job.cancelled.set()
        self.session = None
        self._project_exits.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.session is not None or action not in ("go", "undo", "projects")

    async def action_go(self, mode: str) -> None:
        for tabs in self.screen.query(Tabs):
            await tabs.announce(mode)
        await self.switch_mode(mode)

    async def action_projects(self) -> None:
        if self.current_mode != "start":
            self._left_mode = self.current_mode
        await self.switch_mode("start")

    def action_repaint(self) -> None:
        if self._terminal:
            self._terminal.link.repaint()

    def action_help(self) -> None:
        self.push_screen(Help(self.screen))

    def action_undo(self) -> None:
        if session := self.session:
            self.start_change(
                "Undoing", lambda _: self.say(f"Undid: {w}." if (w := session.undo()) else "Nothing to undo.")
            )

    async def action_cancel(self) -> None:
        self.clear_notifications()
        if self.jobs:
            self.jobs[-1].cancelled.set()
        elif self.session and self.current_mode == "start":
            await self.switch_mode(self._left_mode)

    def _opened(self, target: Path | DemoChoice, create: bool) -> tuple["Session", ExitStack]:
        """A session, and how to close it. If this fails, the present one is untouched."""
        from aptui.core.session import Session

        with ExitStack() as exits:
            if isinstance(target, DemoChoice):
                from aptui.sim.demo_session import DemoSession

                folder = target.folder or exits.enter_context(TemporaryDirectory(prefix="aptui-demo-"))
                learn = partial(self.later, self.learn)
                session: Session = exits.enter_context(DemoSession(folder, target.scenario, target.seed, learn))
            else:
                session = exits.enter_context(Session(Project.create(target) if create else Project.open(target)))
                remember_project(target)
            return session, exits.pop_all()

    async def _show(self, session: "Session", exits: ExitStack) -> None:
        replacing = self.session is not None
        self.close_project()
        self._refusal = ""
        self.session, self._project_exits = session, exits
        session.listeners.append(self._hear)
        if replacing:
            await self.switch_mode("start")
        for mode in _MODES:
            if replacing:
                await self.remove_mode(mode)
            self.add_mode(mode, partial(_new_screen, mode, session))
        await self.switch_mode(_MODES[0])
        if session.has_sources:
            self.start_change("Connecting", lambda _: session.connect())

    async def _run_on(self, mode: str, binding: Binding) -> None:
        if mode:
            await self.switch_mode(mode)
        if not await self.run_action(binding.action, self.screen if mode else self):
            self.say("That cannot be done now. ? lists what can.", "warning")

    def _hear(self, event: "Event") -> None:
        """Called on the pipeline's thread. The bell tells someone at the table that a take has started or stopped."""
        from aptui.core.live.events import TakeFinished, TakeStarted, Trouble

        if isinstance(event, Trouble):
            self.say(event.message, "error")
        elif isinstance(event, TakeStarted | TakeFinished) and self.session and self.session.audible:
            self.later(self.bell)


def _screen_class(mode: str) -> type[AppScreen]:
    """Imported when first needed, which keeps the start quick."""
    found: type[AppScreen] = getattr(import_module(f"aptui.screens.{mode}.screen"), f"{mode.title()}Screen")
    return found


def _new_screen(mode: str, session: "Session") -> AppScreen:
    return _screen_class(mode)(session)


def run_app(target: Path | DemoChoice, ascii_only: bool = False) -> None:
    """Run the app until the user quits, the connection drops or the process is told to end."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise AptuiError(
            "The app needs a terminal. Over SSH add -t; in a script use 'aptui demo --headless' or 'watch'."
        )
    with own_terminal() as terminal:
        app = AptuiApp(target, ascii_only, terminal)
        terminal.link.when_lost = partial(app.later, app.exit)
        try:
            asyncio.run(_run_until_signalled(app))
        finally:
            app.close_project()
    if app.return_code:
        sys.exit(app.return_code)


async def _run_until_signalled(app: AptuiApp) -> None:
    def leave() -> None:
        app.close_project()  # first, since whoever sent the signal may not wait long
        app.exit()

    for name in ("SIGTERM", "SIGHUP"):
        with suppress(AttributeError, NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), leave)
    await app.run_async()
