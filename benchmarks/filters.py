"""Where each motion filter wins: predicting the next position, and telling the object from look-alikes near it."""

import time
from collections.abc import Callable
from typing import get_args

import numpy as np

from aptui.core.tracking.causal.filters import start_filter
from aptui.core.vision.objects import MotionFilter

WIDTH, RATE, RUNS = 640, 30, 40
TIMES = np.arange(60) / RATE
RIVAL_DISTANCE = 12.0  # pixels, about one radius

Course = Callable[[np.random.Generator], np.ndarray]


def direction(random: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * random.random()))


def sliding(random: np.random.Generator) -> np.ndarray:
    return 200 * direction(random) * TIMES


def carried(random: np.random.Generator) -> np.ndarray:
    """Two minimum-jerk moves, with rests."""
    shares = [np.clip((TIMES - start) / 0.7, 0, 1) for start in (0.2, 1.1)]
    return sum(250 * direction(random) * share**3 * (10 - 15 * share + 6 * share**2) for share in shares)


def swung(random: np.random.Generator) -> np.ndarray:
    return 120 * direction(random) * np.exp(7j * TIMES)


def jostled(random: np.random.Generator) -> np.ndarray:
    """A new random push on every frame."""
    return np.cumsum(np.cumsum(random.normal(0, 3, 2 * len(TIMES)).view(complex)))


def bouncing(random: np.random.Generator) -> np.ndarray:
    phase = (TIMES / 0.7 + random.random()) % 1
    return 200 * TIMES - 800j * phase * (1 - phase)


def rebounding(random: np.random.Generator) -> np.ndarray:
    """Fast, between two walls."""
    return direction(random) * abs((900 * TIMES + random.uniform(0, 400)) % 400 - 200)


def trial(kind: MotionFilter, course: Course) -> tuple[float, float, float]:
    """The RMS prediction error in pixels, the share of wrong choices against a rival blob, and microseconds a frame."""
    random = np.random.default_rng(0)
    misses, wrong, spent = [], [], 0.0
    for _ in range(RUNS):
        points = (course(random) + random.normal(0, 0.3, 2 * len(TIMES)).view(complex)).tolist()
        motion = start_filter(kind, points[0], 0.3, WIDTH)
        for index, point in enumerate(points[1:]):
            rival = point + RIVAL_DISTANCE * direction(random)
            start = time.process_time()
            expected, _ = motion.predict(1 / RATE)
            mistaken = motion.surprise(rival, 0.3) < motion.surprise(point, 0.3)
            motion.correct(point, 0.3)
            spent += time.process_time() - start
            if index > 2:
                misses.append(abs(expected - point))
                wrong.append(mistaken)
    return float(np.sqrt(np.mean(np.square(misses)))), float(np.mean(wrong)), 1e6 * spent / RUNS / (len(TIMES) - 1)


def main() -> None:
    kinds = get_args(MotionFilter)
    print("RMS prediction error in pixels, and wrong choices against a blob one radius away")
    print(f"{'motion':<12}" + "".join(f"{kind:>16}" for kind in kinds))
    rows = []
    for course in (sliding, carried, swung, jostled, bouncing, rebounding):
        rows.append([trial(kind, course) for kind in kinds])
        print(f"{course.__name__:<12}" + "".join(f"{miss:>9.2f}{wrong:>7.1%}" for miss, wrong, _ in rows[-1]))
    means = np.mean(rows, axis=0)
    print(f"{'mean':<12}" + "".join(f"{miss:>9.2f}{wrong:>7.1%}" for miss, wrong, _ in means))
    print(f"{'us a frame':<12}" + "".join(f"{cost:>16.0f}" for _, _, cost in means))


if __name__ == "__main__":
    main()
