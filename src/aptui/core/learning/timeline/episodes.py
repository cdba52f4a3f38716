"""The timeline of an uncut track: its actions, their primitives, and the stretches that fit nothing.

The track is cut wherever that lets the most of its motion be typical takes that the model accepts. So a stop at a red
light stays inside its action, strokes that follow on without a rest come apart, and a misfit spoils only itself.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.cleaning import clean_takes
from aptui.core.learning.alignment import align_both_ways
from aptui.core.learning.encoding import TakeTooLong
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.judging import score_of
from aptui.core.learning.model import Model
from aptui.core.learning.timeline.cuts import SLOWEST, Cut, Pace, find_cuts
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

# A piece costs its seconds of motion times how unlike any action it is, from 0 to 1, plus this if it is invalid.
# Without labels there is no likeness, and an invalid piece costs 1.
INVALID = 0.2
HANDOVER = 0.1  # The cost of a cut where the object does not rest, in usual takes' durations.
STOP = 0.01  # The same for going on after a rest. A partial model accepts both halves, so there it is a reward.
SHIFTS = 15  # Places at which a handover is tried, up to a quarter of the way into the piece on either side.
MOST_PASSED_OVER = 12  # A piece may hold this many cuts that are stronger than its own two.


@dataclass(frozen=True)
class Episode:
    """One action from `start` to `end`, or an unknown stretch. Between episodes the object rests or is not seen.

    The evaluation has the primitives with their times and, for an unknown stretch, the reason and the nearest action.
    """

    start: float
    end: float
    evaluation: Evaluation

    @property
    def unknown(self) -> bool:
        return self.evaluation.verdict == "invalid"

    @property
    def action(self) -> str | None:
        """None for an unknown stretch, or a model without labels."""
        return None if self.unknown else self.evaluation.action

    def to_json(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, **self.evaluation.to_json()}


def timeline(model: Model, track: Take, tolerance: float = 1.0, progress: Progress = silent) -> list[Episode]:
    """The episodes of a long take, such as `Track.as_take`, in order. Their ids are its id with "#1", "#2" and so on.

    Missing samples are gaps. `tolerance` is that of `Model.evaluate`.
    """
    (track,) = clean_takes([track])
    if len(track) < 2:
        return []
    track, model = model.prepare(track), replace(model, relative_to="")
    search = _Search(model, track, Pace.of(model), tolerance, progress)
    episodes = []
    for number, cuts in enumerate(pairwise(search.adjusted(search.rough_cuts())), 1):
        piece = replace(search.piece(*cuts), id=f"{track.id}#{number}", label="")
        episodes.append(Episode(float(piece.times[0]), float(piece.times[-1]), model.evaluate(piece, tolerance)))
    return episodes


def accepts(model: Model, piece: Take, tolerance: float) -> bool:
    """Whether a prepared take is valid, without the work of naming it or of saying why not."""
    try:
        aligned = align_both_ways(model.states, model.encoding, model.encoding.observe(piece).values, model.partial)
    except TakeTooLong:
        return False
    return score_of(model, aligned, tolerance) <= 1


@dataclass(frozen=True, eq=False)
class _Search:
    model: Model
    track: Take
    pace: Pace
    tolerance: float
    progress: Progress

    def piece(self, before: Cut, after: Cut) -> Take:
        return self.track.select(slice(before.first, after.last + 1))

    def rough_cuts(self) -> list[Cut]:
        cuts = find_cuts(self.model, self.track, self.pace)
        moved = self._seconds_moved(cuts)
        too_far_back = np.searchsorted(moved, moved - SLOWEST * self.pace.longest).tolist()
        return self._cheapest(cuts, [list(_starts(cuts, end, too_far_back[end])) for end in range(len(cuts))])

    def adjusted(self, rough: list[Cut]) -> list[Cut]:
        """The same cuts, with each handover beside an invalid piece shifted to the best sample nearby."""
        shiftable = [
            0 < index < len(rough) - 1 and cut.strength <= 0 and not self._accepts_both(*rough[index - 1 : index + 2])
            for index, cut in enumerate(rough)
        ]
        if not any(shiftable):
            return rough
        cuts, starts, layer = list[Cut](), list[Sequence[int]](), range(0)
        for index, cut in enumerate(rough):
            choices = [cut]
            if shiftable[index]:
                back, on = (cut.last - rough[index - 1].first) // 4, (rough[index + 1].last - cut.last) // 4
                shifts = np.union1d(np.linspace(-back, on, SHIFTS).round().astype(int), [0]).tolist()
                choices = [Cut(cut.last + shift, cut.last + shift, cut.strength) for shift in shifts]
            starts += [layer] * len(choices)
            layer = range(len(cuts), len(cuts) + len(choices))
            cuts += choices
        return self._cheapest(cuts, starts)

    def _accepts_both(self, *cuts: Cut) -> bool:
        return all(accepts(self.model, self.piece(*ends), self.tolerance) for ends in pairwise(cuts))

    def _seconds_moved(self, cuts: list[Cut]) -> Floats:
        lasts, firsts = [cut.last for cut in cuts[1:]], [cut.first for cut in cuts[:-1]]
        return np.append(0.0, np.cumsum(self.track.times[lasts] - self.track.times[firsts]))

    def _cheapest(self, cuts: list[Cut], starts_of: Sequence[Sequence[int]]) -> list[Cut]:
        """The cheapest way from the first cut to the last, given where a piece that ends at each may start."""
        model, rests = self.model, np.array([cut.strength > 0 for cut in cuts])
        stops, moved = np.cumsum(rests), self._seconds_moved(cuts) / self.pace.usual
        penalty = INVALID if model.namer else 1.0
        totals, previous = np.zeros(len(cuts)), [0] * len(cuts)
        for end in range(1, len(cuts)):
            self.progress("Finding actions", end, len(cuts))
            starts = np.array(starts_of[end])
            pieces, lengths = [self.piece(cuts[start], cuts[end]) for start in starts], moved[end] - moved[starts]
            costs = totals[starts] + HANDOVER * (not rests[end])
            costs += (stops[end - 1] - stops[starts]) * (-STOP if model.partial else STOP)
            if model.namer:
                costs += lengths * (1 - model.namer.scores(pieces).max(axis=1).clip(0, 1))
            # Judging is the slow part, so it stops at the first piece that could not win even if it were valid.
            totals[end] = np.inf
            for index in np.argsort(costs, kind="stable"):
                if costs[index] >= totals[end]:
                    break
                total = costs[index] + penalty * lengths[index] * (not accepts(model, pieces[index], self.tolerance))
                if total < totals[end]:
                    totals[end], previous[end] = total, int(starts[index])
        chosen = [len(cuts) - 1] if cuts else []
        while chosen and chosen[-1]:
            chosen.append(previous[chosen[-1]])
        return [cuts[index] for index in reversed(chosen)]


def _starts(cuts: list[Cut], end: int, earliest: int) -> Iterator[int]:
    """The cuts at which a piece that ends at cut `end` may start.

    Before cut `earliest` the piece would be too long, unless it is a whole stretch between two rests.
    """
    inside: list[float] = []
    for start in range(end - 1, -1, -1):
        strength, too_long = cuts[start].strength, bool(inside) and start < earliest
        if too_long and (inside[-1] > 0 or cuts[end].strength <= 0):
            return
        stronger = len(inside) - bisect_right(inside, min(strength, cuts[end].strength))
        if strength > 0 if too_long else stronger <= MOST_PASSED_OVER:
            yield start
        if strength == np.inf:
            return
        insort(inside, strength)
