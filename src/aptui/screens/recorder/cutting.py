"""Choosing where to trim or break a take."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from aptui.core.motion import Take
from aptui.screens.dialogs import Dialog
from aptui.widgets.look import colour
from aptui.widgets.plot import Plot, Up
from aptui.widgets.shapes import Marker, Trails


class CutDialog(Dialog):
    """With two handles it picks the part to keep, and with one the moment to break at.

    `then` gets the handles' times, or None to break at every rest.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "move(-1)", "Earlier"),
        Binding("right,l", "move(1)", "Later"),
        Binding("shift+left,H", "move(-10)", "Much earlier"),
        Binding("shift+right,L", "move(10)", "Much later"),
        Binding("tab,space", "other", "The other end", priority=True),
        Binding("r", "at_rests", "Break at every rest"),
        Binding("enter", "accept", "Accept"),
    ]
    DEFAULT_CSS = "CutDialog #box { height: 22; } CutDialog Static { height: 2; }"

    def __init__(
        self, title: str, take: Take, handles: int, then: Callable[[list[float] | None], None], up: Up
    ) -> None:
        extra = "Tab: other end" if handles == 2 else "r: at every rest"
        super().__init__(title, f"Arrows move (shift: far), {extra}, Enter accepts")
        self._take, self._then, self._up = take, then, up
        self._handles = [0, len(take) - 1] if handles == 2 else [len(take) // 2]
        self._held = 0

    def compose_box(self) -> ComposeResult:
        plot = Plot()
        plot.can_focus = False
        yield plot
        yield Static()

    def on_mount(self) -> None:
        self.query_one(Plot).show(Trails([self._take.positions]), unit=self._take.unit, up=self._up)
        self.call_after_refresh(self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "at_rests" or len(self._handles) == 1

    def action_move(self, steps: int) -> None:
        bounds = [-1, *self._handles, len(self._take)]
        moved = self._handles[self._held] + steps * max(1, len(self._take) // 200)
        self._handles[self._held] = min(max(moved, bounds[self._held] + 1), bounds[self._held + 2] - 1)
        self._show()

    def action_other(self) -> None:
        self._held = (self._held + 1) % len(self._handles)
        self._show()

    def action_accept(self) -> None:
        self.dismiss()
        self._then(self._take.times[self._handles].tolist())

    def action_at_rests(self) -> None:
        self.dismiss()
        self._then(None)

    def _show(self) -> None:
        take, handles = self._take, self._handles
        first, last = handles if len(handles) == 2 else (0, handles[0])
        marker = Marker(take.positions[handles[self._held]], "notice")
        self.query_one(Plot).highlight(Trails([take.positions[first : last + 1]], "accent", arrow=True), marker)
        readout = self.query_one(Static)
        places = [index * (readout.size.width - 1) // max(len(take) - 1, 1) for index in (first, last)]
        bar = ["━" if places[0] <= column <= places[1] else "·" for column in range(readout.size.width)]
        if bar:
            bar[places[self._held if len(handles) == 2 else 1]] = "●"
        seconds = " to ".join(f"{take.times[index] - take.times[0]:.2f} s" for index in handles)
        words = f"{'Keep' if len(handles) == 2 else 'Break at'} {seconds}, of {take.duration:.2f} s"
        readout.update(Text("".join(bar), colour(self, "accent")) + Text(f"\n{words}", colour(self, "strong")))
