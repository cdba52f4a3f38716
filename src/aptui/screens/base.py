"""The frame of each of the five screens: tabs, body, status line and keys."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen

from aptui.screens.dialogs import Ask, Choose
from aptui.screens.shell import Shell
from aptui.screens.status import Keys, StatusLine, Tabs

if TYPE_CHECKING:
    from aptui.core.session import Session

Value = TypeVar("Value")
_RESTING_INTERVAL = 0.5  # seconds between polls while no frames come and no work runs
_SETTLING = 2.0  # seconds after a key, in which its effects may still arrive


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
        self._poll_failed, self._woken_at = False, 0.0

    def compose(self) -> ComposeResult:
        yield Tabs(self.session)
        with Vertical(id="body"):
            yield from self.compose_body()
        yield StatusLine(self.session)
        yield Keys()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def poll(self) -> None:
        """Show the session's latest state. Called often while the screen is in front, so it must be cheap."""
        raise NotImplementedError

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / self.POLLS_A_SECOND, self._poll)
        self.set_interval(_RESTING_INTERVAL, self._check_rest)
        self.shell.acted.subscribe(self, lambda _: self._wake())

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # it is slow, and a change of theme restyles the screen anyway
        self._wake()

    def on_screen_suspend(self) -> None:
        self._timer.pause()
        for line in self.query(StatusLine):  # it stays in view behind a dialog, which finished work may have opened
            line.poll()

    def ask(self, question: str, then: Callable[[str], object], default: str = "", hint: str = "") -> None:
        """Ask for a line of text. If `then` raises an AptuiError, the dialog shows it and stays open."""
        self.app.push_screen(Ask(question, then, default, hint))

    def choose(self, title: str, options: Sequence[tuple[str, Value]], then: Callable[[Value], object]) -> None:
        """Offer a list of texts, each with the value that `then` gets."""
        self.app.push_screen(Choose(title, options, then))

    def _wake(self) -> None:
        if self.is_active:
            self._woken_at = monotonic()
            self._timer.resume()
            self.call_later(self._poll)

    def _check_rest(self) -> None:
        replay = self.session.replay
        frames_come = self.session.pipeline and not (replay and (replay.paused or replay.ended))
        if self.is_active and (frames_come or self.shell.jobs or monotonic() - self._woken_at < _SETTLING):
            self._timer.resume()
        elif self.is_active:
            self._timer.pause()
            self._poll()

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
