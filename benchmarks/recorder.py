"""What it costs to cut tracks into takes, whole and live, beside the usual recipe of a threshold on the speed."""

import time
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import savgol_filter

from aptui.core.learning.learner import learn
from aptui.core.live.feed import Feed
from aptui.core.live.keeper import Filing
from aptui.core.motion import Track
from aptui.core.pipeline import Pipeline
from aptui.core.project.take_store import TakeStore
from aptui.core.recording.recorder import record
from aptui.sim.simulation import Simulation
from aptui.sim.takes import simulate_takes
from benchmarks.timing import cpu_seconds

RATE = 30
CYCLE = 4.0  # seconds: a rest, then a move that takes half of it


def wandering(seconds: float, name: str = "disk", seed: int = 0) -> Track:
    """A move of 0.2 m in a random direction in each cycle, with half a millimetre of noise."""
    rng, frames = np.random.default_rng(seed), np.arange(round(seconds * RATE))
    cycles, phase = np.divmod(frames / RATE, CYCLE)
    directions = rng.normal(size=(int(cycles[-1]) + 1, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    pace = np.sin(np.pi * np.clip(2 * phase / CYCLE - 1, 0, 1)) ** 2 * 0.8 / CYCLE
    positions = np.cumsum(pace[:, None] * directions[cycles.astype(int)], axis=0) / RATE
    return Track(name, frames, frames / RATE, positions + rng.normal(0, 0.0005, positions.shape), frames >= 0)


def recipe(track: Track) -> list[np.ndarray]:
    """Smoothed speed against a threshold that was tuned to this track."""
    speed = np.linalg.norm(savgol_filter(track.positions, 11, 2, deriv=1, delta=1 / RATE, axis=0), axis=1)
    runs = (list(run) for moving, run in groupby(range(len(speed)), lambda index: speed[index] > 0.015) if moving)
    return [track.positions[run] for run in runs if len(run) > 10]


def whole_tracks() -> None:
    print("track       moves  takes  record ms  tuned recipe ms")
    for name, seconds in (("1 minute", 60), ("10 hours", 36_000)):
        track = wandering(seconds)
        ours, theirs = (1000 * cpu_seconds(work) for work in (lambda t=track: record([t]), lambda t=track: recipe(t)))
        print(f"{name:10}  {seconds / CYCLE:5.0f}  {len(record([track]).takes):5}  {ours:9.1f}  {theirs:15.1f}")


def pipeline_seconds(takes: int, stages: str, folder: Path) -> float:
    """CPU seconds for each pair of frames."""
    simulation = Simulation("intersection", 0, {"train": takes})
    pipeline = Pipeline(simulation.sources, simulation.rig, TakeStore(folder / f"{takes} {stages}.sqlite"))
    pipeline.configure(simulation.objects if stages != "rendering" else [])
    pipeline.filing = Filing(armed=True)
    pipeline.use_model(learn(simulate_takes("intersection")) if stages == "recognising" else None)
    began = time.process_time()
    if stages in ("rendering", "tracking"):
        for _ in zip(*map(Feed.looks, pipeline.feeds), strict=True):
            pass
    else:
        pipeline.run()
    return (time.process_time() - began) / simulation.sources[0].frame_count


def main() -> None:
    whole_tracks()
    print("\nlive pipeline, 640x480 stereo  CPU ms a frame")
    with TemporaryDirectory() as folder:
        pipeline_seconds(1, "recognising", Path(folder))  # loads the compiled parts
        for stages in ("rendering", "tracking", "recording", "recognising"):
            print(f"up to {stages:23}  {1000 * pipeline_seconds(12, stages, Path(folder)):14.2f}")


if __name__ == "__main__":
    main()
