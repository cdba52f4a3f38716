"""Work in several steps that takes over the Cameras screen until it is done or Esc is pressed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, TypeVar

from aptui.core.errors import Cancelled
from aptui.core.progress import Progress
from aptui.core.setup.tap import running
from aptui.screens.cameras.panel import CameraPanel
from aptui.screens.cameras.parts import Line

if TYPE_CHECKING:
    from aptui.screens.cameras.screen import CamerasScreen

Result = TypeVar("Result")


class Procedure:
    """A subclass says what to do in `lines`, and what Enter does in `accept`."""

    TITLE: ClassVar[str]
    KEYS: ClassVar[str]

    def __init__(self, screen: "CamerasScreen") -> None:
        self.screen, self.shell, self.session = screen, screen.shell, screen.session
        self.pipeline = running(self.session)
        self._closed = False

    def start(self) -> None:
        """Called once the screen has been given over to it."""

    def pause_replay(self) -> None:
        if self.session.replay:
            self.session.replay.paused = True

    def lines(self) -> list[Line]:
        raise NotImplementedError

    def accept(self) -> None:
        raise NotImplementedError

    def take_back(self) -> None:
        """Forget the last point, if it takes points."""

    def draw(self, panel: CameraPanel) -> bool:
        """Show a picture in place of the camera's usual one, and say whether it did."""
        return False

    def figures(self, camera: int) -> Line | None:
        """What to write under a camera's picture."""
        return None

    def close(self) -> None:
        self._closed = True

    def check_wanted(self) -> None:
        """What has been measured is of no use once the sources or the rig have changed."""
        if self._closed or self.session.pipeline is not self.pipeline:
            self.shell.later(self.end)
            raise Cancelled(f"{self.TITLE} was cancelled.")

    def end(self) -> None:
        if self.screen.procedure is self:
            self.screen.begin(None)

    def run(self, work: Callable[[Progress], Result], then: Callable[[Result], object]) -> None:
        """Start a job that stops with the procedure, and whose failure ends it."""

        def guarded(progress: Progress) -> Result:
            def report(stage: str, done: float, total: float | None) -> None:
                self.check_wanted()
                progress(stage, done, total)

            try:
                return work(report)
            except Exception:
                self.shell.later(self.end)
                raise

        self.shell.start_job(self.TITLE, guarded, lambda result: self._closed or then(result))
