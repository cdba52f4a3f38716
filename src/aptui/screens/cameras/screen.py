"""Screen 1: sources, previews, calibration and replay."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from aptui.screens.base import AppScreen
from aptui.widgets.preview import Preview, Spot


class CamerasScreen(AppScreen):
    """What each camera sees."""

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            yield Preview(classes="panel")
            yield Preview(classes="panel")

    def poll(self) -> None:
        pipeline = self.session.pipeline
        for preview, feed in zip(self.query(Preview), pipeline.feeds if pipeline else (), strict=False):
            if look := feed.latest:
                preview.show(look.frame, [Spot(seen.x, seen.y, name) for name, seen in look.detections.items()])
