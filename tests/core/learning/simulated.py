"""Models of the simulator's scenarios, learned once for all tests."""

from dataclasses import replace
from functools import cache

from aptui.core.learning.learner import learn
from aptui.sim.scenarios import load_scenario
from aptui.sim.takes import simulate_takes


@cache
def model_of(name, labelled=True, **settings):
    scenario = load_scenario(name)
    takes = [take if labelled else replace(take, label="") for take in simulate_takes(scenario, "train")]
    return learn(takes, **{"space": scenario.space, "relative_to": scenario.relative_to or "", **settings})


def one_take(name, part, label, **options):
    return next(take for take in simulate_takes(name, part, **options) if take.label == label)


def samples_of(take):
    for index, (time, position) in enumerate(zip(take.times, take.positions, strict=True)):
        yield time, position, {name: column[index] for name, column in take.extras.items()}
