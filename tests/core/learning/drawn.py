"""Takes drawn along given corners, as a slightly unsteady hand would."""

from dataclasses import replace

import numpy as np

from aptui.core.motion import Take

BEND = [(0, 0), (1, 0), (1, 1)]


def draw(corners, seed=0, *, name=None, samples=80, seconds=2.0, wobble=0.01, **fields):
    rng, corners = np.random.default_rng(seed), np.array(corners, float)
    along = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    shares = np.linspace(0, 1, samples)
    path = np.column_stack([np.interp(shares * along[-1], along, axis) for axis in corners.T])
    drift = rng.normal(0, wobble, (2, corners.shape[1]))
    path += drift[0] + np.sin(5 * shares + rng.uniform(0, 6))[:, None] * drift[1] / 2
    return Take(name or f"t{seed}", shares * seconds, path + rng.normal(0, wobble / 20, path.shape), **fields)


def drawn(corners, count=4, first=0, **options):
    return [draw(corners, seed, **options) for seed in range(first, first + count)]


def stirred(laps, seed=0, samples_a_lap=30):
    """In from the south, round and round, and out to the north."""
    angles = np.linspace(0, 2 * np.pi * laps, 24 * laps + 1)
    corners = [(1, -3), *zip(np.cos(angles), np.sin(angles), strict=True), (1, 3)]
    return draw(corners, seed, samples=samples_a_lap * (laps + 1), seconds=laps + 1.0, wobble=0.03)


def backwards(take):
    return replace(take, positions=take.positions[::-1])


def verdicts(model, takes, **options):
    return [result.verdict for result in model.evaluate_all(takes, **options)]
