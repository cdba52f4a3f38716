"""Growing one state graph from bundles: what a bundle shares with the graph is reused, and the rest is added."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.learning.alignment import NOVEL, best_path, runs
from aptui.core.learning.states import StateGraph, moments
from aptui.core.sequences import rows_at

SAME = 9.0
"""A squared distance: within three standard deviations, two places are the same."""
_JUMP = 2 * SAME
"""The cost of a new edge, start or end. It keeps paths that only touch from being joined."""
_NEAT, _MOST_JUMPS = 0.08, 20
"""Bundles wider than this, in radii, meet by chance for longer. So their jumps cost more, up to this many times."""
_MOST_MEMBERS = 50
"""The takes of a bundle that are averaged. More would change little."""
_PRIOR_TAKES = 3
_LONGEST = 1000
"""Steps. A longer course is not averaged, and is added in pieces, so that the work grows only as its length does."""
STATE_BUDGET = 4000


class TooManyStates(Exception):
    """The takes share so little at this scale that the graph has outgrown `STATE_BUDGET`."""


@dataclass(frozen=True, eq=False)
class Course:
    """The mean observations (n, F) of a bundle's takes, their covariances (n, F, F), and how many takes there are.

    `spread` is the root-mean-square distance of the takes from the course, in scales.
    """

    means: Floats
    covariances: Floats
    takes: int
    spread: float = 0.0

    @property
    def bend(self) -> float:
        """How much the course turns."""
        return float(np.square(np.diff(self.means, 2, axis=0)).sum())


@dataclass(frozen=True, eq=False)
class Widths:
    """Variances (F,): the `least` that any state has, and the `usual` one, assumed while takes are few.

    The variance that takes show is divided by `detail`.
    """

    least: Floats
    usual: Floats
    dimensions: int
    detail: float = 1.0

    def covariances(self, means: Floats, scatters: Floats, takes: Floats) -> Floats:
        """Each state's covariance, from the scatter of the takes that pass it. It reaches to the next state."""
        trust = (takes / (takes + _PRIOR_TAKES))[:, None, None]
        covariances = (trust * scatters + (1 - trust) ** 2 * np.diag(self.usual)) / self.detail + np.diag(self.least)
        size = self.dimensions
        heading = means[:, size : 2 * size]
        covariances[:, :size, :size] += heading[:, :, None] * heading[:, None, :] / 8
        return covariances


