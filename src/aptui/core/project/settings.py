"""`aptui.toml`: a project's settings, which people may edit."""

from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from tomlkit.exceptions import TOMLKitError

from aptui.core.capture.sources import SourceSettings
from aptui.core.documents import first_fault, not_toml, parse_toml
from aptui.core.errors import AptuiError
from aptui.core.files import LARGEST_SETTINGS, read_text, write_text
from aptui.core.geometry.rig import MOST_CAMERAS
from aptui.core.learning.learner import LearnerSettings
from aptui.core.recording.settings import RecorderSettings
from aptui.core.vision.objects import ColouredObject, ViewSettings

FORMAT = 1
MOST_OBJECTS = 64  # far more colours than a camera can tell apart
Settings = TypeVar("Settings", bound=BaseModel)


class ProjectSettings(BaseModel):
    """`views` are in the order of `sources`. `label` is given to the next takes, and `keep_video` saves raw video.

    `board` is the calibration board: its inner corners, and the side of a square.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str = ""
    keep_video: bool = False
    board: str = "9x6 25mm"
    sources: tuple[SourceSettings, ...] = Field((), max_length=MOST_CAMERAS)
    views: tuple[ViewSettings, ...] = Field((), max_length=MOST_CAMERAS)
    objects: tuple[ColouredObject, ...] = Field((), max_length=MOST_OBJECTS)
    recorder: RecorderSettings = RecorderSettings()
    learner: LearnerSettings = LearnerSettings()

    @field_validator("objects")
    @classmethod
    def _named_apart(cls, objects: tuple[ColouredObject, ...]) -> tuple[ColouredObject, ...]:
        if len({thing.name for thing in objects}) < len(objects):
            raise ValueError("two objects have the same name")
        return objects

    def view(self, camera_index: int) -> ViewSettings:
        return self.views[camera_index] if camera_index < len(self.views) else ViewSettings()


def changed(settings: Settings, **changes: Any) -> Settings:
    """A checked copy of any settings, with some fields changed."""
    return _validated(type(settings), {**dict(settings), **changes}, "")


def load_settings(path: Path) -> ProjectSettings:
    return _settings_in(read_text(path, LARGEST_SETTINGS), path)


def update_settings(path: Path, changes: dict[str, Any]) -> ProjectSettings:
    """Change some settings in the file. The rest of it, comments included, stays as it is."""
    text = read_text(path, LARGEST_SETTINGS) if path.exists() else f"format = {FORMAT}\n"
    settings = changed(_settings_in(text, path), **changes)
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise not_toml(path, error) from error
    written = settings.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    for key in changes:
        if key not in written:
            document.pop(key, None)
        elif document.get(key) != written[key]:
            document[key] = written[key]
    write_text(path, tomlkit.dumps(document))
    return settings


def _settings_in(text: str, path: Path) -> ProjectSettings:
    return _validated(ProjectSettings, parse_toml(text, path, FORMAT), f"{path}: ")


def _validated(kind: type[Settings], content: dict[str, Any], where: str) -> Settings:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        setting, cause = first_fault(error)
        raise AptuiError(f"{where}The setting {setting} is wrong: {cause}.") from error
