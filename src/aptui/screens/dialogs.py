"""Asking for a line of text, or for one of a list."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input, OptionList, Static

from aptui.core.errors import AptuiError
from aptui.screens.shell import Shell
from aptui.widgets.look import plain

Value = TypeVar("Value")


class Menu(OptionList):
    """Up and down move, and Enter chooses."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down", "Down", show=False),
        Binding("k", "cursor_up", "Up", show=False),
    ]
    DEFAULT_CSS = """
    Menu, Menu:focus { border: none; padding: 0; background: transparent; background-tint: transparent; }
    Menu:focus > .option-list--option-highlighted { color: $background; background: $foreground; text-style: bold; }
    Menu:nocolor:focus > .option-list--option-highlighted { text-style: bold underline reverse; }
    """


class Dialog(ModalScreen[None]):
    """A box over the screen, which Esc closes. A subclass fills it in `compose_box`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]
    DEFAULT_CSS = """
    Dialog { align: center middle; background: transparent; }
    Dialog #box {
        width: 72; max-width: 96%; height: auto; max-height: 92%; padding: 0 1;
        border: round $primary; border-title-style: bold; border-title-color: $foreground; background: $surface;
        border-subtitle-color: $foreground 70%;
    }
    Dialog .hint { color: $text-muted; }
    Dialog .error { color: $text-error; display: none; }
    """

    def __init__(self, heading: str, keys: str = "Esc closes") -> None:
        super().__init__()
        self._heading, self._keys = heading, keys

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title, box.border_subtitle = plain(self._heading), self._keys
            yield from self.compose_box()

    def compose_box(self) -> ComposeResult:
        raise NotImplementedError


class Ask(Dialog):
    """`then` gets the text once the dialog has closed. If it raises an AptuiError, the question is put again."""

    def __init__(
        self,
        question: str,
        then: Callable[[str], object],
        default: str = "",
        hint: str = "",
        error: str = "",
        suggester: Suggester | None = None,
    ) -> None:
        super().__init__(question, "Enter accepts, Esc cancels")
        self._then, self._default, self._hint, self._error = then, default, hint, error
        self._suggester = suggester

    def compose_box(self) -> ComposeResult:
        if self._hint:
            yield Static(plain(self._hint), classes="hint")
        answer = Input(self._default, suggester=self._suggester)
        answer.cursor_blink = False
        yield answer
        message = Static(plain(self._error), classes="error")
        message.display = bool(self._error)
        yield message

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        submitted.stop()
        shell = self.shell
        self.dismiss()
        with shell.explaining():
            try:
                self._then(submitted.value.strip())
            except AptuiError as error:
                shell.push_screen(
                    Ask(self._heading, self._then, submitted.value, self._hint, str(error), self._suggester)
                )


class Choose(Dialog, Generic[Value]):
    DEFAULT_CSS = "Choose Menu { height: auto; max-height: 18; }"

    def __init__(self, title: str, options: Sequence[tuple[str, Value]], then: Callable[[Value], object]) -> None:
        super().__init__(title, "Enter chooses, Esc cancels")
        self._options, self._then = options, then

    def compose_box(self) -> ComposeResult:
        yield Menu(*(plain(text) for text, _ in self._options))

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        shell = self.shell
        self.dismiss()
        with shell.explaining():
            self._then(self._options[selected.option_index][1])
