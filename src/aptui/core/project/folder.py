"""A project folder: settings, rig, takes, model and videos."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.project.take_store import TakeStore
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.capture.frame import Source
    from aptui.core.capture.sources import SourceSettings
    from aptui.core.geometry.rig import Rig
    from aptui.core.project.settings import ProjectSettings

log = logging.getLogger(__name__)

SETTINGS_FILE = "aptui.toml"


def is_project(path: AnyPath) -> bool:
    return os.path.isfile(Path(path) / SETTINGS_FILE)  # noqa: PTH113 - Path.is_file raises on a long URL


class Project:
    """Anyone may read a project. Whoever records into it or edits its takes holds `writing`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_path = folder / SETTINGS_FILE
        self.rig_path = folder / "rig.toml"
        self.model_path = folder / "models" / "model.json"
        self.tracks_path = folder / "tracks.csv"
        self.videos = folder / "videos"
        self.takes = TakeStore(folder / "takes.sqlite")

    @classmethod
    def open(cls, folder: AnyPath) -> Self:
        if not is_project(folder):
            raise AptuiError(f"{folder} is not a project: it has no {SETTINGS_FILE}. Create one with 'aptui open'.")
        return cls(Path(folder))

    @classmethod
    def create(cls, folder: AnyPath, **settings: Any) -> Self:
        """Make a project in a folder that does not hold one yet."""
        if is_project(folder):
            raise AptuiError(f"{folder} already holds a project. Open it, or choose another folder.")
        project = cls(Path(folder))
        _make_folder(project.videos)
        _make_folder(project.model_path.parent)
        project.update(**settings)
        return project

    @cached_property
    def settings(self) -> "ProjectSettings":
        from aptui.core.project.settings import load_settings

        return load_settings(self.settings_path)

    def update(self, **settings: Any) -> None:
        """Change and save fields of the settings."""
        from aptui.core.project.settings import update_settings

        self.settings = update_settings(self.settings_path, settings)

    @cached_property
    def rig(self) -> "Rig | None":
        from aptui.core.formats.rigs.files import read_rig

        return read_rig(self.rig_path) if self.rig_path.exists() else None

    def set_rig(self, rig: "Rig | None") -> None:
        """Use another rig, or none. The one before is kept in `rigs/`."""
        from aptui.core.files import written_whole
        from aptui.core.formats.rigs.files import write_rig

        if self.rig_path.exists():
            with written_whole(_unused_name(_make_folder(self.folder / "rigs"), ".toml")) as scratch:
                scratch.write_bytes(self.rig_path.read_bytes())
        if rig:
            write_rig(rig, self.rig_path)
        else:
            self.rig_path.unlink(missing_ok=True)
        self.rig = rig

    def stored_location(self, source: "SourceSettings") -> "SourceSettings":
        """A source as a user typed it, with its path made relative to the project."""
        if source.live:
            return source
        return source.model_copy(update={"location": os.path.relpath(source.location, self.folder.resolve())})

    @property
    def sources(self) -> list["SourceSettings"]:
        """The sources, with paths that can be opened from anywhere. There must be at least one."""
        if not self.settings.sources:
            raise AptuiError(f"The project {self.folder} has no sources. Add them on the Cameras screen.")
        return [self._located(source) for source in self.settings.sources]

    def open_source(self, source: "SourceSettings") -> "Source":
        from aptui.core.capture.sources import open_source

        return open_source(self._located(source))

    def open_sources(self) -> list["Source"]:
        """The opened sources, which the caller closes."""
        from aptui.core.capture.sources import open_source

        with ExitStack() as on_failure:
            sources = [on_failure.enter_context(closing(open_source(source))) for source in self.sources]
            on_failure.pop_all()
        return sources

    def new_recording_folder(self) -> Path:
        """A folder in `videos/`, named by the date and time."""
        return _make_folder(_unused_name(self.videos))

    @contextmanager
    def writing(self) -> Iterator[Self]:
        """Be the project's only writer, after recovering any take that a kill left in progress."""
        from filelock import FileLock, Timeout

        _ = self.settings  # a project of a newer format is refused here, before anything in it is written
        lock = FileLock(self.folder / ".lock", timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise AptuiError(f"The project {self.folder} is open in another aptui. Close that one first.") from error
        except OSError as error:
            raise AptuiError(
                f"Cannot write in {self.folder}: {error.strerror}. Copy it to a writable place."
            ) from error
        try:
            _make_folder(self.model_path.parent)
            if recovered := self.takes.recover():
                log.warning("Recovered %s cut short by an interruption, and set it aside.", counted(recovered, "take"))
            yield self
        finally:
            self.takes.close()
            lock.release()

    def _located(self, source: "SourceSettings") -> "SourceSettings":
        return source if source.live else source.model_copy(update={"location": str(self.folder / source.location)})


def _make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AptuiError(f"Cannot create {folder}: {error.strerror}. Choose a writable folder.") from error
    return folder


def _unused_name(folder: Path, suffix: str = "") -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    path, copy = folder / f"{stamp}{suffix}", 1
    while path.exists():
        copy += 1
        path = folder / f"{stamp}_{copy}{suffix}"
    return path
