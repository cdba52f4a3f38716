"""The thesis's three experiments (its sections 5.2 to 5.4) on simulated takes, by its method and by the default one."""

import time
from collections import Counter
from statistics import median

from aptui.cli.shared.output import show_table
from aptui.core.learning.learner import learn
from aptui.core.learning.thesis.learner import valid_as_published
from aptui.sim.scenarios import load_scenario
from aptui.sim.takes import simulate_takes

SEEDS = range(10)
EXPERIMENTS = (
    ("5.2 chessboard: legal accepted", "chessboard", "legal", "92/96"),
    ("    chessboard: illegal rejected", "chessboard", "illegal", "-"),
    ("5.3 intersection: legal accepted", "intersection", "legal", "72/72"),
    ("5.4 intersection: illegal rejected", "intersection", "illegal", "8/8"),
    ("5.4 intersection: unseen accepted", "intersection", "unseen", "8/8"),
)
REPORTED_STATES = {"chessboard": 15, "intersection": 28}
COLUMNS = ("thesis, its validation", "thesis", "default")


def main() -> None:
    right, totals, sizes = Counter(), Counter(), {}
    for name in REPORTED_STATES:
        scenario = load_scenario(name)
        for seed in SEEDS:
            train, models = simulate_takes(scenario, "train", seed=seed), {}
            for method in COLUMNS[1:]:
                start = time.process_time()
                model = models[method] = learn(train, space=scenario.space, method=method)
                measured = (len(model.states), len(model.grammar.primitives), 1000 * (time.process_time() - start))
                sizes.setdefault((name, method), []).append(measured)
            for part in (part for _, of, part, _ in EXPERIMENTS if of == name):
                for take in simulate_takes(scenario, part, seed=seed):
                    accepted = {method: model.evaluate(take).verdict != "invalid" for method, model in models.items()}
                    accepted[COLUMNS[0]] = valid_as_published(models["thesis"], take)
                    totals[name, part] += 1
                    right.update((name, part, column) for column in COLUMNS if accepted[column] != (part == "illegal"))

    rows = [
        (title, reported, *(f"{right[name, part, column]}/{totals[name, part]}" for column in COLUMNS))
        for title, name, part, reported in EXPERIMENTS
    ]
    for name, states in REPORTED_STATES.items():
        for index, quantity in enumerate(("states", "primitives", "ms to learn")):
            medians = [f"{median(row[index] for row in sizes[name, method]):.0f}" for method in COLUMNS[1:]]
            rows.append((f"{name}: median {quantity}", "-" if index else states, medians[0], *medians))
    show_table((f"{len(SEEDS)} seeds", "reported", *COLUMNS), rows)


if __name__ == "__main__":
    main()
