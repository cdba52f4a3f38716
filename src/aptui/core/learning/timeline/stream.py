"""The timeline of a track that is still being recorded."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np
from numpy.typing import ArrayLike

from aptui.core.learning.model import Model
from aptui.core.learning.recognition.recogniser import open_ended
from aptui.core.learning.recognition.samples import Intake, Sample
from aptui.core.learning.timeline.cuts import LONGEST_STOP, SLOWEST, Pace, find_bouts
from aptui.core.learning.timeline.episodes import Episode, accepts, timeline
from aptui.core.motion import Take


class TimelineStream:
    """Gives each episode once it is settled, and keeps only the samples that are not.

    An action or a misfit is settled a moment after the object comes to rest. One that is unfinished but legal so far
    waits for the object to go on. In unbroken motion, episodes come up to three of the longest route's durations late.
    """

    def __init__(self, model: Model, tolerance: float = 1.0) -> None:
        self.model = model
        self._tolerance = tolerance
        self._in_frame = replace(model, relative_to="")
        self._so_far = open_ended(model)
        self._pace = Pace.of(model)
        self._count = 0
        self._start_over()

    def _start_over(self) -> None:
        self._intake = Intake(self.model)
        self._samples: list[Sample] = []
        self._next_look = self._last_cut = -np.inf

    def update(self, time: float, position: ArrayLike, extras: Mapping[str, float] | None = None) -> list[Episode]:
        """Take in a sample, as `Recogniser.update` does, and return the episodes that it settles, usually none.

        While the object is not seen, a position of NaNs lets the time pass.
        """
        if sample := self._intake.in_frame(self._intake.copy_of(time, position, extras)):
            self._samples.append(sample)
        if len(self._samples) < 2 or not self._next_look <= time < np.inf:
            return []
        pace, track = self._pace, self._intake.as_take(self._samples)
        # Looking less often at a longer track keeps the work for each sample bounded.
        self._next_look = time + max(pace.moment / 2, track.duration / 50)
        bouts = find_bouts(track, pace)
        if not bouts:
            self._forget_before(time - pace.usual)
            return []
        moved = float(track.times[bouts[-1][1]])
        if time - moved > LONGEST_STOP * pace.usual:
            return self._settle(self._episodes(track))
        resting = time - moved >= pace.moment
        due = moved > self._last_cut if resting else time - max(self._last_cut, track.times[bouts[0][0]]) > pace.longest
        if not due:
            return []
        self._last_cut, episodes = time, self._episodes(track)
        settled = len(episodes)
        if not resting:  # The last episode is unfinished, so the cut before it may yet move.
            settled = min(settled - 2, sum(each.end < time - pace.longest for each in episodes))
            settled = max(settled, sum(each.start < time - SLOWEST * pace.longest for each in episodes))
        return self._settle(list(takewhile(lambda each: not self._may_go_on(each, track), episodes[:settled])))

    def finish(self) -> list[Episode]:
        """The episodes that are left. The next sample begins a new track, at any time."""
        episodes = self._settle(self._episodes(self._intake.as_take(self._samples)))
        self._start_over()
        return episodes

    def _episodes(self, track: Take) -> list[Episode]:
        return timeline(self._in_frame, track, self._tolerance)

    def _may_go_on(self, episode: Episode, track: Take) -> bool:
        """Whether an episode, with all that came after it, is the legal beginning of an unfinished action."""
        if not episode.unknown and self.model.grammar.allows(episode.evaluation.route):
            return False
        return accepts(self._so_far, track.select(track.times >= episode.start), self._tolerance)

    def _settle(self, episodes: list[Episode]) -> list[Episode]:
        if episodes:
            self._forget_before(episodes[-1].end)
        first, self._count = self._count + 1, self._count + len(episodes)
        return [replace(e, evaluation=replace(e.evaluation, id=f"#{n}")) for n, e in enumerate(episodes, first)]

    def _forget_before(self, time: float) -> None:
        del self._samples[: bisect_left(self._samples, time, key=lambda sample: sample.time)]
