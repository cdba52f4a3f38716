"""A list of settings that apply at once. The simple ones come first, and the rest are folded away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from aptui.core.text import printable
from aptui.screens.dialogs import Ask, Dialog, Menu
from aptui.widgets.look import plain


@dataclass(frozen=True)
class Setting:
    """`apply` gets one of `choices` (a truth value has its own), or else the typed text, or None if that is empty.

    It may raise an AptuiError, as `project_settings.changed` does, which also turns text into numbers. `unset` is
    shown for a value of None or "".
    """

    name: str
    value: Any
    apply: Callable[[Any], object]
    help: str
    choices: Sequence[Any] = ()
    advanced: bool = False
    unset: str = "automatic"

    @property
    def options(self) -> Sequence[Any]:
        return (False, True) if isinstance(self.value, bool) else self.choices

    @property
    def text(self) -> str:
        if isinstance(self.value, bool):
            return "on" if self.value else "off"
        if self.value is None or self.value == "":
            return self.unset
        return f"{self.value:g}" if isinstance(self.value, float) else str(self.value)


class SettingsDialog(Dialog):
    """`settings` is called again after each change, so it should read the present values."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "cycle(-1)", "Previous choice", priority=True),
        Binding("right,l,space", "cycle(1)", "Next choice", priority=True),
    ]
    DEFAULT_CSS = """
    SettingsDialog { align: right bottom; }
    SettingsDialog #box { width: 58; margin-bottom: 2; }
    SettingsDialog Menu { height: auto; max-height: 14; }
    SettingsDialog .hint { height: 3; margin-top: 1; }
    """

    def __init__(self, title: str, settings: Callable[[], Sequence[Setting]]) -> None:
        super().__init__(title, "Enter or arrows change, Esc closes")
        self._read, self._unfolded = settings, False
        self._shown: list[Setting] = []
        self._rows: list[Text] = []

    def compose_box(self) -> ComposeResult:
        yield Menu()
        yield Static(classes="hint")

    def on_mount(self) -> None:
        self._show()
        self.set_interval(0.25, self._show)  # a change that runs as a job lands later

    def on_screen_resume(self) -> None:
        self._show()

    def on_option_list_option_highlighted(self) -> None:
        setting = self._current()
        self.query_one(".hint", Static).update(plain(setting.help if setting else "Settings that are rarely needed."))

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        setting = self._current()
        if setting is None or setting.options:
            self.action_cycle(1)
        else:
            typed = "" if setting.value is None or setting.value == "" else setting.text
            self.app.push_screen(Ask(setting.name, lambda text: setting.apply(text or None), typed, setting.help))

    def action_cycle(self, step: int) -> None:
        setting = self._current()
        if setting is None:
            self._unfolded = not self._unfolded
        elif options := list(setting.options):
            place = options.index(setting.value) + step if setting.value in options else 0
            with self.shell.explaining():
                setting.apply(options[place % len(options)])
        self._show()

    def _current(self) -> Setting | None:
        index = self.query_one(Menu).highlighted or 0
        return self._shown[index] if index < len(self._shown) else None

    def _show(self) -> None:
        if not self.is_attached:
            return
        with self.shell.explaining():
            settings = sorted(self._read(), key=lambda setting: setting.advanced)
            self._shown = [setting for setting in settings if self._unfolded or not setting.advanced]
            width = max(len(setting.name) for setting in settings) + 2
            rows = [
                Text.assemble(each.name.ljust(width), (printable(each.text), "bold"), no_wrap=True, overflow="ellipsis")
                for each in self._shown
            ]
            if settings[-1].advanced:
                rows.append(Text("Fewer..." if self._unfolded else "More..."))
            if rows != self._rows:
                menu, self._rows = self.query_one(Menu), rows
                index = menu.highlighted or 0
                menu.set_options(rows)
                menu.highlighted = min(index, len(rows) - 1)
