"""What becomes of a take once it is cut: stored first, then judged, then announced."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING

from aptui.core.errors import AptuiError
from aptui.core.learning.evaluation import Evaluation
from aptui.core.live.events import Event, TakeFinished, Trouble
from aptui.core.motion import Take
from aptui.core.project.take_store import TakeStore, Use
from aptui.core.recording.cuts import Cut
from aptui.core.recording.live import HABIT_MEMORY

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

log = logging.getLogger(__name__)

_SAME_CUT = 1e-6  # seconds
_REMEMBERED = 2 * HABIT_MEMORY  # takes of an object that a habit may cut again; the longest take makes two of one move


@dataclass(frozen=True)
class Filing:
    """What to do with the next takes. Unless `armed`, they are judged but not stored."""

    armed: bool = False
    use: Use = "train"
    label: str = ""


@dataclass(eq=False)
class _Made:
    """`cut` is on the pipeline's clock. `key` is its row once stored, and `replaces` the rows that it then removes."""

    take: Take
    cut: Cut
    filing: Filing
    replaces: list[int] = field(default_factory=list)
    key: int | None = None


def is_about(model: "Model", name: str) -> bool:
    """Whether a model is one of this object's motions."""
    return model.object in ("", name) and model.relative_to != name


class Keeper:
    """The pipeline's only writer. A take that the disk refuses waits in memory and is tried again."""

    def __init__(self, store: TakeStore | None, emit: Callable[[Event], None]) -> None:
        self.filing = Filing()
        self.model: Model | None = None
        self.tolerance = 1.0
        self._store, self._emit = store, emit
        self._made: defaultdict[str, deque[_Made]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
        self._unsaved: deque[_Made] = deque()
        self.refusal: AptuiError | None = None
        """Why the store last refused something."""
        self._in_progress: set[str] = set()
        self._numbers = count(1)

    @property
    def storing(self) -> bool:
        return self._store is not None and self.filing.armed

    @property
    def unsaved(self) -> int:
        return len(self._unsaved)

    def judges(self, name: str) -> bool:
        return self.model is not None and is_about(self.model, name)

    def forget_past(self) -> None:
        """The clock has jumped, so no later take replaces an earlier one."""
        self._made.clear()

    def finish(self, take: Take, cut: Cut) -> None:
        """A take that covers earlier ones replaces them, and is filed as they were."""
        earlier = self._made[take.object]
        covered = [made for made in earlier if cut.start <= (made.cut.start + made.cut.end) / 2 <= cut.end]
        if len(covered) == 1 and _same(covered[0].cut, cut):
            return
        filings = [made.filing for made in covered]
        if not covered or cut.end > covered[-1].cut.end + _SAME_CUT:
            filings.append(self.filing)
        filing = next((filing for filing in filings if filing.armed), filings[0])
        made = _Made(replace(take, label=filing.label), cut, filing)
        for old in covered:
            earlier.remove(old)
            made.replaces += [old.key] if old.key else old.replaces
            if old in self._unsaved:
                self._unsaved.remove(old)
        earlier.append(made)
        if self._store and filing.armed:
            self._unsaved.append(made)
            try:
                self._save(self._store)
            except AptuiError as error:
                self.refusal = error
                self._emit(Trouble(f"{error} The take is held in memory, and saved as soon as it can be."))
        if made.key is None:
            made.take = replace(made.take, id=f"live-{next(self._numbers)}")
        evaluation = None if cut.aside else self._judged(made.take)
        replaced = tuple(old.take.id for old in covered if old.take.id != made.take.id)
        self._emit(TakeFinished(made.take, made.key is not None, cut.aside, evaluation, replaced))

    def keep_progress(self, name: str, take: Take | None) -> None:
        """Save an object's take so far, or remove what was saved if it has none. Retry what is unsaved."""
        if not self._store:
            return
        try:
            self._save(self._store)
            if take is not None and len(take) > 1 and self.storing:
                self._store.keep_progress(replace(take, label=self.filing.label))
                self._in_progress.add(name)
            elif name in self._in_progress:
                self._store.drop_progress(name)
                self._in_progress.remove(name)
        except AptuiError as error:
            self.refusal = error  # `finish` reports it, once a take and not twice a second

    def _save(self, store: TakeStore) -> None:
        """Store the waiting takes in their order, up to the first that is refused."""
        while self._unsaved:
            made = self._unsaved[0]
            use: Use = "aside" if made.cut.aside else made.filing.use
            entry = store.add_recorded(made.take, use, made.cut.aside, made.replaces)
            if entry.take.label != made.take.label:
                log.info("Take %s was recorded before, and keeps its label '%s'.", entry.take.id, entry.take.label)
            made.take, made.key = replace(made.take, id=entry.take.id, label=entry.take.label), entry.key
            self._in_progress.discard(made.take.object)
            self._unsaved.popleft()

    def _judged(self, take: Take) -> Evaluation | None:
        if not (self.model and self.judges(take.object)):
            return None
        try:
            return self.model.evaluate(take, self.tolerance)
        except AptuiError as error:
            self._emit(Trouble(str(error)))
            return None


def _same(one: Cut, other: Cut) -> bool:
    return one.aside == other.aside and abs(one.start - other.start) + abs(one.end - other.end) <= _SAME_CUT
