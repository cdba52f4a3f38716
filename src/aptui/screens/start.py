"""The screen without a project: a new one, an earlier one, or the demo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import OptionList, Static

from aptui.core.errors import AptuiError
from aptui.screens.dialogs import Ask, Choose, Menu
from aptui.screens.files import PathSuggester
from aptui.screens.preferences import recent_projects
from aptui.screens.shell import DemoChoice, Shell
from aptui.screens.status import Keys
from aptui.widgets.look import plain

_WELCOME = (
    "Show it a few motions. It finds their building blocks, then names, checks, predicts and reproduces new ones."
)


class StartScreen(Screen[None]):
    """A project is a folder that holds your cameras, objects, takes and model. It is saved as it changes."""

    DEFAULT_CSS = """
    StartScreen { align: center middle; }
    StartScreen Vertical { width: 72; max-width: 100%; height: auto; border: round $primary; padding: 1 2; }
    StartScreen .refusal { color: $text-error; margin-top: 1; }
    StartScreen Keys { dock: bottom; }
    StartScreen Menu { height: auto; margin-top: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, folder: Path, refusal: str) -> None:
        """`folder` is where the user asked for a project, and `refusal` why the one there could not be opened."""
        super().__init__()
        self._folder, self._refusal = folder, Static(plain(refusal), classes="refusal")
        self._refusal.display = bool(refusal)
        self._actions: list[Callable[[], object]] = []

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "aptui"
            yield Static(_WELCOME)
            yield self._refusal
            yield Menu()
        yield Keys()

    def on_screen_resume(self) -> None:
        if self.shell.session:
            self._refusal.display = False
        suggested = "my-project" if next(self._folder.glob("*"), None) else str(self._folder)
        entries: list[tuple[str, Callable[[], object]]] = [
            ("Create a new project", lambda: self._ask_folder("Folder for the new project", suggested, create=True)),
            ("Play the demo, which needs no cameras", partial(choose_demo, self.shell)),
            ("Open a project", lambda: self._ask_folder("The project's folder", "", create=False)),
        ]
        entries += [
            (f"Reopen {path.name}  ({path.parent})", partial(self.shell.open, path)) for path in recent_projects()
        ]
        self._actions = [action for _, action in entries]
        menu = self.query_one(Menu)
        menu.set_options([plain(text) for text, _ in entries])
        menu.highlighted = 0

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        with self.shell.explaining():
            self._actions[selected.option_index]()

    def _ask_folder(self, question: str, default: str, create: bool) -> None:
        def then(text: str) -> None:
            if not text:
                raise AptuiError("Type a folder's name or path.")
            self.shell.open(Path(text).expanduser(), create)

        hint = f"A name is taken to be inside {Path.cwd()}."
        self.app.push_screen(Ask(question, then, default, hint, suggester=PathSuggester()))


def choose_demo(shell: Shell) -> None:
    from aptui.sim.scenarios import load_scenario, scenario_names

    names = sorted(scenario_names(), key=lambda name: name != "intersection")
    options = [(f"{name}: {load_scenario(name).description}", DemoChoice(name)) for name in names]
    shell.push_screen(Choose("Scenario", options, shell.open))
