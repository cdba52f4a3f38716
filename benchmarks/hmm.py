"""The sparse HMM against hmmlearn's dense one, on the same states and samples."""

from functools import partial

import numpy as np
from hmmlearn.hmm import GaussianHMM

from aptui.core.learning.hmm.algorithms import HMM
from benchmarks.timing import cpu_seconds

FEATURES = 4


def ring(states: int, rng: np.random.Generator) -> HMM:
    """Each state leads to itself and the next, and one in ten also forks, as in a learned model."""
    edges = {(state, (state + step) % states) for state in range(states) for step in (0, 1)}
    edges |= {(state, int(rng.integers(states))) for state in range(0, states, 10)}
    pairs = np.array(sorted(edges))
    covariances = np.tile(np.eye(FEATURES), (states, 1, 1))
    means = rng.normal(0, 2, (states, FEATURES))
    return HMM(np.full(states, 1 / states), pairs, 1 / np.bincount(pairs[:, 0])[pairs[:, 0]], means, covariances)


def as_hmmlearn(hmm: HMM) -> GaussianHMM:
    # Diagonal covariances are hmmlearn's quicker case. Ours are always full.
    peer = GaussianHMM(len(hmm), "diag")
    peer.startprob_, peer.transmat_, peer.means_ = hmm.initial, hmm.transition_matrix(), hmm.means
    peer.covars_ = np.diagonal(hmm.covariances, axis1=1, axis2=2)
    return peer


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"{'algorithm':<11}{'states':>7}{'samples':>9}{'aptui ms':>10}{'hmmlearn ms':>13}{'ratio':>7}")
    for states, count in ((20, 100), (200, 100), (200, 20_000), (1000, 200)):
        hmm = ring(states, rng)
        peer = as_hmmlearn(hmm)
        samples = hmm.means[np.arange(count) // 2 % states] + rng.normal(size=(count, FEATURES))
        assert np.array_equal(hmm.viterbi(samples)[1], peer.decode(samples)[1])
        for name, ours, theirs, rows in (
            ("Viterbi", hmm.viterbi, peer.decode, samples),
            ("forward", hmm.log_likelihood, peer.score, samples[:2000]),
            ("posteriors", hmm.posteriors, peer.predict_proba, samples[:2000]),
        ):
            own, other = cpu_seconds(partial(ours, rows), 5), cpu_seconds(partial(theirs, rows), 2)
            print(f"{name:<11}{states:>7}{len(rows):>9}{1e3 * own:>10.2f}{1e3 * other:>13.2f}{other / own:>7.1f}")


if __name__ == "__main__":
    main()
