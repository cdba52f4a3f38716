"""Objects as they are typed on the command line."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.vision.objects import ColouredObject

_BOX = r"\s*-?\d{1,9}\s*(?:,\s*-?\d{1,9}\s*){3}"
_OBJECT = re.compile(rf"\s*(?P<name>.+?)\s*=(?P<boxes>{_BOX}(?:/{_BOX})*)(?:@\s*(?P<frame>\d{{1,9}})\s*)?")


def objects_from(texts: Sequence[str]) -> list["ColouredObject"]:
    """Objects from `NAME=BOX[/BOX...][@FRAME]`. A name that comes again adds a sample to its object."""
    from aptui.core.vision.objects import Appearance, Box, ColouredObject, Sample

    samples: dict[str, list[list[Sample]]] = {}
    for text in texts:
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
    return [
        ColouredObject(name=name, appearances=tuple(Appearance(samples=tuple(own)) for own in cameras))
        for name, cameras in samples.items()
    ]
