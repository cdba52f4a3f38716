"""How well the default learner names, accepts, rejects and finds routes, on labelled data of your own.

    python -m benchmarks.accuracy FOLDER... [--space SPACE] [--few COUNT]

Each FOLDER holds train.csv and test.csv, and may hold anomalies.csv. "backwards" is the share of reversed test takes
that are rejected, which means little if the motions go both ways. "agreement" is the adjusted Rand index between the
training takes' routes and their labels, which play no part in finding them. "AUROC" ranks anomalies above test takes.
"""

import argparse
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from aptui.core.formats.takes import read_takes
from aptui.core.learning.grammar import route_text
from aptui.core.learning.learner import learn

COLUMNS = ("takes", "primitives", "routes", "named", "accepted", "backwards", "agreement", "AUROC")


def a_few_of_each(takes, count):
    by_label = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(takes)):
        by_label[takes[index].label].append(takes[index])
    return [take for each in by_label.values() for take in each[:count]]


def backwards(take):
    return replace(take, times=take.times[-1] - take.times[::-1], positions=take.positions[::-1], extras={})


def measure(folder, space, few):
    train, test = a_few_of_each(read_takes(folder / "train.csv"), few), read_takes(folder / "test.csv")
    model = learn(train, space=space)
    results = model.evaluate_all(test)
    routes = [route_text(result.route) for result in model.evaluate_all(train)]
    ranking = "-"
    if (path := folder / "anomalies.csv").exists():
        scores = [result.score for result in results + model.evaluate_all(read_takes(path))]
        ranking = f"{roc_auc_score(np.arange(len(scores)) >= len(results), scores):.3f}"
    return (
        len(train),
        len(model.grammar.primitives),
        len(model.routes),
        f"{np.mean([result.action == result.label for result in results]):.1%}",
        f"{np.mean([result.verdict != 'invalid' for result in results]):.1%}",
        f"{np.mean([result.verdict == 'invalid' for result in model.evaluate_all(map(backwards, test))]):.1%}",
        f"{adjusted_rand_score([take.label for take in train], routes):.3f}",
        ranking,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--space", choices=("world", "object", "shape"), default="world")
    parser.add_argument("--few", type=int, metavar="COUNT", help="learn from only this many takes of each label")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"{'':12}", *(f"{name:>10}" for name in COLUMNS))
    for folder in arguments.folders:
        print(f"{folder.name:12}", *(f"{value:>10}" for value in measure(folder, arguments.space, arguments.few)))


if __name__ == "__main__":
    main()
