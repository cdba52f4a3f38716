from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from aptui.core.errors import AptuiError
from aptui.core.learning.learner import learn
from aptui.core.learning.thesis.gaussians import Gaussian, JoinedGaussians, cover, divergences, join
from aptui.core.learning.thesis.learner import valid_as_published
from aptui.core.learning.thesis.primitives import common_substrings
from aptui.core.motion import Take
from aptui.sim.takes import simulate_takes


def line(length):
    return np.column_stack([np.arange(0, length, 0.01), np.zeros(round(100 * length))])


def round_gaussian(x, variance=1.0, samples=1):
    return Gaussian(np.array([x, 0.0]), variance * np.eye(2), samples)


@pytest.mark.parametrize(("length", "count"), [(0.2, 1), (3.5, 3), (3.8, 4)])
def test_a_short_tail_joins_the_stretch_before(length, count):
    gaussians = cover(line(length), 1.0, 2 / 3, 0.1)
    assert len(gaussians) == count and sum(each.samples for each in gaussians) == len(line(length))


def test_a_stretch_has_its_sample_covariance_over_a_floor():
    [gaussian] = cover(line(0.9), 1.0, 2 / 3, 0.1)
    assert gaussian.covariance == pytest.approx(np.cov(line(0.9).T) + 0.01 * np.eye(2))


def test_the_divergence_agrees_with_sampling():
    one, other = multivariate_normal([0, 0], [[2, 0.5], [0.5, 1]]), multivariate_normal([1, -1], [[1, -0.3], [-0.3, 3]])
    sampled = [(p.logpdf(x := p.rvs(50_000, 0)) - q.logpdf(x)).mean() for p, q in ((one, other), (other, one))]
    [exact] = divergences(Gaussian(one.mean, one.cov, 1), other.mean[None], other.cov[None])
    assert exact == pytest.approx(np.mean(sampled), rel=0.03)


def test_joining_weighs_by_precision_and_by_samples():
    assert join(round_gaussian(0, 1), round_gaussian(4, 3)).mean == pytest.approx([1, 0])
    both = join(round_gaussian(0, samples=9), round_gaussian(10))
    assert (both.mean[0], both.covariance[0, 0], both.samples) == pytest.approx((1, 1, 10))


@pytest.mark.parametrize(("separate", "states"), [(False, (1, 0)), (True, (2, 3))])
def test_starting_gaussians_may_be_kept_apart(separate, states):
    joined = JoinedGaussians(2, 4.0, separate)
    assert joined.add([round_gaussian(0), round_gaussian(10), round_gaussian(11)]) == (0, 1, 1)
    assert joined.add([round_gaussian(10), round_gaussian(0)]) == states


def test_substrings_are_not_subsequences():
    assert common_substrings([(1, 2, 3, 4, 5), (1, 2, 9, 4, 5)]) == [(1, 2), (3,), (4, 5), (9,)]


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=8).map(tuple), min_size=1, max_size=4))
def test_states_share_a_run_exactly_when_they_always_follow_each_other(strings):
    runs = common_substrings(strings)
    assert sorted(state for run in runs for state in run) == sorted({state for string in strings for state in string})
    steps = {step for string in strings for step in pairwise((None, *string, None))}
    inseparable = {
        step for step in steps if None not in step and sum(a == step[0] or b == step[1] for a, b in steps) == 1
    }
    assert {step for run in runs for step in pairwise(run)} == inseparable


@pytest.mark.parametrize(("name", "space", "reported"), [("chessboard", "object", 15), ("intersection", "world", 28)])
def test_the_experiments_come_out_as_reported(name, space, reported):
    model = learn(simulate_takes(name), method="thesis", space=space)
    assert len(model.states) == pytest.approx(reported, abs=3) and model.method == "thesis"
    tests = simulate_takes(name, "legal") + simulate_takes(name, "unseen")
    assert np.mean([valid_as_published(model, take) for take in tests]) > 0.95
    assert np.mean([result.verdict != "invalid" for result in model.evaluate_all(tests)]) > 0.95


def test_the_published_validation_refuses_half_a_primitive_but_not_a_distant_take():
    takes = [Take(str(n), np.arange(500.0), line(5) + np.array([0, 0.01 * n])) for n in range(3)]
    model = learn(takes, method="thesis")
    distant = Take("far", takes[0].times, line(5) + np.array([0, 9]))
    assert not valid_as_published(model, takes[0].select(slice(250)))
    assert valid_as_published(model, distant) and model.evaluate(distant).verdict == "invalid"


def test_parameters_take_effect_and_wrong_ones_are_named():
    takes = simulate_takes("intersection", count=12)
    coarse, fine = (learn(takes, method="thesis", parameters={"length": length}) for length in (0.1, 0.03))
    assert len(fine.states) > 2 * len(coarse.states)
    for choice, words in (({"parameters": {"lenght": 1}}, "length, tail"), ({"partial": True}, "whole takes")):
        with pytest.raises(AptuiError, match=words):
            learn(takes, method="thesis", **choice)
