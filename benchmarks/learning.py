"""Learning and evaluating, beside nearest-neighbour DTW and one hmmlearn model a class.

    python -m benchmarks.learning [FOLDER] [--many COUNT]

FOLDER holds labelled train.csv and test.csv. Without it the takes are simulated. Everything runs on one thread.
"""

import argparse
import logging
import resource
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim
from hmmlearn.hmm import GaussianHMM
from threadpoolctl import threadpool_limits

from aptui.core.formats.takes import read_takes
from aptui.core.learning.learner import learn
from aptui.sim.takes import simulate_takes
from benchmarks.timing import cpu_seconds

DTW_POINTS = 32
HMM_STATES = 8


def resampled(take):
    samples = np.linspace(0, len(take) - 1, DTW_POINTS)
    return np.column_stack([np.interp(samples, np.arange(len(take)), axis) for axis in take.positions.T])


def nearest_neighbour(train):
    known = [resampled(take) for take in train]

    def name_all(takes):
        series = np.array([resampled(take) for take in takes] + known)
        block = ((0, len(takes)), (len(takes), len(series)))
        distances = dtw_ndim.distance_matrix_fast(series, block=block, compact=True, parallel=False)
        return [train[best].label for best in np.reshape(distances, (len(takes), -1)).argmin(axis=1)]

    return name_all


def model_for_each_class(train):
    models = {}
    for label in sorted({take.label for take in train}):
        paths = [take.positions for take in train if take.label == label]
        model = GaussianHMM(HMM_STATES, min_covar=1e-6, covars_prior=1e-6, random_state=0)
        models[label] = model.fit(np.concatenate(paths), [len(path) for path in paths])
    return lambda takes: [max(models, key=lambda label: models[label].score(take.positions)) for take in takes]


def aptui_model(train):
    model = learn(train)
    return lambda takes: [result.action for result in model.evaluate_all(takes)]


def compare(title, train, test):
    print(f"\n{title}: {len(train):,} takes to learn, {len(test):,} to evaluate")
    print(f"{'':22}{'learn s':>9}{'evaluate ms':>13}{'ratio':>8}{'named':>8}")
    methods = {"aptui": aptui_model, "1-NN DTW": nearest_neighbour, "hmmlearn, per class": model_for_each_class}
    own = None
    for name, method in methods.items():
        learning, evaluating, right = measure(method, train, test)
        own = own or evaluating
        print(f"{name:22}{learning:9.2f}{1000 * evaluating:13.1f}{evaluating / own:8.1f}{right:8.1%}")


def measure(method, train, test):
    namers, names = [], []
    learning = cpu_seconds(lambda: namers.append(method(train)), repeats=1)
    evaluating = cpu_seconds(lambda: names.append(namers[0](test)), repeats=2)
    return learning, evaluating, np.mean([name == take.label for name, take in zip(names[0], test, strict=True)])


def learn_many(count):
    takes, models = simulate_takes("intersection", count=count), []
    seconds = cpu_seconds(lambda: models.append(learn(takes)), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found = len(models[0].grammar.primitives)
    print(f"{count:9,} takes: {seconds:6.1f} s, {found} primitives, {peak:.2f} GB at most in this process")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--many", type=int, default=100_000, help="takes in the largest set that is learned")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    small = simulate_takes("intersection"), simulate_takes("intersection", "legal")
    learn(small[0])  # compiles the kernels
    with threadpool_limits(1):
        compare("Simulated intersection", *small)
        if folder := arguments.folder:
            compare(folder.name, read_takes(folder / "train.csv"), read_takes(folder / "test.csv"))
        else:
            compare(
                "Simulated intersection", *(simulate_takes("intersection", part, 720) for part in ("train", "legal"))
            )
        print()
        for count in (arguments.many // 100, arguments.many // 10, arguments.many):
            learn_many(count)


if __name__ == "__main__":
    main()
