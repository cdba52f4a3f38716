"""How close a generated motion comes to takes that were held out, against a ProMP of movement_primitives.

    python -m benchmarks.reproduction [FOLDER ...]

Each FOLDER holds labelled takes as `train.csv` and `test.csv`, and is learned in world space.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim
from movement_primitives.promp import ProMP

from aptui.core.arrays import Floats
from aptui.core.formats.takes import read_takes
from aptui.core.learning.generation.motions import generate
from aptui.core.learning.learner import learn
from aptui.core.motion import Take
from aptui.sim.takes import simulate_takes

POINTS = 64
BASIS_FUNCTIONS = 20
ITERATIONS = 5  # Of the ProMP's EM. Its mean has settled by then.
PHASES = np.linspace(0, 1, POINTS)


def by_time(take: Take) -> Floats:
    return np.column_stack(
        [np.interp(PHASES, (take.times - take.times[0]) / take.duration, x) for x in take.positions.T]
    )


def promp_mean(takes: Sequence[Take]) -> Floats:
    promp = ProMP(takes[0].dimensions, BASIS_FUNCTIONS)
    promp.imitate(np.tile(PHASES, (len(takes), 1)), np.array([by_time(take) for take in takes]), n_iter=ITERATIONS)
    return np.ascontiguousarray(promp.mean_trajectory(PHASES))


def errors(motions: dict[str, Floats], test: Sequence[Take]) -> Floats:
    """The mean over takes of the RMS distance at equal shares of their durations, and after time warping."""
    pairs = [(motions[take.label], by_time(take)) for take in test]
    return np.mean([(np.linalg.norm(a - b), dtw_ndim.distance_fast(a, b)) for a, b in pairs], axis=0) / np.sqrt(POINTS)


def compare(name: str, train: Sequence[Take], test: Sequence[Take]) -> None:
    actions = sorted({take.label for take in train})
    start = time.process_time()
    model = learn(train)
    ours = {action: by_time(generate(model, action).take) for action in actions}
    middle = time.process_time()
    theirs = {action: promp_mean([take for take in train if take.label == action]) for action in actions}
    seconds = middle - start, time.process_time() - middle
    cells = np.column_stack([errors(ours, test), errors(theirs, test)]).ravel()
    print(f"{name:<16}" + "".join(f"{cell:>11.4g}" for cell in cells) + "".join(f"{each:>9.1f}" for each in seconds))


def main() -> None:
    print(f"{'':<16}{'RMS by time':>22}{'RMS after warping':>22}{'CPU s':>18}")
    print(f"{'':<16}{'      aptui      ProMP' * 2}{'aptui':>9}{'ProMP':>9}")
    for name in ("intersection", "roundabout", "pick-and-place"):
        compare(name, simulate_takes(name, "train"), simulate_takes(name, "legal"))
    for folder in map(Path, sys.argv[1:]):
        compare(folder.name, read_takes(folder / "train.csv"), read_takes(folder / "test.csv"))


if __name__ == "__main__":
    main()
