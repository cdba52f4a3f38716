"""Importing and exporting takes."""

import re
from pathlib import Path
from typing import Any

from aptui.core.errors import AptuiError, Cancelled
from aptui.core.motion import Take
from aptui.core.progress import Progress
from aptui.core.project.take_store import TakeStore
from aptui.core.text import counted
from aptui.screens.base import AppScreen
from aptui.screens.dialogs import Ask
from aptui.screens.files import ask_input, ask_output
from aptui.screens.shell import Shell

_FORMATS = "Our CSV, DeepLabCut, Anipose, DLTdv, TRC, Motive, TUM, MOT, Tracker, a plain table, or a folder of them."
_QUESTIONS = {
    "point": ("Which point?", str),
    "fps": ("How many frames a second?", float),
    "columns": ("Which columns? For example t=1,x=2,y=3", str),
}


def import_takes(shell: Shell, store: TakeStore) -> None:
    ask_input(shell, "Import takes from", lambda path: _read(shell, store, path, {}), _FORMATS)


def _read(shell: Shell, store: TakeStore, path: Path, options: dict[str, Any]) -> None:
    """Where the command line would ask for an option, this asks a question."""

    def work(progress: Progress) -> None:
        from aptui.core.cleaning import usable_takes
        from aptui.core.formats.takes import read_takes

        try:
            takes = usable_takes(read_takes(path, progress=progress, **options))
        except AptuiError as error:
            wanted = re.search(rf"--({'|'.join(_QUESTIONS)})\b", message := str(error))
            if isinstance(error, Cancelled) or not wanted:
                raise
            shell.later(lambda: ask(wanted[1], message))
            return
        store.add(takes)
        shell.say(f"Imported {counted(len(takes), 'take')}.")

    def ask(option: str, cause: str) -> None:
        question, kind = _QUESTIONS[option]

        def answered(text: str) -> None:
            try:
                value = kind(text)
            except ValueError as error:
                raise AptuiError("Type a number, such as 29.97.") from error
            _read(shell, store, path, options | {option: value})

        shell.push_screen(Ask(question, answered, hint=cause))

    shell.start_job("Importing", work)


def export_takes(screen: AppScreen, selected: list[Take]) -> None:
    shell, store = screen.shell, screen.session.project.takes

    def write(takes: list[Take], path: Path) -> None:
        from aptui.core.formats.takes import write_takes

        done = f"Wrote {counted(len(takes), 'take')} to {path}."
        shell.start_job("Exporting", lambda _: write_takes(takes, path), lambda _: shell.say(done))

    groups = {"All in use": store.takes(), "Selected": selected, "Training": store.takes("train")}
    groups |= {"Testing": store.takes("test"), "Set aside": store.takes("aside")}
    screen.choose(
        "Export which takes?",
        [(f"{name} ({len(takes):,})", takes) for name, takes in groups.items() if takes],
        lambda takes: ask_output(shell, "Export takes to", "takes.csv", lambda path: write(takes, path)),
    )
