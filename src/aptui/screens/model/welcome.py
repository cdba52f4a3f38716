"""The Model screen before there is a model."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical

from aptui.core.session import ENOUGH_TAKES
from aptui.core.text import counted
from aptui.screens.cameras.parts import Lines
from aptui.screens.model.parts import MOST_DRAWN
from aptui.widgets.plot import Plot
from aptui.widgets.shapes import Trails

if TYPE_CHECKING:
    from aptui.core.session import Session


class Welcome(Vertical):
    """What to do, over the takes that would be learned from."""

    DEFAULT_CSS = "Welcome Lines { height: 6; content-align: center middle; text-align: center; }"

    def __init__(self) -> None:
        super().__init__()
        self._words, self._plot = Lines(), Plot(empty="The training takes appear here.")
        self._plot.can_focus = False
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._words, self._plot)

    def follow(self, session: "Session", learning: bool) -> None:
        if (shown := (session.project.takes.version, learning, self.app.theme)) == self._shown:
            return
        self._shown, takes = shown, session.project.takes.takes("train")
        if learning:
            advice = f"Learning from {counted(len(takes), 'take')}..."
        elif len(takes) >= ENOUGH_TAKES:
            advice = f"Press L to learn from {counted(len(takes), 'training take')}."
        else:
            advice = f"Record or import at least {ENOUGH_TAKES} takes on screen 3, then press L."
        self._words.show(
            [("There is no model yet.", "strong")],
            [("Learning finds the pieces that motions share, and which may follow which.", "muted")],
            [(advice, "accent")],
            [("Or press i to load a model file.", "muted")],
        )
        paths = [take.positions for take in takes[-MOST_DRAWN:] if take.unit == takes[-1].unit]
        self._plot.show(Trails(paths, "muted"), unit=takes[-1].unit if takes else "", up=session.up)
