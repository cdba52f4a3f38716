"""An hour of simulated tracking through the live pipeline, recording and judging, with its memory sampled."""

import argparse
import math
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from aptui.core.capture.replay import Replay
from aptui.core.learning.learner import learn
from aptui.core.live.events import Event, Sampled, TakeFinished, Trouble
from aptui.core.live.keeper import Filing
from aptui.core.pipeline import Pipeline
from aptui.core.project.take_store import TakeStore
from aptui.sim.live import LiveSimulation
from aptui.sim.simulation import Simulation
from aptui.sim.takes import simulate_takes
from benchmarks.memory import peak_megabytes

SCENARIO = "intersection"
SHORTEST_TAKE = 3.0  # seconds, with its rests: enough takes are filmed to fill the time
REPORTS = 6


def endure(seconds: float, real_time: bool, store: TakeStore) -> None:
    counts, reached = Counter[str](), 0.0

    def hear(event: Event) -> None:
        nonlocal reached
        if isinstance(event, Sampled):
            reached = event.time
        elif isinstance(event, TakeFinished):
            counts[event.evaluation.verdict if event.evaluation else "aside"] += 1
            counts["replaced"] += len(event.replaces)
        elif isinstance(event, Trouble):
            counts["trouble"] += 1

    if real_time:
        simulation = LiveSimulation(SCENARIO, parts=("legal",))
        sources = simulation.sources
    else:
        simulation = Simulation(SCENARIO, 0, {"legal": math.ceil(seconds / SHORTEST_TAKE) + 1})
        sources = Replay(simulation.sources, speed=math.inf).sources
    pipeline = Pipeline(sources, simulation.rig, store, hear)
    pipeline.configure(simulation.objects)
    pipeline.use_model(learn(simulate_takes(SCENARIO)))
    pipeline.filing = Filing(armed=True)
    pipeline.start()
    print("minutes  takes  peak MB  CPU ms a frame  frames dropped")
    for report in range(1, REPORTS + 1):
        used, before = time.process_time(), reached
        while pipeline.running and reached < seconds * report / REPORTS:
            store.entries()  # as the app does
            time.sleep(0.1)
        cost = 1000 * (time.process_time() - used) / max((reached - before) * sources[0].rate, 1)
        dropped = sum(feed.dropped for feed in pipeline.feeds)
        row = f"{reached / 60:7.1f}  {len(store.takes()):5}  {peak_megabytes():7.0f}  {cost:14.2f}  {dropped:14}"
        print(row, flush=True)
    pipeline.stop()
    assert pipeline.failure is None, pipeline.failure
    print(", ".join(f"{name} {count}" for name, count in counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--real-time", action="store_true", help="Use live cameras at their own pace, not a race.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        endure(60 * options.minutes, options.real_time, TakeStore(Path(folder) / "takes.sqlite"))


if __name__ == "__main__":
    main()
