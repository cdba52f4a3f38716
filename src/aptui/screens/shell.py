"""What every screen can ask of the app: the session, long work, and a message in place of a traceback."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.signal import Signal

from aptui.core.errors import AptuiError, Cancelled
from aptui.core.progress import Progress
from aptui.core.text import counted, printable
from aptui.screens.keyboard import Keyboard

if TYPE_CHECKING:
    from aptui.core.learning.model import Model
    from aptui.core.session import Session
    from aptui.sim.scenarios import Scenario

log = logging.getLogger(__name__)
Result = TypeVar("Result")


@dataclass(frozen=True)
class DemoChoice:
    """`folder` keeps the demo's project; without one it is thrown away."""

    scenario: "Scenario | str"
    seed: int = 0
    folder: Path | None = None


@dataclass(eq=False)
class Job:
    """Work on another thread, and how far it has come."""

    title: str
    stage: str = ""
    share: float | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def report(self, stage: str, done: float, total: float | None) -> None:
        if self.cancelled.is_set():
            raise Cancelled(f"{self.title} was cancelled.")
        self.stage, self.share = stage, done / total if total else None


class Shell(App[None]):
    """`session` is None only on the start screen."""

    class Call(Message):
        """Something to do on the interface's thread. Unlike `call_from_thread`, posting it never waits."""

        def __init__(self, action: Callable[[], object]) -> None:
            super().__init__()
            self.action = action

    def __init__(self, ascii_only: bool = False) -> None:
        self.ascii_only = ascii_only
        self.session: Session | None = None
        self.jobs: list[Job] = []
        self._last_change: threading.Thread | None = None
        super().__init__()
        self.acted = Signal[None](self, "acted")
        """Published after each key action and each result of work, so that screens show its effect at once."""
        self.keyboard = Keyboard(self, super().on_event)

    def on_load(self) -> None:
        self.run_worker(self.keyboard.run())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.typed.put_nowait(event)
        else:
            await super().on_event(event)

    def open(self, target: Path | DemoChoice, create: bool = False) -> None:
        """Leave the present project for another, or for the demo."""
        raise NotImplementedError

    def say(self, message: str, severity: SeverityLevel = "information") -> None:
        """Show a passing message. Safe from any thread, and with users' text."""
        seconds = {"information": 3, "warning": 7, "error": 10}[severity]
        self.notify(printable(message), severity=severity, timeout=seconds, markup=False)

    def later(self, action: Callable[[], object]) -> None:
        """From any thread, have the interface's thread do something."""
        self.post_message(self.Call(action))

    def on_shell_call(self, call: Call) -> None:
        with self.explaining():
            call.action()
        self.acted.publish(None)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure into a message. Key actions, dialogs' answers, polls and jobs are already inside it."""
        try:
            yield
        except Cancelled as error:
            self.say(str(error))
        except AptuiError as error:
            self.say(str(error), "error")
        except Exception as error:
            self.report_bug(error)

    def report_bug(self, error: Exception) -> None:
        log.error("That failed because of a bug in aptui: %r. Your data is safe.", error, exc_info=error)

    async def run_action(
        self, action: Any, default_namespace: DOMNode | None = None, namespaces: Mapping[str, DOMNode] | None = None
    ) -> bool:
        handled = True
        with self.explaining():
            handled = await super().run_action(action, default_namespace, namespaces)
        self.acted.publish(None)
        return handled

    def delay_update(self, delay: float = 0) -> None:
        """Textual holds back each change of screen to hide flicker, which spends half of a key's time."""

    def start_job(
        self, title: str, work: Callable[[Progress], Result], then: Callable[[Result], object] | None = None
    ) -> None:
        """Run `work` on a thread, with its progress in the status line and Esc to cancel it.

        `then` gets the result on the interface's thread. A job replaces an unfinished one with the same title.
        """
        for running in self.jobs:
            if running.title == title:
                running.cancelled.set()
        self._start(Job(title), work, then)

    def start_change(
        self, title: str, work: Callable[[Progress], Result], then: Callable[[Result], object] | None = None
    ) -> None:
        """A job that changes the project. It replaces none, and waits for the changes asked for before it."""
        earlier = self._last_change

        def in_turn(progress: Progress) -> Result:
            if earlier:
                earlier.join()
            progress(title, 0, None)  # it may have been cancelled meanwhile
            return work(progress)

        self._last_change = self._start(Job(title), in_turn, then)

    def _start(
        self, job: Job, work: Callable[[Progress], Result], then: Callable[[Result], object] | None
    ) -> threading.Thread:
        results: list[Result] = []

        def end() -> None:
            self.jobs.remove(job)
            if then and results and not job.cancelled.is_set():
                then(results[0])

        def run() -> None:
            with self.explaining():
                results.append(work(job.report))
            self.later(end)

        self.jobs.append(job)
        thread = threading.Thread(target=run, name=job.title, daemon=True)
        thread.start()
        return thread

    def learn(self) -> None:
        def tell(model: "Model") -> None:
            aside = f" {counted(len(model.outliers), 'take')} did not fit." if model.outliers else ""
            self.say(f"Learned {counted(len(model.grammar.primitives), 'primitive')}.{aside}")

        if self.session:
            self.start_job("Learning", self.session.learn, tell)
