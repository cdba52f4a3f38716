"""How close tracks and recorded takes came to the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.motion import Take, Track
from aptui.sim.scenarios import DISK
from aptui.sim.truth import RATE, Move, Truth

_LEAST_OVERLAP = 0.5
"""The share of a move's time that a take must cover to count as that move."""


@dataclass(frozen=True)
class TrackScore:
    """`coverage` is the share of the object's time in view that has rows; `phantoms` are rows from when it was not."""

    rms_mm: float
    coverage: float
    phantoms: int


def score_track(track: Track, truth: Truth, name: str = DISK, *, align: bool = False) -> TrackScore:
    """Compare a 3D track in metres with the true object `name`.

    With `align`, the track is first turned and shifted (not scaled) onto the truth, for a rig with another world frame.
    """
    true = truth.positions(track.times, name)
    visible = np.isfinite(true[:, 0])
    if track.positions.shape[1] != 3 or not visible.any():
        raise AptuiError(f"The track of {track.object} has no 3D rows while {name} is in view, so it cannot be scored.")
    found, true = track.positions[visible], true[visible]
    if align:
        from scipy.spatial.transform import Rotation

        found, true = found - found.mean(axis=0), true - true.mean(axis=0)
        found = Rotation.align_vectors(true, found)[0].apply(found)
    errors = 1000 * np.linalg.norm(found - true, axis=1)
    frames_in_view = RATE * sum(move.disappears - move.appears for move in truth.moves)
    coverage = min(1.0, len(errors) / frames_in_view)
    return TrackScore(float(np.sqrt(np.mean(errors**2))), coverage, int((~visible).sum()))


def match_takes(takes: Sequence[Take], truth: Truth) -> list[tuple[Move, Take | None]]:
    """Each true move, with the recorded take that covers most of it. Takes must be in the recording's time.

    A move gets None if it was missed, cut to pieces, or recorded together with another move.
    """
    spans = np.array([take.times[[0, -1]] for take in takes]).reshape(-1, 2)
    covering = []
    for move in truth.moves:
        overlaps = np.minimum(spans[:, 1], move.end) - np.maximum(spans[:, 0], move.start)
        covered = overlaps.max(initial=0) > _LEAST_OVERLAP * (move.end - move.start)
        covering.append(int(overlaps.argmax()) if covered else None)
    return [
        (move, takes[index] if index is not None and covering.count(index) == 1 else None)
        for move, index in zip(truth.moves, covering, strict=True)
    ]
