"""Asking for a file's path."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textual.suggester import Suggester

from aptui.core.errors import AptuiError
from aptui.core.project.folder import SETTINGS_FILE, is_project
from aptui.screens.dialogs import Ask, Choose
from aptui.screens.shell import Shell

_COMPLETING = "The right arrow completes a name."


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, slash, start = value.rpartition("/")
        with suppress(OSError, RuntimeError, ValueError):
            for path in sorted(Path(folder + slash).expanduser().iterdir()):
                if path.name.startswith(start) and (start or not path.name.startswith(".")):
                    return folder + slash + path.name + "/" * path.is_dir()
        return None


def ask_input(shell: Shell, question: str, then: Callable[[Path], object], hint: str = "") -> None:
    """Ask for a file or folder that exists."""

    def answered(text: str) -> None:
        if not text or not (path := Path(text).expanduser()).exists():
            raise AptuiError(f"There is no '{text}' in {Path.cwd()}. {_COMPLETING}")
        then(path)

    shell.push_screen(Ask(question, answered, "", f"{hint} {_COMPLETING}".strip(), suggester=PathSuggester()))


def ask_output(shell: Shell, question: str, default: str, then: Callable[[Path], object], hint: str = "") -> None:
    """Ask where to write a file, and once more before replacing one."""

    def answered(text: str) -> None:
        path = Path(text).expanduser()
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise AptuiError("Give a file's name, in a folder that exists.")
        if path.resolve().name in (SETTINGS_FILE, "takes.sqlite") and is_project(path.resolve().parent):
            raise AptuiError("That file belongs to a project, which would be lost. Choose another name.")
        if not path.exists():
            then(path)
            return
        options = [("Keep it, and write nothing", False), ("Replace it", True)]
        shell.push_screen(Choose(f"{path} exists", options, lambda replace: replace and then(path)))

    shell.push_screen(Ask(question, answered, default, hint, suggester=PathSuggester()))
