"""How soon the recogniser raises its alarm and knows the action, on simulated takes by people it has not seen."""

import time
from dataclasses import dataclass

import numpy as np

from aptui.core.learning.learner import learn
from aptui.core.learning.recognition.recogniser import Recogniser
from aptui.sim.scenarios import load_scenario
from aptui.sim.takes import TrueTake, simulate_takes

SCENARIOS = ("intersection", "chessboard", "roundabout", "pick-and-place")
SEEDS = range(10)


@dataclass(frozen=True)
class Outcome:
    alarm: float | None
    invalid: bool
    named_from: float
    """The share of the take after which the likeliest action is the true one, and stays so."""
    samples: int
    seconds: float


def follow(recogniser: Recogniser, take: TrueTake) -> Outcome:
    start = time.process_time()
    beliefs = [recogniser.update(*sample) for sample in zip(take.times, take.positions, strict=True)]
    seconds = time.process_time() - start
    alarm = next((float(t) for t, belief in zip(take.times, beliefs, strict=True) if belief.alarm), None)
    wrong = max(index for index, belief in enumerate(beliefs) if belief.action != take.label)
    return Outcome(alarm, recogniser.finish().verdict == "invalid", (wrong + 1) / len(take), len(take), seconds)


def main() -> None:
    print("Delays are from the first illegal sample. A take with no alarm counts as caught when it ends, if invalid.")
    print("scenario           caught  median s  90% s  false alarms  named after  us a sample")
    for name in SCENARIOS:
        delays, legal, unseen = [], [], []
        for seed in SEEDS:
            scenario = load_scenario(name)
            recogniser = Recogniser(learn(simulate_takes(scenario, "train", seed=seed), space=scenario.space))
            legal += [follow(recogniser, take) for take in simulate_takes(scenario, "legal", 50, seed)]
            unseen += [follow(recogniser, take) for take in simulate_takes(scenario, "unseen", seed=seed)]
            for take in simulate_takes(scenario, "illegal", seed=seed):
                outcome = follow(recogniser, take)
                at_end = take.times[-1] if outcome.invalid else np.inf
                delays.append((at_end if outcome.alarm is None else outcome.alarm) - take.illegal_from)
        median, late = np.quantile(delays, [0.5, 0.9], method="higher")
        caught = f"{np.isfinite(delays).sum()}/{len(delays)}"
        false = f"{sum(each.alarm is not None for each in legal + unseen)}/{len(legal + unseen)}"
        named = np.median([each.named_from for each in legal])
        cost = 1e6 * np.median([each.seconds / each.samples for each in legal])
        print(f"{name:<16}{caught:>9}{median:>10.2f}{late:>7.2f}{false:>14}{named:>13.0%}{cost:>13.0f}")


if __name__ == "__main__":
    main()
