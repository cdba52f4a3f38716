"""What stored documents share: TOML, a format version, and words for a wrong value."""

import tomllib
from typing import TYPE_CHECKING, Any

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath

if TYPE_CHECKING:
    from pydantic import ValidationError


def parse_toml(text: str, path: AnyPath, known_format: int) -> dict[str, Any]:
    """The content of a TOML file without its key `format`, which may be left out but may not be newer."""
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise not_toml(path, error) from error
    version = content.pop("format", known_format)
    if type(version) is not int or version < 1:
        raise AptuiError(f"{path}: The setting format is wrong. Write: format = {known_format}")
    refuse_newer(path, version, known_format)
    return content


def not_toml(path: AnyPath, error: Exception) -> AptuiError:
    return AptuiError(f"{path} is not valid TOML: {error}. Correct it in an editor.")


def refuse_newer(path: AnyPath, version: int, known_format: int) -> None:
    if version > known_format:
        raise AptuiError(f"{path} has format {version}, and this aptui knows up to {known_format}. Upgrade aptui.")


def first_fault(error: "ValidationError") -> tuple[str, str]:
    """The dotted name of the first wrong value, empty if the fault is of the whole, and what is wrong with it."""
    first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        cause = "there is no such setting"
    elif first["type"] == "too_long":
        cause = f"it may have at most {first['ctx']['max_length']:,} items"
    return ".".join(map(str, first["loc"])), cause
