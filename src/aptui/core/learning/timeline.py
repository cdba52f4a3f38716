"""The timeline of an uncut track: its actions, their primitives, and the stretches that fit nothing.

The track is cut wherever that lets the most of its motion be typical takes that the model accepts. So a stop at a red
light stays inside its action, strokes that follow on without a rest come apart, and a misfit spoils only itself.
"""

from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.cleaning import clean_takes
from aptui.core.learning.encoding import TakeTooLong
from aptui.core.learning.evaluation import Evaluation
from aptui.core.learning.judging import judge
from aptui.core.learning.model import Model
from aptui.core.learning.timeline_cuts import SLOWEST, Cut, Pace, find_cuts
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

# A piece costs its seconds of motion times how unlike any action it is, from 0 to 1, plus this if it is invalid.
INVALID = 0.5
HANDOVER = 0.1  # The cost of a cut where the object does not rest, in usual takes' durations.
STOP = 0.05  # The same for going on after a rest. A partial model accepts both halves, so there it is a reward.
MOST_PASSED_OVER = 6  # A piece may hold this many cuts that are stronger than its own two.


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
    pace = Pace.of(model)
    cuts = find_cuts(model, track, pace)
    pieces = [
        replace(_piece(track, before, after), id=f"{track.id}#{number}", label="")
        for number, (before, after) in enumerate(_best_pieces(model, track, cuts, pace, tolerance, progress), 1)
    ]
    return [
        Episode(float(piece.times[0]), float(piece.times[-1]), model.evaluate(piece, tolerance)) for piece in pieces
    ]


def _best_pieces(
    model: Model, track: Take, cuts: list[Cut], pace: Pace, tolerance: float, progress: Progress
) -> list[tuple[Cut, Cut]]:
    """The cheapest way to cut the track, by dynamic programming over the cuts."""
    rests = np.array([cut.strength > 0 for cut in cuts])
    stops = np.cumsum(rests)
    lasts, firsts = [cut.last for cut in cuts[1:]], [cut.first for cut in cuts[:-1]]
    moved = np.cumsum([0, *(track.times[lasts] - track.times[firsts])]) / pace.usual
    totals, previous = np.zeros(len(cuts)), [0] * len(cuts)
    for end in range(1, len(cuts)):
        progress("Finding actions", end, len(cuts))
        starts = np.array(list(_starts(cuts, end, moved[end] - moved[:end] > SLOWEST * pace.longest / pace.usual)))
        pieces, lengths = [_piece(track, cuts[start], cuts[end]) for start in starts], moved[end] - moved[starts]
        costs = totals[starts] + lengths * _unlikeness(model, pieces) + HANDOVER * (not rests[end])
        costs += (stops[end - 1] - stops[starts]) * (-STOP if model.partial else STOP)
        # Judging is the slow part, so it stops at the first piece that could not win even if it were valid.
        totals[end] = np.inf
        for index in np.argsort(costs, kind="stable"):
            if costs[index] >= totals[end]:
                break
            total = costs[index] + INVALID * lengths[index] * (not _accepts(model, pieces[index], tolerance))
            if total < totals[end]:
                totals[end], previous[end] = total, int(starts[index])
    chosen, end = [], len(cuts) - 1
    while end > 0:
        chosen.append((cuts[previous[end]], cuts[end]))
        end = previous[end]
    return chosen[::-1]


def _starts(cuts: list[Cut], end: int, too_long: Bools) -> Iterator[int]:
    """The cuts at which a piece that ends at cut `end` may start. A whole stretch between two rests always may."""
    inside: list[float] = []
    for start in range(end - 1, -1, -1):
        strength, rested = cuts[start].strength, bool(inside) and inside[-1] > 0
        if too_long[start] and inside and (rested or cuts[end].strength <= 0):
            return
        stronger = len(inside) - bisect_right(inside, min(strength, cuts[end].strength))
        if not inside or (strength > 0 if too_long[start] else stronger <= MOST_PASSED_OVER):
            yield start
        if strength == np.inf:
            return
        insort(inside, strength)


def _piece(track: Take, before: Cut, after: Cut) -> Take:
    return track.select(slice(before.first, after.last + 1))


def _unlikeness(model: Model, pieces: list[Take]) -> Floats:
    if model.namer is None:
        return np.zeros(len(pieces))
    return np.asarray(1 - model.namer.scores(pieces).max(axis=1).clip(0, 1))


def _accepts(model: Model, piece: Take, tolerance: float) -> bool:
    try:
        return judge(model, piece, model.encoding.observe(piece), None, tolerance).verdict != "invalid"
    except TakeTooLong:
        return False
