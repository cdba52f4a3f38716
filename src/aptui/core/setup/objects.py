"""Changes to a session's objects, each of which can be undone."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import count
from typing import Any

from aptui.core.errors import AptuiError
from aptui.core.project.settings import changed
from aptui.core.session import Session
from aptui.core.text import printable
from aptui.core.vision.objects import Appearance, ColouredObject

LONGEST_NAME = 60


def free_name(wanted: str, taken: Collection[str]) -> str:
    """The name, with a number after it if it is taken."""
    return wanted if wanted not in taken else next(name for n in count(2) if (name := f"{wanted}{n}") not in taken)


def object_names(session: Session) -> list[str]:
    return [thing.name for thing in session.project.settings.objects]


def object_called(session: Session, name: object) -> ColouredObject:
    for thing in session.project.settings.objects:
        if thing.name == name:
            return thing
    raise AptuiError("There is no such object. Find or add one first.")


def borrowed(appearances: Iterable[Appearance]) -> Appearance:
    """For a camera with no sample of its own, another's colours: near enough to find the object by."""
    lender = next((appearance for appearance in appearances if appearance.colours), Appearance())
    return lender.model_copy(update={"samples": (), "limits": ()})


def in_cameras(thing: ColouredObject, places: Sequence[int]) -> ColouredObject:
    """The object for cameras that have had these indices until now. With no cameras, it keeps what it knows."""
    own = dict(enumerate(thing.appearances))
    appearances = [own.get(place) or borrowed(thing.appearances) for place in places]
    return changed(thing, appearances=appearances or [borrowed(thing.appearances)])


def add_object(session: Session, thing: ColouredObject) -> None:
    _check_name(session, thing.name)
    settings = session.project.settings
    cameras = len(session.pipeline.feeds if session.pipeline else settings.sources)
    thing = in_cameras(thing, range(max(cameras, len(thing.appearances))))
    session.update(f"adding {thing.name}", objects=[*settings.objects, thing])


def replace_object(session: Session, name: str, thing: ColouredObject, description: str) -> None:
    objects = session.project.settings.objects
    session.update(description, objects=[thing if other.name == name else other for other in objects])


def delete_object(session: Session, name: str) -> None:
    """Its takes stay."""
    objects = session.project.settings.objects
    session.update(f"deleting {name}", objects=[thing for thing in objects if thing.name != name])


def rename_object(session: Session, name: str, new_name: str) -> None:
    """Refused once takes or the model know the object by its name, since later takes would not go with them."""
    if new_name == name:
        return
    _check_name(session, new_name)
    learner, model = session.project.settings.learner, session.model
    users = [learner.object, learner.relative_to, *([model.object, model.relative_to] if model else [])]
    if name in users or any(entry.take.object == name for entry in session.project.takes.entries()):
        raise AptuiError(f"Takes or the model know this object as {name}, so it keeps that name.")
    replace_object(session, name, changed(object_called(session, name), name=new_name), f"renaming {name}")


def change_appearance(
    session: Session, name: str, cameras: Collection[int], fields: Callable[[Appearance], dict[str, Any]]
) -> None:
    """Change how an object is found in some of the cameras. `fields` gives the changes to each one's appearance."""
    thing = object_called(session, name)
    appearances = [changed(own, **fields(own)) if n in cameras else own for n, own in enumerate(thing.appearances)]
    replace_object(session, name, changed(thing, appearances=appearances), f"the change to {name}")


def _check_name(session: Session, name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or name != printable(name):
        raise AptuiError(f"Give a name of 1 to {LONGEST_NAME} characters, on one line.")
    if name in object_names(session):
        raise AptuiError(f"There is an object called {name} already. Choose another name.")
