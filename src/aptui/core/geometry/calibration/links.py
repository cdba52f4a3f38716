"""Two cameras together: how far their clocks are apart, and how one stands to the other."""

from typing import NamedTuple, cast

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.poses import Pose, board_pose, most_varied, rigid_fit
from aptui.core.geometry.calibration.lens import BoardPath
from aptui.core.sequences import rows_at

FEWEST_SHARED = 3
"""With fewer views, a board that is turned round in one camera may not be told from one that is not."""

_TICK = 1 / 60
"""Seconds between the offsets that are tried. Bundle adjustment finds the rest."""

_CANDIDATES = 3
_VIEWS_TRIED = 24
_LEAST_AGREEMENT = 0.7
_LEAST_OVERLAP = 0.25
"""Of the greatest overlap at any offset. A short stretch of motion fits too many others."""


class Link(NamedTuple):
    """`pose` leads from the first camera's frame to the second's, whose clock reads `offset` seconds more.

    `agreeing` of the `shared` views fit it, and half of them within `misfit`, where 1 is the most that is allowed.
    """

    pose: Pose
    offset: float
    agreeing: int
    shared: int
    misfit: float

    @property
    def holds(self) -> bool:
        return self.agreeing >= max(FEWEST_SHARED, _LEAST_AGREEMENT * self.shared)


def link(first: BoardPath, second: BoardPath, photographs: bool) -> Link:
    """The best explanation of what both cameras saw. See `holds` for whether it is a good one."""
    offsets = [0.0] if photographs else [0.0, *_likely_offsets(first, second)]
    return min((_link_at(first, second, offset) for offset in offsets), key=lambda link: (not link.holds, link.misfit))


def misfits(board: Board, expected: Floats, found: Floats) -> Floats:
    """How far apart two sets of the board's corners are in a camera's frame, shapes (..., n, 3); over 1 is a mismatch.

    Lenses that are calibrated alone put the board a few percent too near or too far.
    """
    distance = np.linalg.norm(found.mean(axis=-2), axis=-1)
    allowed = np.minimum(0.05 * distance, np.linalg.norm(board.points[0]))
    return cast(Floats, np.linalg.norm(expected - found, axis=-1).mean(axis=-1) / allowed)


def _link_at(first: BoardPath, second: BoardPath, offset: float) -> Link:
    """Each view, in each order of its corners, proposes a pose; the one that most views agree with wins."""
    board, points = first.board, first.board.points
    shared = np.flatnonzero(second.covers(first.views.times + offset))
    ours, theirs = [], []
    for view in shared[most_varied(first.traits[shared], _VIEWS_TRIED, first.merit[shared])]:
        if seen := second.at(first.views.times[view] + offset):
            ours.append(board_pose(first.lens, board, first.views.corners[view]).apply(points))
            placed = board_pose(second.lens, board, seen[0]).apply(points)
            theirs.append([placed[turn] for turn in board.turns()])
    if not ours:
        return Link(Pose(np.eye(3), np.zeros(3)), offset, 0, 0, np.inf)
    here, there = np.array(ours), np.array(theirs)

    def errors(pose: Pose) -> Floats:
        return misfits(board, pose.apply(here)[:, None], there)

    proposals = [rigid_fit(corners, turned) for corners, turns in zip(here, there, strict=True) for turned in turns]
    pose = min(proposals, key=lambda pose: float(np.minimum(errors(pose).min(axis=1), 2).sum()))
    for allowed in (2, 1):
        by_turn = errors(pose)
        if (agree := by_turn.min(axis=1) < allowed).any():
            pose = rigid_fit(here[agree].reshape(-1, 3), there[agree, by_turn[agree].argmin(axis=1)].reshape(-1, 3))
    least = errors(pose).min(axis=1)
    return Link(pose, offset, int((least < 1).sum()), len(here), float(np.median(least)))


def _likely_offsets(first: BoardPath, second: BoardPath) -> list[float]:
    """The offsets at which one rigid motion best carries the board's path in one camera onto that in the other.

    The sums that Kabsch's fit needs are correlations, so Fourier transforms give them for every offset at once.
    """
    ours, theirs = _on_ticks(first), _on_ticks(second)
    length = len(ours) + len(theirs)
    spectra = np.fft.rfft(ours, length, axis=0).conj(), np.fft.rfft(theirs, length, axis=0)
    sums = np.fft.irfft(np.einsum("fpi,fpj->fij", *spectra), length, axis=0)
    sums = np.roll(sums, len(ours), axis=0)
    count = np.maximum(sums[:, 3, 3], 0.5)
    our_sum, their_sum = sums[:, :3, 3], sums[:, 3, :3]
    spread = sums[:, 4, 3] + sums[:, 3, 4] - ((our_sum**2).sum(axis=1) + (their_sum**2).sum(axis=1)) / count
    cross = sums[:, :3, :3] - our_sum[:, :, None] * their_sum[:, None] / count[:, None, None]
    stretch = np.linalg.svd(cross, compute_uv=False)
    explained = 2 * (stretch[:, 0] + stretch[:, 1] + np.sign(np.linalg.det(cross)) * stretch[:, 2])
    residual = np.where(count > _LEAST_OVERLAP * count.max(), (spread - explained) / count, np.inf)
    offsets = (np.arange(length) - len(ours)) * _TICK + second.views.times[0] - first.views.times[0]
    best: list[float] = []
    while len(best) < _CANDIDATES and np.isfinite(residual).any():
        best.append(float(offsets[residual.argmin()]))
        residual[np.abs(offsets - best[-1]) < 0.5] = np.inf
    return best


def _on_ticks(path: BoardPath) -> Floats:
    """For each tick and landmark: x, y, z, 1 and the squared length; all zero where the board was not seen."""
    times = path.views.times
    ticks = np.arange(times[0], times[-1] + _TICK, _TICK)
    centred = (path.landmarks - path.landmarks.mean(axis=(0, 1))).reshape(len(times), -1)
    places = rows_at(ticks, times, centred).reshape(len(ticks), 2, 3)
    terms = np.concatenate([places, np.ones((len(ticks), 2, 1)), (places**2).sum(axis=2, keepdims=True)], axis=2)
    return cast(Floats, terms * path.covers(ticks)[:, None, None])