def mean_course(members: Sequence[Floats], widths: Widths, partial: bool) -> Course:
    """The course of a bundle, whose takes' observations are given with the most central first."""
    from scipy.spatial.distance import cdist

    chosen = members[:: -(-len(members) // _MOST_MEMBERS)]
    means = max(chosen[: len(chosen) // 2 + 1], key=len) if partial else chosen[0]
    chosen = [values for values in chosen if max(len(values), len(means)) <= _LONGEST] or [means]
    steps = np.arange(len(means))
    edges = np.concatenate([np.column_stack([steps[:-skip], steps[skip:]]) for skip in (1, 2)])
    scatters = np.zeros((len(means), means.shape[1], means.shape[1]))
    for _ in range(2 if len(chosen) > 1 else 0):
        matched = np.full((len(chosen), *means.shape), np.nan)
        for row, values in zip(matched, chosen, strict=True):
            costs = cdist(values, means, "sqeuclidean")
            if not partial:
                costs[0, 1:] += _JUMP * len(values)
                costs[-1, :-1] += _JUMP * len(values)
            path = best_path(costs, edges)
            sizes, centres, _ = moments(values, path, len(means))
            visited = np.flatnonzero(sizes)
            row[:] = rows_at(steps, visited, centres[visited])
            row[: path[0]], row[path[-1] + 1 :] = means[: path[0]], means[path[-1] + 1 :]
        means = matched.mean(axis=0)
        scatters = np.einsum("mni,mnj->nij", matched - means, matched - means) / (len(chosen) - 1)
    covariances = widths.covariances(means, scatters, np.full(len(means), len(chosen) - 1.0))
    variances = np.diagonal(scatters, axis1=1, axis2=2)[:, : widths.dimensions]
    return Course(means, covariances, len(members), float(variances.sum(axis=1).mean() ** 0.5))


def jump_cost(courses: Sequence[Course], radius: float) -> float:
    """What a new edge, start or end must save. Without more for wide bundles, handwriting becomes a tangle."""
    spread = np.median([course.spread for course in courses for _ in range(course.takes)] or [0])
    return _JUMP * float(np.clip((spread / radius / _NEAT) ** 2, 1, _MOST_JUMPS))


@dataclass
class Draft:
    """A state graph that is still growing. `weights` counts the takes behind each state; `jump` is the `jump_cost`."""

    means: Floats
    covariances: Floats
    weights: Floats
    edges: set[tuple[int, int]] = field(default_factory=set)
    starts: set[int] = field(default_factory=set)
    ends: set[int] = field(default_factory=set)
    jump: float = _JUMP

    @classmethod
    def empty(cls, width: int) -> "Draft":
        return cls(np.empty((0, width)), np.empty((0, width, width)), np.empty(0))

    @classmethod
    def of(cls, states: StateGraph) -> "Draft":
        """A draft whose states are settled: nothing that is added will move them."""
        starts, ends = (set(np.flatnonzero(marks).tolist()) for marks in (states.starts, states.ends))
        edges = {(source, target) for source, target in states.edges.tolist()}
        return cls(states.means.copy(), states.covariances, np.full(len(states), np.inf), edges, starts, ends)

    def graph(self) -> StateGraph:
        return StateGraph.of(self.means, self.covariances, self.edges, self.starts, self.ends)

    def add(self, course: Course, partial: bool, exactly: bool = False) -> None:
        """Make the course a legal path. With `exactly`, no step of it is left far from its state."""
        count = len(course.means)
        paths = []
        for start in range(0, count - 1, _LONGEST):
            steps = slice(start, start + _LONGEST + 1)
            piece = Course(course.means[steps], course.covariances[steps], course.takes)
            paths.append(
                self._add_piece(piece, not partial and start == 0, not partial and steps.stop >= count, exactly)
            )
            if len(self.means) > STATE_BUDGET:
                raise TooManyStates
        self.edges.update((int(before[-1]), int(after[0])) for before, after in pairwise(paths))
        self.starts.add(int(paths[0][0]))
        self.ends.add(int(paths[-1][-1]))

    def _add_piece(self, course: Course, starts: bool, ends: bool, exactly: bool) -> Ints:
        """The path of the course. One that comes back to itself is added a lap at a time, which makes a loop."""
        own = StateGraph.of(course.means, course.covariances, (), (), ())
        known, lap = len(self.means), 0
        while lap < len(own):
            path = self._match(own, starts, ends, exactly)
            lap = _first_lap(own, path == NOVEL, after=lap)
            for start, stop in runs(path[:lap]):
                if path[start] == NOVEL:
                    self._extend(course, start, stop, path)
            self.edges.update(pairwise(path[:lap].tolist()))
        self._blend(course, path, known)
        return path

    def _match(self, own: StateGraph, starts: bool, ends: bool, exactly: bool) -> Ints:
        """The state of each step of a course, or `NOVEL`."""
        if not len(self.means):
            return np.full(len(own), NOVEL)
        graph = self.graph()
        costs = graph.distances(own.means)
        costs = np.where(costs < SAME, costs, np.inf) if exactly else _mutual(costs, own.distances(graph.means).T)
        costs = np.column_stack([costs, np.full(len(own), SAME)])
        costs[0] += starts * self.jump * np.append(graph.starts == 0, 1)
        costs[-1] += ends * self.jump * np.append(graph.ends == 0, 1)
        path = best_path(costs, graph.edges, self.jump)
        return np.where(path == len(graph), NOVEL, path)

    def _extend(self, course: Course, start: int, stop: int, path: Ints) -> None:
        """Add a state for every two steps from start to stop, and write the new states into the path."""
        count = max((stop - start) // 2, 1)
        groups = np.arange(stop - start) * count // (stop - start)
        sizes, means, _ = moments(course.means[start:stop], groups, count)
        covariances = np.add.reduceat(course.covariances[start:stop], np.searchsorted(groups, np.arange(count)))
        path[start:stop] = len(self.means) + groups
        self.means = np.concatenate([self.means, means])
        self.covariances = np.concatenate([self.covariances, covariances / sizes[:, None, None]])
        self.weights = np.concatenate([self.weights, np.full(count, course.takes)])

    def _blend(self, course: Course, path: Ints, known: int) -> None:
        """Move the states that were there before towards the course, by its share of their takes."""
        sizes, means, _ = moments(course.means, path, len(self.means))
        shared = np.flatnonzero(sizes[:known])
        self.weights[shared] += course.takes
        self.means[shared] += (means[shared] - self.means[shared]) * (course.takes / self.weights[shared])[:, None]


def _mutual(one: Floats, other: Floats) -> Floats:
    """The squared distance between two Gaussians in their mean standard deviation, from each one's own view of it."""
    return np.asarray(4 * one * other / np.maximum((np.sqrt(one) + np.sqrt(other)) ** 2, 1e-12))


def _first_lap(own: StateGraph, novel: Bools, after: int) -> int:
    """The first novel step at which a course, having left an earlier novel place, passes it again the same way.

    It is later than the step `after`, and is the length of the course if there is none.
    """
    steps = np.flatnonzero(novel)
    means = own.means[steps]
    for row, step in enumerate(steps.tolist()):
        distances = np.square((means[:row] - means[row]) @ own.whiteners[step].T).sum(axis=1)
        away = np.flatnonzero(distances > 2 * SAME)
        if step > after and len(away) and (distances[: away[-1]] < SAME / 2).any():
            return int(step)
    return len(own)
