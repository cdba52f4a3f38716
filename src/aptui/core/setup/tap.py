"""Reading a running pipeline's pictures without ever holding it up."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from time import monotonic, sleep

from aptui.core.capture.frame import Frame, Source
from aptui.core.errors import AptuiError
from aptui.core.live.feed import Feed
from aptui.core.pipeline import Pipeline
from aptui.core.session import Session

_GLANCE = 0.01  # seconds between looks for a newer frame
_PATIENCE = 0.5  # seconds without one, after which the camera is taken to be paused or lost


class Tap:
    """A feed as a source. `frames` yields the latest frame and then newer ones, until they stop coming."""

    live = True
    frame_count = None

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self.name, self.size, self.rate = feed.source.name, feed.source.size, feed.source.rate

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        last, since = None, monotonic()
        while True:
            if (look := self._feed.latest) and look is not last:
                yield look.frame
                last, since = look, monotonic()
            elif monotonic() - since > _PATIENCE:
                return
            else:
                sleep(_GLANCE)

    def close(self) -> None:
        """The source is the pipeline's to close."""


def running(session: Session) -> Pipeline:
    pipeline = session.pipeline
    if pipeline is None:
        remedy = "Wait, or press r on screen 1 to connect" if session.has_sources else "Add a source on screen 1"
        raise AptuiError(f"There are no pictures yet. {remedy}.")
    return pipeline


def taps(session: Session) -> list[Tap]:
    return [Tap(feed) for feed in running(session).feeds]


@contextmanager
def readable_sources(session: Session) -> Iterator[Sequence[Source]]:
    """Taps on the cameras; or, in a replay, the recordings opened afresh, to be read whole and at full speed."""
    with ExitStack() as stack:
        sources: Sequence[Source] = session.project.open_sources() if session.replay else taps(session)
        yield [stack.enter_context(closing(source)) for source in sources]
