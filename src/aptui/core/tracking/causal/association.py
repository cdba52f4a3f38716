"""Which blob is which object, when objects of one colour are near each other."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.capture.frame import Frame
from aptui.core.tracking.causal.follower import MISSED, Candidate, Follower
from aptui.core.tracking.causal.shape import Measurement
from aptui.core.vision.blobs import Blob
from aptui.core.vision.outline import Edge

_ALIKE = 0.3  # the share of one object's colours that another's table must accept for them to compete for blobs
_SHARING = 3.0  # nats; two objects in one blob are less likely than one in each
_OWN_RIM = 0.2  # the share of its outline that an object must show, to be seen in a shared blob


def alike(one: Follower, other: Follower) -> bool:
    """Whether either object could be taken for the other."""
    shares = (a.colours.table.accepted_share(b.colours.inside) for a, b in ((one, other), (other, one)))
    return max(shares) > _ALIKE


def follow_together(group: Sequence[Follower], frame: Frame, clock: float) -> None:
    """One frame's step for objects that look alike."""
    # Slow to import, so better on the first frame than at the moment when the objects meet.
    from scipy.optimize import linear_sum_assignment

    options = {follower: follower.candidates(frame, clock) for follower in group}
    chosen = {follower: candidates[0] for follower, candidates in options.items() if candidates}
    if any(len(_sharing(chosen, pick)) > 1 for pick in chosen.values()):
        chosen = _assign({follower: follower.widen(frame) for follower in group}, linear_sum_assignment)
    found: dict[Follower, Measurement | None] = {}
    for follower, pick in chosen.items():
        if len(sharers := _sharing(chosen, pick)) == 1:
            found[follower] = follower.measure(pick, [other.blob for other in chosen.values()])
        elif follower not in found:
            found |= _measure_shared(sharers)
    for follower in group:
        others = [pick.blob for other, pick in chosen.items() if other is not follower]
        follower.conclude(frame, chosen.get(follower), found.get(follower), others)


def _sharing(chosen: Mapping[Follower, Candidate], pick: Candidate) -> dict[Follower, Candidate]:
    return {follower: other for follower, other in chosen.items() if _same_blob(pick.blob, other.blob)}


def _same_blob(one: Blob, other: Blob) -> bool:
    """Whether two followers, each with its own window and table, have found the same region."""
    return abs(one.centre - other.centre) < 0.25 * min(abs(one.extent), abs(other.extent))


def _assign(
    options: Mapping[Follower, Sequence[Candidate]], solve: Callable[[Floats], tuple[Ints, Ints]]
) -> dict[Follower, Candidate]:
    """The cheapest choice of at most one candidate for each of several objects that look alike.

    A blob may go to more than one object only if each of them was heading into it.
    """
    blobs: list[Blob] = []
    claims: dict[tuple[int, int], Candidate] = {}
    for row, candidates in enumerate(options.values()):
        for candidate in candidates:
            column = next((i for i, blob in enumerate(blobs) if _same_blob(blob, candidate.blob)), len(blobs))
            blobs[column:] = blobs[column:] or [candidate.blob]
            claims.setdefault((row, column), candidate)
    # Each object also has a column of its own, for going unseen or joining a blob that another object has.
    costs = np.full((len(options), len(blobs) + len(options)), 10 * MISSED)
    for (row, column), candidate in claims.items():
        costs[row, column] = candidate.cost
    joined = [next((each for each in candidates if not each.jumped), None) for candidates in options.values()]
    for row, fallback in enumerate(joined):
        costs[row, len(blobs) + row] = min(MISSED, fallback.cost + _SHARING) if fallback else MISSED
    chosen = {}
    for follower, row, column in zip(options, *solve(costs), strict=True):
        if pick := claims.get((row, column), joined[row]):
            chosen[follower] = pick
    return chosen


def _measure_shared(sharers: Mapping[Follower, Candidate]) -> dict[Follower, Measurement | None]:
    """Place several objects in one blob, each on the part of the rim that is nearest its own outline.

    An object with no rim of its own is hidden behind another, and is not reported.
    """
    blob = next(iter(sharers.values())).blob
    edge = Edge.of([blob])
    followers = list(sharers)
    outlines = [follower.shape.outline for follower in followers]
    centres = [follower.expected for follower in followers]
    for _ in range(2):
        beyond = np.array([outline.beyond(at, edge.points) for outline, at in zip(outlines, centres, strict=True)])
        owners = beyond.argmin(axis=0)
        fits = [
            follower.shape.fit(edge.only(owners == index), follower.expected, follower.doubt + 1)
            for index, follower in enumerate(followers)
        ]
        centres = [fit.centre if fit else centre for fit, centre in zip(fits, centres, strict=True)]
    return {
        follower: follower.shape.accept(fit) if fit and fit.support > _OWN_RIM else None
        for follower, fit in zip(followers, fits, strict=True)
    }
