"""What the two screens with pictures share."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic
from typing import Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from aptui.core.setup.viewing import Places
from aptui.core.text import printable
from aptui.screens.settings import Setting, SettingsDialog
from aptui.widgets.look import colour
from aptui.widgets.preview import BYTES_A_SECOND, FRAME_INTERVAL, Spot

Result = TypeVar("Result")
Line = Sequence[tuple[str, str]]
"""Pieces of text, each with a name that `look.colour` knows, or "" for the usual colour."""

PICTURE_BYTES = 2 * BYTES_A_SECOND
"""What all the pictures of a screen may send each second."""

_DERIVED_INTERVAL = 0.1  # seconds between pictures that have to be worked out
_WORKER = ThreadPoolExecutor(1, "pictures")


class Lines(Static):
    """Text that is repainted only when it changes."""

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._shown: object = None

    def show(self, *lines: Line) -> None:
        if (shown := (lines, self.app.theme)) != self._shown:
            self._shown = shown
            texts = [
                Text.assemble(*((printable(text), colour(self, role) if role else "") for text, role in line))
                for line in lines
            ]
            self.update(Text("\n").join(texts), layout=self.styles.is_auto_height)


class Offstage(Generic[Result]):
    """The latest result of work that is too slow for the interface's thread."""

    def __init__(self) -> None:
        self._result: Result | None = None
        self._future: Future[Result] | None = None
        self._key: object = None
        self._started = 0.0

    def latest(self, key: object, work: Callable[[], Result]) -> Result | None:
        """Never waits. `work` is started if none is under way and `key` differs from that of the last."""
        if (future := self._future) and future.done():
            self._future = None
            self._result = future.result()
        if self._future is None and key != self._key and monotonic() - self._started > _DERIVED_INTERVAL:
            self._key, self._future, self._started = key, _WORKER.submit(work), monotonic()
        return self._result


class LiveSettings(SettingsDialog):
    """Settings beside live pictures, which `follow` keeps up to date, so that the effect of a change can be seen.

    The pictures are the dialog's own, and it hides the screen, since drawing what lies behind a dialog is slow.
    """

    DEFAULT_CSS = """
    LiveSettings { layout: horizontal; align: left top; background: $background; }
    LiveSettings #box { width: 44; height: 1fr; max-height: 100%; margin: 0; }
    LiveSettings #box Menu { height: auto; max-height: 70%; }
    LiveSettings #box .hint { height: auto; }
    LiveSettings #pictures { width: 1fr; }
    LiveSettings #pictures > * { height: 1fr; }
    """

    def __init__(
        self,
        title: str,
        settings: Callable[[], Sequence[Setting]],
        pictures: Sequence[Widget],
        follow: Callable[[], None],
    ) -> None:
        super().__init__(title, settings)
        self._pictures, self._follow = pictures, follow

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield Vertical(*self._pictures, id="pictures")

    def on_mount(self) -> None:
        self._timer = self.set_interval(FRAME_INTERVAL, self._poll)

    def _poll(self) -> None:
        if self.is_attached and self.app.screen is self:
            with self.shell.explaining():
                try:
                    self._follow()
                except Exception:
                    self._timer.stop()  # so that the message comes once
                    raise


def spots_at(places: Places) -> list[Spot]:
    return [Spot(x, y, name) for name, (x, y) in places.items()]


def bar(share: float, width: int) -> Line:
    filled = round(min(max(share, 0), 1) * width)
    return [("█" * filled, "accent"), ("░" * (width - filled), "faint")]
