"""A Bayes filter over a model's states, which also notices when no legal path is left."""

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.learning.alignment import STRETCH
from aptui.core.learning.grammar import Route
from aptui.core.learning.model import Model

REMEMBERED = 32  # Primitives of the route so far. Older ones no longer tell actions apart.
NEGLIGIBLE = 1e-4  # A probability that changes no answer.


class StateFilter:
    """Takes observations one by one.

    Beside the probabilities, it keeps the best path to each state, and drops a state when that path has a stretch that
    the model would reject. The path by which a whole take is judged is such a best path, so the filter never runs out
    of states on a take that is then accepted.
    """

    def __init__(self, model: Model, tolerance: float) -> None:
        self._model = model
        self._hmm = model.hmm
        self._limit = STRETCH * model.limit(tolerance) ** 2
        self.restart()

    def restart(self, anywhere: bool = False) -> None:
        """Forget the past. The next observation is at a legal start, or `anywhere`."""
        self._may_begin = (self._hmm.initial > 0) | anywhere
        self._routes: dict[int, Route] = {}
        self._steps = 0
        self._belief = self._best = np.zeros(len(self._hmm))
        self._recent = np.zeros((STRETCH, len(self._hmm)))

    def step(self, observation: Floats) -> bool:
        """Take in one observation, and say whether a legal path still explains them all."""
        from aptui.core.learning.hmm.kernels import extend_best_paths, sum_paths

        states = self._model.states
        distances = states.distances(observation[None])
        emitted = -0.5 * (distances + states.log_determinants)
        came_from = np.arange(len(states), dtype=np.int32)[None]
        if self._routes:
            offsets, sources, weights = self._hmm.incoming
            prior = sum_paths(self._belief, np.zeros((2, len(states))), offsets, sources, weights)[1]
            extend_best_paths(self._best, emitted, offsets, sources, np.zeros_like(weights), came_from)
        else:
            prior = np.log(np.maximum(self._hmm.initial, NEGLIGIBLE))
            self._best = np.where(self._may_begin, emitted[0], -np.inf)
        self._recent = np.concatenate([self._recent[1:, came_from[0]], distances])
        self._best[self._recent.sum(axis=0) > self._limit] = -np.inf

        alive = self._best > -np.inf
        self._belief = np.where(alive, prior + emitted[0], -np.inf)
        self._steps += 1
        if self._model.partial and self._steps <= STRETCH + 1:  # a fragment's first steps may only graze a primitive
            self._routes = {}
        moves = zip(came_from[0, alive].tolist(), alive.nonzero()[0].tolist(), strict=True)
        self._routes = {state: self._route_after(source, state) for source, state in moves}
        if self._routes:
            self._belief -= np.logaddexp.reduce(self._belief[alive])
        return bool(self._routes)

    def hypotheses(self) -> list[tuple[int, Route, float]]:
        """Each state that the object may be in, the route that led there, and its probability. Likeliest first."""
        chances = np.exp(self._belief[list(self._routes)]).tolist()
        found = [(*each, chance) for each, chance in zip(self._routes.items(), chances, strict=True)]
        return sorted((each for each in found if each[2] > NEGLIGIBLE), key=lambda each: -each[2])

    def _route_after(self, source: int, state: int) -> Route:
        route, membership = self._routes.get(source, ()), self._model.membership
        if route and (source == state or len(membership.entries(np.array([source, state]))) == 1):
            return route
        return (*route[1 - REMEMBERED :], self._model.grammar.primitives[membership.primitive[state]].id)
