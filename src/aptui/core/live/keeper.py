"""What becomes of a take once it is cut: stored first, then judged, then announced."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from aptui.core.errors import AptuiError
from aptui.core.learning.evaluation import Evaluation
from aptui.core.live.events import Event, TakeFinished, Trouble
from aptui.core.motion import Take
from aptui.core.recording.live import HABIT_MEMORY
from aptui.core.take_store import TakeStore, Use

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

_SAME_CUT = 1e-6  # seconds


@dataclass(frozen=True)
class Filing:
    """What to do with the next takes. Unless `armed`, they are judged but not stored."""

    armed: bool = False
    use: Use = "train"
    label: str = ""


class _Made(NamedTuple):
    take: Take
    aside: str
    key: int | None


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
        self._made: deque[_Made] = deque(maxlen=HABIT_MEMORY)
        self._unsaved: deque[tuple[Take, Use, str]] = deque()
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

    def finish(self, take: Take, aside: str) -> None:
        start, end = take.times[[0, -1]]
        overlapped = [
            made
            for made in self._made
            if (made.take.object, made.take.origin) == (take.object, take.origin)
            and start - _SAME_CUT <= made.take.times[len(made.take) // 2] <= end
        ]
        if [(len(made.take), made.aside) for made in overlapped] == [(len(take), aside)]:
            return
        for made in overlapped:
            self._made.remove(made)
        take, key = replace(take, label=overlapped[0].take.label if overlapped else self.filing.label), None
        if self._store and self.storing:
            use: Use = "aside" if aside else self.filing.use
            try:
                entry = self._store.add_recorded(take, use, aside, [made.key for made in overlapped if made.key])
                take, key = entry.take, entry.key
                self._in_progress.discard(take.object)
            except AptuiError as error:
                self._unsaved.append((take, use, aside))
                self._emit(Trouble(f"{error} The take is held in memory, and saved as soon as it can be."))
        if key is None:
            take = replace(take, id=f"live-{next(self._numbers)}")
        self._made.append(_Made(take, aside, key))
        replaced = tuple(made.take.id for made in overlapped)
        self._emit(TakeFinished(take, key is not None, aside, None if aside else self._judged(take), replaced))

    def keep_progress(self, name: str, take: Take | None) -> None:
        """Save an object's take so far, or remove what was saved if it has none. Retry what is unsaved."""
        if not self._store:
            return
        try:
            while self._unsaved:
                self._store.add_recorded(*self._unsaved[0])
                self._unsaved.popleft()
            if take is not None and len(take) > 1 and self.storing:
                self._store.keep_progress(replace(take, label=self.filing.label))
                self._in_progress.add(name)
            elif name in self._in_progress:
                self._store.drop_progress(name)
                self._in_progress.remove(name)
        except AptuiError:
            return  # `finish` reports the same fault, once a take and not twice a second

    def _judged(self, take: Take) -> Evaluation | None:
        if not (self.model and self.judges(take.object)):
            return None
        try:
            return self.model.evaluate(take, self.tolerance)
        except AptuiError as error:
            self._emit(Trouble(str(error)))
            return None
