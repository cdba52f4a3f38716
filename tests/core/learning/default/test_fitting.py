from itertools import pairwise

import numpy as np
import pytest

from aptui.core.learning.default.fitting import cut_cleanly
from aptui.core.learning.states import StateGraph


@pytest.mark.parametrize(("spacing", "primitives"), [(1.0, 4), (1.6, 5)])
def test_two_states_between_a_join_and_a_fork_are_a_lane_if_they_cover_enough(spacing, primitives):
    arms = [[(x * step + (x > 0) * spacing, y * step) for step in (1, 2, 3)] for x in (-1, 1) for y in (-1, 1)]
    places = np.array([(0, 0), (spacing, 0), *np.concatenate(arms)])
    walks = [(4, 3, 2, 0, 1, 8, 9, 10), (7, 6, 5, 0, 1, 11, 12, 13)]
    edges = {edge for walk in walks for edge in pairwise(walk)}
    states = StateGraph.of(places, np.tile(np.eye(2), (len(places), 1, 1)), edges, (4, 7), (10, 13))
    assert len(cut_cleanly(states, 2)[1]) == primitives
