"""An object in a TOML file of its own, to be used again with other recordings and projects."""

from pydantic import ValidationError

from aptui.core.documents import first_fault, parse_toml
from aptui.core.errors import AptuiError
from aptui.core.files import LARGEST_SETTINGS, AnyPath, read_text, write_text
from aptui.core.vision.objects import ColouredObject

FORMAT = 1


def write_object(thing: ColouredObject, path: AnyPath) -> None:
    """Save an object whose colours have been learned. Settings left at their defaults are not written."""
    import tomlkit

    if not all(appearance.colours for appearance in thing.appearances):
        raise AptuiError(f"Cannot write {path}: the colours of {thing.name} are not learned yet. Sample a frame first.")
    write_text(path, tomlkit.dumps({"format": FORMAT, **thing.model_dump(mode="json", exclude_defaults=True)}))


def read_object(path: AnyPath) -> ColouredObject:
    content = parse_toml(read_text(path, LARGEST_SETTINGS), path, FORMAT)
    if "appearances" not in content:
        raise AptuiError(f"{path} is not an object file. Give one that 'aptui track --save-objects' wrote.")
    try:
        return ColouredObject.model_validate(content)
    except ValidationError as error:
        place, cause = first_fault(error)
        raise AptuiError(f"{path} has a bad {place}: {cause}. Correct it, or save the object again.") from error
