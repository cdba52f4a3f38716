"""One camera's picture, with a mask beside it."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container

from aptui.core.arrays import Image
from aptui.core.setup.viewing import places_in
from aptui.screens.cameras.parts import Offstage, spots_at
from aptui.widgets.look import plain
from aptui.widgets.preview import Preview

if TYPE_CHECKING:
    from aptui.core.live.feed import Look
    from aptui.core.pipeline import Pipeline
    from aptui.core.vision.objects import ColouredObject

_MASK_SHARE = 0.25  # of the bytes: a mask has few colours


class Pair(Container):
    DEFAULT_CSS = """
    Pair { layout: horizontal; border: round $foreground 30%; }
    Pair { border-title-color: $foreground; border-subtitle-color: $foreground 70%; }
    """

    def __init__(self, camera: int, name: str, bytes_a_second: float) -> None:
        super().__init__()
        self.camera, self.source_name = camera, name
        self.picture = Preview("No picture", (1 - _MASK_SHARE) * bytes_a_second, classes="picture")
        self.mask = Preview("No mask", _MASK_SHARE * bytes_a_second, classes="mask")
        self.border_title, self.border_subtitle = plain(name), "white has the object's colour"
        self._masks = Offstage[tuple["Look | None", Image | None]]()

    def compose(self) -> ComposeResult:
        yield self.picture
        yield self.mask

    def follow(self, pipeline: "Pipeline | None", thing: "ColouredObject | None") -> None:
        """Show the latest picture with every object marked, and one object's mask."""
        feed = pipeline.feeds[self.camera] if pipeline else None
        look, mask = feed.latest if feed else None, None
        if feed and thing:  # the picture waits for its mask, so that the two agree
            look, mask = self._masks.latest((look, thing), lambda: (feed.latest, feed.mask(thing.name))) or (look, None)
        self.picture.show(look and look.frame, spots_at(places_in(look)) if look else ())
        self.mask.show(mask)
