from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from aptui.core.errors import AptuiError
from aptui.core.learning.alignment import NOVEL, align, align_freely, best_path
from aptui.core.learning.encoding import Encoding, ObservationStream
from aptui.core.learning.states import StateGraph
from aptui.core.motion import Take
from tests.core.learning.drawn import BEND, draw


@given(st.integers(0, 999), st.sampled_from([np.inf, 0.4]))
def test_the_best_path_is_the_cheapest_of_all(seed, jump):
    rng = np.random.default_rng(seed)
    costs, edges = rng.random((5, 4)), np.argwhere(rng.random((4, 4)) < 0.3)
    free = {(a, b) for a, b in edges.tolist()} | {(state, state) for state in range(4)}

    def cost(path):
        return costs[range(5), path].sum() + sum(jump for move in pairwise(path) if move not in free)

    found = best_path(costs.copy(), np.ascontiguousarray(edges), jump).tolist()
    assert cost(found) == pytest.approx(min(map(cost, product(range(4), repeat=5))))


def test_densities_are_those_of_the_gaussians():
    rng = np.random.default_rng(0)
    roots, means, values = rng.normal(size=(3, 4, 4)), rng.normal(size=(3, 4)), rng.normal(size=(6, 4))
    states = StateGraph.of(means, roots @ roots.transpose(0, 2, 1) + np.eye(4), [], [0], [0])
    wanted = [multivariate_normal(*each).logpdf(values) for each in zip(means, states.covariances, strict=True)]
    np.testing.assert_allclose(states.log_densities(values), np.transpose(wanted))


def test_two_states_that_emit_alike_give_a_path_along_real_edges():
    states = StateGraph.of([[0.0], [5], [5], [10], [-10]], np.eye(1), [(0, 1), (1, 4), (0, 2), (2, 3)], [0], [3, 4])
    assert align(states, np.array([[0.0], [5], [5], [10]])).path.tolist() == [0, 2, 2, 3]
    assert align(states, np.array([[0.0], [5], [5], [-10]])).path.tolist() == [0, 1, 1, 4]


def test_a_state_that_is_never_left_has_a_row_that_sums_to_one():
    states = StateGraph.of([[0.0], [1], [2]], np.eye(1), [(0, 1)], [0], [1]).counted([np.array([0, 0, 0, 1])])
    np.testing.assert_allclose(states.transition_matrix(), [[2 / 3, 1 / 3, 0], [0, 1, 0], [0, 0, 1]])


def test_what_no_state_explains_is_left_novel():
    distances = np.array([[0.0, 50], [50, 50], [50, 0]])
    assert align_freely(distances, np.array([[0, 1]]), novel=9, jump=1).tolist() == [0, NOVEL, 1]


@pytest.mark.parametrize(
    ("covariance", "edges", "words"),
    [(np.zeros((1, 1)), [], "positive definite"), (np.eye(1), [(0, 2)], "edge"), (np.eye(2), [], "covariance")],
)
def test_faulty_states_are_named(covariance, edges, words):
    with pytest.raises(AptuiError, match=words):
        StateGraph.of([[0.0], [1]], covariance, edges, [0], [1]).distances(np.zeros((1, 1)))


def test_observations_are_half_a_scale_apart_and_point_the_way():
    seen = Encoding(2, 0.2).observe(Take("", np.array([0.0, 1.05]), np.array([[0, 0], [1.05, 0]])))
    np.testing.assert_allclose(seen.values[:, 0], [*np.arange(0, 5.1, 0.5), 5.25])
    np.testing.assert_allclose(seen.values[:, 2:], [[1.5, 0]] * 12)
    np.testing.assert_allclose(seen.times, 0.2 * seen.values[:, 0])


@given(st.integers(0, 99), st.integers(3, 200), st.sampled_from(["world", "object"]))
def test_streamed_observations_equal_those_of_the_whole_take(seed, samples, space):
    take = draw(BEND, seed, samples=samples, extras={"grip": np.linspace(0, 1, samples) ** 2})
    encoding = Encoding(2, 0.1, space, features={"velocity": 0.5, "grip": 0.3, "acceleration": 2.0})
    stream = ObservationStream(encoding)
    rows = zip(take.times, take.positions, take.extras["grip"], strict=True)
    streamed = np.concatenate([stream.add(time, position, {"grip": grip}).values for time, position, grip in rows])
    np.testing.assert_allclose(streamed, encoding.observe(take).values[:-2], atol=1e-7)
