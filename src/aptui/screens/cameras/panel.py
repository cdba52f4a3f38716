"""One camera's picture, with its figures underneath."""

from time import monotonic
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from aptui.core.capture.frame import Frame
from aptui.core.setup.viewing import Places, Viewer, places_in
from aptui.screens.cameras.parts import Line, Lines, Offstage, spots_at
from aptui.widgets.look import plain
from aptui.widgets.preview import Preview

if TYPE_CHECKING:
    from aptui.core.live.feed import Feed
    from aptui.core.pipeline import Pipeline
    from aptui.core.vision.objects import ViewSettings

_FIGURES_INTERVAL = 1.0  # seconds: a figure that flickers cannot be read


class CameraPanel(Vertical):
    """Only its heading shows that it is selected: the focus, or a change of border, would repaint the picture."""

    DEFAULT_CSS = """
    CameraPanel { border: round $foreground 30%; border-top: none; }
    CameraPanel Lines { height: 2; text-align: center; text-wrap: nowrap; text-overflow: ellipsis; }
    CameraPanel .heading { height: 1; text-align: left; background: $foreground 15%; }
    CameraPanel .heading.-selected { text-style: bold; background: $primary; color: auto; }
    """

    def __init__(self, camera: int, name: str, bytes_a_second: float) -> None:
        super().__init__()
        self.camera, self.source_name = camera, name
        self.preview = Preview("No picture", bytes_a_second)
        self._heading = Static(plain(f"   {name}"), classes="heading")
        self._figures, self._figures_at = Lines(), -_FIGURES_INTERVAL
        self._viewer, self._viewed = Viewer(), Offstage[tuple[Frame, Places]]()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.preview, self._figures)

    def mark(self, selected: bool) -> None:
        self._heading.set_class(selected, "-selected")
        self._heading.update(plain(f" {'▸' if selected else ' '} {self.source_name}"), layout=False)

    def show_picture(self, pipeline: "Pipeline | None", view: "ViewSettings") -> None:
        feed = self._feed(pipeline)
        look = feed.latest if feed and feed.connected else None
        if pipeline is None or look is None:
            self.preview.show(None)
            return
        shown = look.frame, places_in(look)
        if view.filters or view.background or view.undistort:
            lens = pipeline.rig.cameras[self.camera] if pipeline.rig else None
            shown = self._viewed.latest((look, view), lambda: self._viewer.picture(look, view, lens)) or shown
        self.preview.show(shown[0], spots_at(shown[1]))

    def show_figures(self, pipeline: "Pipeline | None", instead: Line | None = None) -> None:
        """`instead` takes the place of the tracking's quality."""
        if monotonic() - self._figures_at < _FIGURES_INTERVAL:
            return
        self._figures_at = monotonic()
        if pipeline is None or (feed := self._feed(pipeline)) is None:
            self._figures.show([("not connected", "muted")])
        elif feed.connected:
            self._figures.show(_supply(feed), instead or _quality(pipeline, self.camera))
        else:
            self._figures.show([("✗ lost, reconnecting", "bad")], [(getattr(feed.source, "problem", ""), "muted")])

    def _feed(self, pipeline: "Pipeline | None") -> "Feed | None":
        """A panel in a dialog may outlast its source."""
        return pipeline.feeds[self.camera] if pipeline and self.camera < len(pipeline.feeds) else None


def _supply(feed: "Feed") -> Line:
    width, height = feed.source.size
    dropped = (f"  {feed.dropped:,} dropped", "notice" if feed.dropped else "muted")
    return [(f"{width}x{height}  {feed.rate:.0f} fps", ""), dropped]


def _quality(pipeline: "Pipeline", camera: int) -> Line:
    if pipeline.rig is None or len(pipeline.feeds) < 2 or len(pipeline.quality) <= camera:
        return []
    errors = [each.reprojection_px for each in pipeline.quality[camera].objects.values()]
    parts = [f"error {max(known):.2f} px"] if (known := [error for error in errors if error is not None]) else []
    parts += [f"offset {round(1000 * pipeline.offsets[camera]):+d} ms"] if camera else []
    return [("  ".join(parts), "muted")]
