"""One object in the pipeline: its recorder, and its recogniser if there is a model."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.live.events import Event, ObjectState, Sampled, TakeDropped, TakeStarted, Trouble
from aptui.core.recording.cuts import Cut
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.settings import RecorderSettings

if TYPE_CHECKING:
    from aptui.core.learning.model import Model
    from aptui.core.learning.recognition.recogniser import Belief, Recogniser

_STOP_STATES = 2  # on each side of the present one, since takes stop in slightly different places
_PATIENCE = 3  # times the mean stop, which counts the takes that did not stop too


class Watcher:
    """`finish_take` is given the object's name and a cut, and says whether a take came of it."""

    def __init__(
        self, name: str, recorder: LiveRecorder, finish_take: Callable[[str, Cut], bool], emit: Callable[[Event], None]
    ) -> None:
        self.name, self.recorder = name, recorder
        self._finish_take, self._emit = finish_take, emit
        self._recogniser: Recogniser | None = None
        self._since: float | None = None
        self._belief: Belief | None = None
        self._position: Floats | None = None
        self._time = 0.0
        self._recognised_until = -math.inf

    @property
    def state(self) -> ObjectState:
        return ObjectState(self._position, self.recorder.recent(), self.recorder.levels, self._since, self._belief)

    @property
    def in_take(self) -> bool:
        return self._since is not None

    def recognise_with(self, model: "Model | None", tolerance: float) -> None:
        self._recogniser = None
        if model:
            from aptui.core.learning.recognition.recogniser import Recogniser

            self._recogniser = Recogniser(model, tolerance)
        self._catch_up()

    def add(self, time: float, position: Floats | None, extras: Mapping[str, float]) -> None:
        self._time, self._position = time, position
        self.recorder.expected_stop = self._expected_stop()
        try:
            cuts = self.recorder.add(time, position, extras)
        except AptuiError as error:  # a trigger or zone that does not fit this object
            self._emit(Trouble(f"{error} Until then the recorder finds its own triggers."))
            self.recorder.settings, cuts = RecorderSettings(), []
        self.conclude(cuts)
        if position is not None:
            self._recognise(time, position, extras)
        self._emit(Sampled(self.name, time, position, extras, self.in_take, self._belief))

    def conclude(self, cuts: list[Cut]) -> None:
        """Finish the takes that the recorder has cut, and follow it into the next one."""
        finished = [self._finish_take(self.name, cut) for cut in cuts]
        since = self.recorder.recording_since
        if self.in_take and not any(finished) and (cuts or since is None):
            self._emit(TakeDropped(self.name, self._time))
        began = since is not None and bool(cuts or not self.in_take)
        self._since = since
        if began or since is None:
            self._catch_up()
        if began and since is not None:
            self._emit(TakeStarted(self.name, since))

    def _expected_stop(self) -> float:
        """How long to wait here before ending the take, if the training takes stop here on their way, as to pour."""
        belief = self._belief
        if not (self._recogniser and belief and belief.primitive) or belief.alarm or belief.state is None:
            return 0.0
        model = self._recogniser.model
        near = model.grammar.by_id[belief.primitive].states
        if belief.state not in near:
            return 0.0
        here = near.index(belief.state)
        states = list(near[max(here - _STOP_STATES, 0) : here + _STOP_STATES + 1])
        return 0.0 if model.states.ends[states].any() else _PATIENCE * float(model.profile.dwells[states].sum())

    def _catch_up(self) -> None:
        """A take is noticed a little after its start, so the recogniser is shown what it has missed."""
        self._belief, self._recognised_until = None, -math.inf
        if self._recogniser and self._since is not None:
            self._recogniser.reset()
            missed = self.recorder.recent(self._since)
            for index, (time, position) in enumerate(zip(missed.times, missed.positions, strict=True)):
                self._recognise(time, position, {name: column[index] for name, column in missed.extras.items()})

    def _recognise(self, time: float, position: Floats, extras: Mapping[str, float]) -> None:
        if self._recogniser and self.in_take and time > self._recognised_until:
            self._recognised_until = time
            try:
                self._belief = self._recogniser.update(time, position, extras)
            except AptuiError as error:
                self._recogniser = self._belief = None
                self._emit(Trouble(str(error)))
