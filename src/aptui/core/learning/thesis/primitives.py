"""The thesis's primitives (3.6.9): the longest common substrings of the takes' sequences of states."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import groupby

from aptui.core.arrays import Ints
from aptui.core.learning.primitives import Run


def state_changes(path: Ints) -> Run:
    """A path with each stay in a state written once."""
    return tuple(state for state, _ in groupby(path.tolist()))


def common_substrings(strings: Iterable[Run]) -> list[Run]:
    """The longest runs that spell every string, and in which no state occurs twice.

    Two runs that share a state are cut round their longest common substring, until no two do. The thesis's
    appendix D gives the algorithm for a subsequence, which would join states that are not neighbours.
    """
    waiting, owner = list(strings), dict[int, Run]()
    while waiting:
        run = waiting.pop()
        other = next((owner[state] for state in run if state in owner), None)
        if len(set(run)) < len(run):
            again = next(index for index, state in enumerate(run) if state in run[:index])
            waiting += [run[:again], run[again:]]
        elif other is None:
            owner |= dict.fromkeys(run, run)
        elif other != run:
            a, b, size = SequenceMatcher(None, run, other, autojunk=False).find_longest_match()
            waiting += [run[:a], run[a : a + size], run[a + size :], other[:b], other[b + size :]]
            for state in other:
                del owner[state]
    return sorted(set(owner.values()))
