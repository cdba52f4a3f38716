"""Adding, removing and reordering a session's sources. Each one's view and appearances go with it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from aptui.core.capture.settings import SourceSettings
from aptui.core.errors import AptuiError
from aptui.core.geometry.rig import MOST_CAMERAS
from aptui.core.progress import Progress, silent
from aptui.core.project.folder import is_project
from aptui.core.project.settings import changed
from aptui.core.session import Session
from aptui.core.setup.objects import free_name, in_cameras
from aptui.core.vision.objects import ViewSettings


class SourceList:
    """Each change reconnects, which may take seconds, and can be undone. Make one at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def names(self) -> list[str]:
        """Also of sources that cannot be opened. A URL's password is left out."""
        if pipeline := self._session.pipeline:
            return [feed.source.name for feed in pipeline.feeds]
        return [source.name or short_location(source.location) for source in self._sources]

    def add(self, location: str, progress: Progress = silent) -> None:
        """Add a camera, stream, video or image folder. One that cannot be opened changes nothing."""
        from aptui.core.capture.devices import stable_location

        project = self._session.project
        if is_project(location):
            raise AptuiError(f"{location} is a project. Open it as one, or add the videos in it.")
        source = project.stored_location(SourceSettings(location=stable_location(location)))
        if source.live and not SourceSettings(location=location).live:  # a folder called 0, inside the project
            source = changed(source, location=f"./{source.location}")
        self._check_new(source)
        with closing(project.open_source(source)) as opened:
            name = free_name(opened.name, self.names)
            source = source if name == opened.name else changed(source, name=name)
        progress("Connecting", 0, None)
        count = len(self._sources)
        self._arrange(f"adding {name}", [*self._sources, source], range(count + 1))

    def remove(self, index: int) -> str:
        """Returns the source's name."""
        name = self._name(index)
        kept = [number for number in range(len(self._sources)) if number != index]
        self._arrange(f"removing {name}", [self._sources[number] for number in kept], kept)
        return name

    def swap(self, one: int, other: int) -> None:
        """A rig that names its cameras still fits afterwards. One that does not is now read in the new order."""
        description = f"swapping {self._name(one)} and {self._name(other)}"
        order = list(range(len(self._sources)))
        order[one], order[other] = other, one
        self._arrange(description, [self._sources[number] for number in order], order)

    def change(self, index: int, **fields: Any) -> None:
        """Change fields of one source's settings."""
        description, sources = f"the change to {self._name(index)}", list(self._sources)
        sources[index] = changed(sources[index], **fields)
        self._session.update(description, sources=sources)

    def _name(self, index: int) -> str:
        """A change may have waited for an earlier one that removed its source."""
        if index >= len(self._sources):
            raise AptuiError("That source has been removed meanwhile. Select another.")
        return self.names[index]

    @property
    def _sources(self) -> tuple[SourceSettings, ...]:
        return self._session.project.settings.sources

    def _check_new(self, source: SourceSettings) -> None:
        if any(source.location == other.location for other in self._sources):
            raise AptuiError("That source has been added already. Choose another.")
        if any(source.live != other.live for other in self._sources):
            raise AptuiError("Cameras and recordings cannot run together. Remove the present sources first.")
        if len(self._sources) >= MOST_CAMERAS:
            raise AptuiError(f"A project can have up to {MOST_CAMERAS} sources. Remove one first.")

    def _arrange(self, description: str, sources: Sequence[SourceSettings], places: Sequence[int]) -> None:
        """`places` says where each of the sources has been until now."""
        settings = self._session.project.settings
        views = [settings.view(place) for place in places]
        objects = [in_cameras(thing, places) for thing in settings.objects]
        self._session.update(description, sources=sources, views=_trimmed(views), objects=objects)


def short_location(location: str) -> str:
    """The last part of a path or URL, without a password or query."""
    return Path(location.rpartition("@")[2].partition("?")[0] if "://" in location else location).name


def change_view(session: Session, camera: int, **fields: Any) -> None:
    """Change fields of one camera's view."""
    settings = session.project.settings
    views = [settings.view(number) for number in range(max(camera + 1, len(settings.views)))]
    views[camera] = changed(views[camera], **fields)
    session.update("the change to the picture", views=_trimmed(views))


def _trimmed(views: list[ViewSettings]) -> list[ViewSettings]:
    return views if any(view != ViewSettings() for view in views) else []
