from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from aptui.core.errors import AptuiError
from aptui.core.learning.hmm.algorithms import HMM, baum_welch


def random_hmm(rng, states):
    edges = np.argwhere(
        (rng.random((states, states)) < 0.4) | np.eye(states, k=1, dtype=bool) | np.eye(states, dtype=bool)
    )
    edges = rng.permutation(edges)
    weights = rng.uniform(0.1, 1, len(edges))
    factors = rng.normal(0, 0.5, (states, 2, 2))
    return HMM(
        rng.dirichlet(np.ones(states)),
        edges,
        weights / np.bincount(edges[:, 0], weights)[edges[:, 0]],
        rng.normal(0, 1.5, (states, 2)),
        factors @ factors.transpose(0, 2, 1) + 0.3 * np.eye(2),
    )


def chain(means, variance=0.01):
    states = len(means)
    edges = np.array([(s, t) for s in range(states) for t in (s, s + 1) if t < states])
    means = np.array(means, float).reshape(states, -1)
    covariances = np.tile(variance * np.eye(means.shape[1]), (states, 1, 1))
    return HMM(np.eye(states)[0], edges, 1 / np.bincount(edges[:, 0])[edges[:, 0]], means, covariances)


def as_hmmlearn(hmm, **options):
    peer = pytest.importorskip("hmmlearn.hmm").GaussianHMM(
        len(hmm), "full", init_params="", covars_prior=0, covars_weight=0, **options
    )
    peer.startprob_, peer.transmat_ = hmm.initial, hmm.transition_matrix()
    peer.means_, peer.covars_ = hmm.means, hmm.covariances
    return peer


@pytest.mark.parametrize("final", [None, np.array([False, True, False, True])])
@pytest.mark.parametrize(("seed", "length"), [(0, 1), (1, 2), (2, 5), (3, 5)])
def test_agrees_with_enumerating_every_path(seed, length, final):
    rng = np.random.default_rng(seed)
    hmm, samples = replace(random_hmm(rng, 4), final=final), rng.normal(0, 2, (length, 2))
    density = np.array(
        [multivariate_normal(m, c).pdf(samples) for m, c in zip(hmm.means, hmm.covariances, strict=True)]
    )
    paths = np.array(list(product(range(4), repeat=length)))
    chance = hmm.initial[paths[:, 0]] * hmm.transition_matrix()[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    chance *= density.reshape(4, length)[paths, np.arange(length)].prod(axis=1)
    if final is not None:
        chance *= final[paths[:, -1]]

    assert hmm.log_likelihood(samples) == pytest.approx(np.log(chance.sum()))
    assert logsumexp(hmm.forward(samples) + hmm.backward(samples), axis=1) == pytest.approx(np.log(chance.sum()))
    assert hmm.posteriors(samples) == pytest.approx(np.einsum("p,pts->ts", chance / chance.sum(), np.eye(4)[paths]))
    best, path = hmm.viterbi(samples)
    assert best == pytest.approx(np.log(chance.max()))
    assert path.tolist() == paths[chance.argmax()].tolist()


def test_agrees_with_hmmlearn():
    hmm = random_hmm(np.random.default_rng(0), 12)
    peer = as_hmmlearn(hmm)
    samples = peer.sample(300, random_state=0)[0]
    assert hmm.log_likelihood(samples) == pytest.approx(peer.score(samples))
    assert hmm.posteriors(samples) == pytest.approx(peer.predict_proba(samples), abs=1e-9)
    assert hmm.viterbi(samples)[1].tolist() == peer.decode(samples)[1].tolist()


def test_baum_welch_takes_the_same_steps_as_hmmlearn(caplog):
    rng = np.random.default_rng(1)
    guess = replace(chain([[0, 0], [2, 1], [4, 0]], variance=1), initial=np.array([0.6, 0.3, 0.1]))
    sequences = [np.repeat(guess.means, 20, axis=0) + rng.normal(0.3, 0.7, (60, 2)) for _ in range(4)]
    fitted, history = baum_welch(guess, sequences, iterations=5, tolerance=0, prior_samples=0)
    peer = as_hmmlearn(guess, n_iter=5, tol=0).fit(np.vstack(sequences), [60] * 4)

    assert history == pytest.approx(list(peer.monitor_.history))
    assert np.all(np.diff(history) > 0)
    assert fitted.transition_matrix() == pytest.approx(peer.transmat_)
    assert fitted.initial == pytest.approx(peer.startprob_)
    assert fitted.means == pytest.approx(peer.means_)
    assert fitted.covariances == pytest.approx(peer.covars_)
    assert "before it converged" in caplog.text


def test_a_constant_column_and_an_unvisited_state_leave_a_finite_model():
    samples = np.repeat([[0.0, 7.0], [1.0, 7.0]], 100, axis=0)
    fitted, history = baum_welch(chain([[0.1, 7], [0.9, 7], [500, 7]]), [samples])
    assert np.isfinite(history).all()
    assert fitted.means[:, 0] == pytest.approx([0, 1, 500], abs=1e-6)
    assert np.linalg.eigvalsh(fitted.covariances).min() > 1e-5
    assert fitted.transition_matrix().sum(axis=1) == pytest.approx(1)


def test_100_000_samples_at_map_coordinates_keep_the_right_states():
    states = np.repeat(np.arange(10), 10_000)
    hmm = chain(6e6 + np.arange(10))
    samples = hmm.means[states] + np.random.default_rng(0).normal(0, 0.1, (len(states), 1))
    best, path = hmm.viterbi(samples)
    posteriors = hmm.posteriors(samples)
    assert np.array_equal(path, states)
    assert np.array_equal(posteriors.argmax(axis=1), states)
    assert np.abs(posteriors.sum(axis=1) - 1).max() < 1e-9
    assert hmm.log_likelihood(samples) == pytest.approx(best)


def test_a_path_survives_being_astronomically_unlikely_for_a_while():
    samples = np.array([[0.0], [0.0], *[[200.0]] * 3])
    hmm = replace(chain([0, 100, -100, 200]), final=np.arange(4) == 3)
    assert hmm.posteriors(samples).argmax(axis=1).tolist() == hmm.viterbi(samples)[1].tolist() == [0, 1, 2, 3, 3]


def test_states_that_emit_alike_are_joined_only_by_real_edges():
    path = chain([0, 1, 0, 2]).viterbi(np.array([[0.0], [2.0], [2.0], [2.0], [2.0], [2.0]]))[1]
    assert path.tolist() == [0, 1, 2, 3, 3, 3]


def test_mistakes_are_named():
    hmm = replace(chain([0, 1, 2]), final=np.array([False, False, True]))
    assert hmm.log_likelihood(np.zeros((2, 1))) == -np.inf
    with pytest.raises(AptuiError, match="No path of 2 states"):
        hmm.viterbi(np.zeros((2, 1)))
    for samples in (np.zeros((0, 1)), np.zeros((5, 2)), np.full((5, 1), np.nan)):
        with pytest.raises(AptuiError, match="rows of 1 finite"):
            hmm.viterbi(samples)
    with pytest.raises(AptuiError, match="positive definite"):
        replace(hmm, covariances=0 * hmm.covariances)
    with pytest.raises(AptuiError, match="never left"):
        replace(hmm, edges=hmm.edges[:-1], probabilities=hmm.probabilities[:-1])
