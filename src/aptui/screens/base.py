"""The frame of each of the five screens: tabs, body, status line and keys."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Footer

from aptui.screens.dialogs import Ask, Choose
from aptui.screens.shell import Shell
from aptui.screens.status import StatusLine, Tabs

if TYPE_CHECKING:
    from aptui.core.session import Session

Value = TypeVar("Value")


class AppScreen(Screen[None]):
    """A subclass supplies `compose_body` and `poll`. Its docstring is the help that `?` shows."""

    POLLS_A_SECOND: ClassVar[float] = 15
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-low"), (32, "-tall")]  # noqa: RUF012
    DEFAULT_CSS = """
    AppScreen #body { height: 1fr; }
    AppScreen .panel {
        border: round $foreground 30%; background: $background;
        border-title-color: $foreground 70%; border-subtitle-color: $foreground 60%;
    }
    AppScreen .panel:focus-within, AppScreen .panel:focus {
        border: round $primary; border-title-color: $foreground; border-title-style: bold;
    }
    AppScreen Footer { dock: none; }
    """

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def session(self) -> "Session":
        return self._session

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session = session
        self._poll_failed = False

    def compose(self) -> ComposeResult:
        yield Tabs(self.session)
        with Vertical(id="body"):
            yield from self.compose_body()
        yield StatusLine(self.session)
        yield Footer(compact=True, show_command_palette=False)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def poll(self) -> None:
        """Show the session's latest state. Called often while the screen is in front, so it must be cheap."""
        raise NotImplementedError

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / self.POLLS_A_SECOND, self._poll)

    def on_screen_resume(self) -> None:
        self._timer.resume()
        self.call_later(self._poll)

    def on_screen_suspend(self) -> None:
        self._timer.pause()

    def ask(self, question: str, then: Callable[[str], object], default: str = "", hint: str = "") -> None:
        """Ask for a line of text. If `then` raises an AptuiError, the dialog shows it and stays open."""
        self.app.push_screen(Ask(question, then, default, hint))

    def choose(self, title: str, options: Sequence[tuple[str, Value]], then: Callable[[Value], object]) -> None:
        """Offer a list of texts, each with the value that `then` gets."""
        self.app.push_screen(Choose(title, options, then))

    def _poll(self) -> None:
        if not self.is_attached or self.shell.session is not self.session:
            return
        try:
            self.query_one(StatusLine).poll()
            self.poll()
        except Exception:
            if not self._poll_failed:  # once, not fifteen times a second
                self._poll_failed = True
                with self.shell.explaining():
                    raise
