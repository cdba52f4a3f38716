"""Help for the focused part, made from its docstring and the keys that work now."""

from collections import defaultdict
from inspect import cleandoc
from typing import Any, ClassVar

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Static

from aptui.screens.dialogs import Dialog
from aptui.widgets.look import plain

_UNLISTED = ("scroll_", "page_", "screen.copy_text", "app.focus_")  # Textual's own, which would crowd the list


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark,q", "dismiss", "Close"),
        Binding("j", "scroll(1)", "Down"),
        Binding("k", "scroll(-1)", "Up"),
    ]
    DEFAULT_CSS = """
    Help { background: $background; }  /* pictures behind it would all have to be sent at once when it closes */
    Help #box { width: 96; height: 100%; max-height: 100%; max-width: 100%; }
    Help .heading { text-style: bold; margin-top: 1; }
    """

    def __init__(self, about: Screen[Any]) -> None:
        super().__init__(f"Help: {about.app.current_mode}", "Arrows scroll, Esc closes, then q quits")
        self._about = about

    def compose_box(self) -> ComposeResult:
        about = self._about
        keys: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for node, binding, enabled, _ in about.active_bindings.values():
            if enabled and binding.description and not binding.system and not binding.action.startswith(_UNLISTED):
                part = "Everywhere" if node is self.app else "This screen" if node is about else "The focused part"
                keys[part][binding.tooltip or binding.description].append(self.app.get_key_display(binding))
        keys["Everywhere"]["Focus the next part, or the one before"] = ["tab", "shift+tab"]
        with VerticalScroll():
            yield Static(plain(_summary(about)))
            for part in ("This screen", "The focused part", "Everywhere"):
                if not keys[part]:
                    continue
                yield Static(part, classes="heading")
                if part == "The focused part" and (summary := _summary(about.focused)):
                    yield Static(plain(summary), classes="hint")
                table = Table.grid(padding=(0, 2))
                table.add_column(style="bold", width=17)
                for description, names in keys[part].items():
                    table.add_row(plain(" ".join(dict.fromkeys(names))), plain(description))
                yield Static(table)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


def _summary(node: object) -> str:
    own = type(node).__module__.startswith("aptui.")
    return " ".join(cleandoc(type(node).__doc__ or "").split()) if own else ""
