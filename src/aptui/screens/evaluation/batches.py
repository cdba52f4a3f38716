"""Choosing which takes to judge, and exporting their verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.progress import Progress
from aptui.core.project.take_store import TakeStore
from aptui.core.review import Judged
from aptui.screens.base import AppScreen
from aptui.screens.evaluation.offline import OfflinePane
from aptui.screens.files import ask_input
from aptui.screens.model.transfer import FIGURE, Export, offer_exports

_FILES = "A file or folder. Import one on screen 3 if it has several points or no times."


@dataclass(frozen=True, eq=False)
class Batch:
    """Takes to judge. They are read again whenever the model or the tolerance changes."""

    title: str
    read: Callable[[Progress], Sequence[Take]]
    uncut: bool = False
    file: Path | None = None


def stored_batches(store: TakeStore, live: Sequence[Judged]) -> list[tuple[Batch, int]]:
    """Those that have any takes, with how many. The first is what the user most likely wants."""
    batches = [
        (Batch("Test takes", lambda _: store.takes("test")), len(store.takes("test"))),
        (live_batch(live), len(live)),
        (Batch("All takes", lambda _: store.takes()), len(store.takes())),
        (Batch("Takes set aside", lambda _: store.takes("aside")), len(store.takes("aside"))),
    ]
    return [(batch, count) for batch, count in batches if count]


def live_batch(live: Sequence[Judged]) -> Batch:
    return Batch("Live takes", lambda _: [each.take for each in live])


def choose_batch(
    screen: AppScreen, live: Sequence[Judged], current: Judged | None, then: Callable[[Batch], None]
) -> None:
    def read(path: Path, progress: Progress) -> list[Take]:
        from aptui.core.formats.takes import read_takes

        return read_takes(path, progress=progress)

    def ask_file(uncut: bool) -> None:
        def chosen(path: Path) -> None:
            then(Batch("Timeline of " * uncut + path.name, partial(read, path), uncut, path))

        ask_input(screen.shell, "Judge the takes in", chosen, _FILES)

    stored = stored_batches(screen.session.project.takes, live)
    options = [(f"{batch.title} ({count:,})", partial(then, batch)) for batch, count in stored]
    options += [("A file of takes...", partial(ask_file, False))]
    options += [("A file of uncut tracks, as a timeline...", partial(ask_file, True))]
    if current and current.whole is None:
        timeline = Batch(f"Timeline of take {current.take.id}", lambda _: [current.take], uncut=True)
        options.append((f"Take {current.take.id}, as a timeline of several actions", partial(then, timeline)))
    screen.choose("Judge", options, lambda chosen: chosen())


def export_verdicts(screen: AppScreen, model: Model, pane: OfflinePane, source: Path | None) -> None:
    from aptui.core.formats.figures.matrices import plot_confusion
    from aptui.core.formats.figures.takes import plot_takes
    from aptui.core.formats.results import write_segments, write_state_paths, write_verdicts

    results, takes = [each.evaluation for each in pane.judged], [each.take for each in pane.judged]
    exports = [
        Export("The verdicts", "verdicts.csv", partial(write_verdicts, results)),
        Export("Each take's segments", "segments.csv", partial(write_segments, results, model.grammar)),
        Export("Each take's path through the states", "states.csv", partial(write_state_paths, results)),
        Export("A figure of the takes", "verdicts.png", partial(plot_takes, model, takes), FIGURE),
    ]
    if pane.table:
        exports.append(
            Export("A figure of the confusion", "confusion.png", partial(plot_confusion, pane.table), FIGURE)
        )
    offer_exports(screen, exports, source)
