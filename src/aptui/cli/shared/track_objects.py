"""Objects, and the choices about how they are found, as they are typed on the command line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import typer

from aptui.cli.shared.inputs import refuse_overwriting
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.capture.frame import Source
    from aptui.core.vision.objects import ColouredObject, ViewSettings

Objects = Annotated[
    list[str] | None,
    typer.Option(
        "--object",
        metavar="NAME=BOX[/BOX...][@FRAME]",
        help="One box X,Y,W,H inside the object for each source, on frame 0 unless given; or a saved object's file. "
        "Repeat it for more objects, or more samples of one. Without it, the coloured things that move are found.",
    ),
]
ColourSpace = Annotated[str | None, typer.Option(metavar="NAME", help="rg (default), ycbcr, hsv, hsl or lab.")]
Classifier = Annotated[
    str | None, typer.Option(metavar="NAME", help="contrast (default), thresholds, histogram, mahalanobis or mixture.")
]
Tolerance = Annotated[float | None, typer.Option(help="Above 1 accepts more colours, and below 1 fewer.")]
Fill = Annotated[str | None, typer.Option(metavar="NAME", help="Of a blob: holes (default), hull or none.")]
Limits = Annotated[
    list[str] | None,
    typer.Option("--limit", metavar="FEATURE=LEAST:MOST", help="Ignore other blobs, as in area=50:400 or y=:300."),
]
Adapt = Annotated[bool | None, typer.Option("--adapt/--no-adapt", help="Let colours follow the light (default).")]
Motion = Annotated[
    str | None, typer.Option(metavar="NAME", help="The filter: mixture (default), velocity, acceleration or particles.")
]
Filters = Annotated[
    list[str] | None,
    typer.Option("--filter", metavar="NAME", help="Treat the pictures first: median, gaussian, box, dilate or erode."),
]
Background = Annotated[
    bool | None, typer.Option("--background/--no-background", help="Ignore whatever stays still (off by default).")
]

_LIMIT = re.compile(r"\s*(?P<feature>\w+)\s*=\s*(?P<least>[^:\s]*)\s*:\s*(?P<most>\S*)\s*")
_BOX = r"\s*-?\d{1,9}\s*(?:,\s*-?\d{1,9}\s*){3}"
_OBJECT = re.compile(rf"\s*(?P<name>.+?)\s*=(?P<boxes>{_BOX}(?:/{_BOX})*)(?:@\s*(?P<frame>\d{{1,9}})\s*)?")


@dataclass(frozen=True)
class Choices:
    """Settings that replace those of every object and camera. What was not typed is left as it is."""

    appearance: Mapping[str, object]
    thing: Mapping[str, object]
    view: Mapping[str, object]

    @classmethod
    def checked(
        cls,
        appearance: Mapping[str, object],
        limits: Sequence[str] | None,
        motion: str | None,
        view: Mapping[str, object],
    ) -> Self:
        from aptui.core.vision.objects import Appearance, ColouredObject, ViewSettings

        typed = ({**appearance, "limits": limits and list(map(_limit_from, limits))}, {"motion": motion}, view)
        choices = cls(*({key: value for key, value in part.items() if value is not None} for part in typed))
        choices.for_object(ColouredObject(name="any", appearances=(Appearance(),)))
        choices.for_view(ViewSettings())
        return choices

    def for_object(self, thing: "ColouredObject") -> "ColouredObject":
        from aptui.core.project.settings import changed

        return changed(thing, appearances=[changed(own, **self.appearance) for own in thing.appearances], **self.thing)

    def for_view(self, view: "ViewSettings") -> "ViewSettings":
        from aptui.core.project.settings import changed

        return changed(view, **self.view)


def _limit_from(text: str) -> dict[str, str]:
    if not (match := _LIMIT.fullmatch(text)):
        raise AptuiError(f"Cannot read the limit '{text}'. Write FEATURE=LEAST:MOST, as in area=50:400 or y=:300.")
    return {key: value for key, value in match.groupdict().items() if value}


def save_objects(
    objects: Sequence["ColouredObject"], sources: Sequence["Source"], folder: Path, inputs: Sequence[Path | str | None]
) -> None:
    from aptui.core.tracking.offline import with_colours
    from aptui.core.vision.object_files import write_object

    paths = [folder / (re.sub(r"[^\w-]", "_", thing.name) + ".toml") for thing in objects]
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise AptuiError(f"Two objects would share a file in {folder}. Give them names that differ in their letters.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AptuiError(f"Cannot create {folder}: {error.strerror}. Choose a writable folder.") from error
    for thing, path in zip(objects, paths, strict=True):
        refuse_overwriting(path, inputs)
        write_object(with_colours(thing, sources), path)


def objects_from(texts: Sequence[str]) -> list["ColouredObject"]:
    """Objects from files, and from `NAME=BOX[/BOX...][@FRAME]`. A name that comes again adds a sample to its object."""
    from aptui.core.vision.object_files import read_object
    from aptui.core.vision.objects import Appearance, Box, ColouredObject, Sample

    samples: dict[str, list[list[Sample]]] = {}
    files = [text for text in texts if text.lower().endswith(".toml")]
    for text in (text for text in texts if text not in files):
        match = _OBJECT.fullmatch(text)
        if not match:
            raise AptuiError(
                f"Cannot read the object '{text}'. Write NAME=X,Y,W,H in whole pixels, with a / between the boxes of "
                "several sources and @FRAME for a frame other than 0, as in ball=230,150,20,20/260,148,20,20@12."
            )
        boxes = [Box(*map(int, box.split(","))) for box in match["boxes"].split("/")]
        known = samples.setdefault(match["name"], [[] for _ in boxes])
        if len(known) != len(boxes):
            raise AptuiError(f"The samples of {match['name']} differ in their number of boxes. Give one a source.")
        for own, box in zip(known, boxes, strict=True):
            own.append(Sample(box=box, frame=int(match["frame"] or 0)))
    return [read_object(file) for file in files] + [
        ColouredObject(name=name, appearances=tuple(Appearance(samples=tuple(own)) for own in cameras))
        for name, cameras in samples.items()
    ]
