"""What is remembered for a user, apart from any project. It is a convenience, so failing to keep it is no error."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from aptui.core.errors import AptuiError
from aptui.core.files import read_text, write_text
from aptui.core.project.folder import is_project

_MOST_RECENT = 6


def recent_projects() -> list[Path]:
    return [Path(line) for line in _read("recent").splitlines() if is_project(line)][:_MOST_RECENT]


def remember_project(folder: Path) -> None:
    _write("recent", "\n".join(map(str, dict.fromkeys([folder.resolve(), *recent_projects()]))))


def load_theme() -> str:
    return _read("theme")


def save_theme(name: str) -> None:
    _write("theme", name)


def _read(name: str) -> str:
    with suppress(AptuiError):
        return read_text(user_state_path("aptui") / name)
    return ""


def _write(name: str, text: str) -> None:
    with suppress(AptuiError, OSError):
        write_text(user_state_path("aptui", ensure_exists=True) / name, text)
