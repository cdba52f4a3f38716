"""Kill `aptui watch --record` at random moments, and check what the project holds afterwards.

Each recorder is forked from a process that has already imported aptui, so the moments fall in its real work.
"""

import argparse
import json
import logging
import math
import multiprocessing
import os
import shutil
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from aptui.cli.main import main as aptui
from aptui.core.arrays import Floats
from aptui.core.project.folder import Project, is_project
from aptui.sim.export import write_project
from tests.core.live.scenes import live_project, small_simulation, streamed

KINDS = ("video", "simulator", "streams")
FILMED_TAKES = 4
LIVE_SECONDS = 6.0  # after the first take has begun: long enough for the second
_AT_ONCE = 6  # live recorders, which mostly wait for their next frame


def _watch(arguments: list[str], output: Path) -> None:
    os.dup2(os.open(output, os.O_WRONLY), 1)
    aptui(["watch", *arguments])


def watch(runs: dict[Path, list[str]], delays: Sequence[float], from_first_event: bool = False) -> list[list[dict]]:
    """Run recorders side by side, and kill each after its delay. Returns the events that each had announced."""
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["benchmarks.kills_warm"])
    outputs, waiting = [folder.with_suffix(".jsonl") for folder in runs], {}
    for output, arguments, delay in zip(outputs, runs.values(), delays, strict=True):
        output.write_text("")
        recorder = forks.Process(target=_watch, args=(arguments, output), daemon=True)
        recorder.start()
        waiting[recorder] = output, delay, time.monotonic()
    while waiting:
        time.sleep(0.002)
        for recorder, (output, delay, since) in list(waiting.items()):
            if from_first_event and not output.stat().st_size and recorder.is_alive():
                waiting[recorder] = output, delay, time.monotonic()
            elif time.monotonic() >= since + delay or not recorder.is_alive():
                recorder.kill()
                recorder.join()
                assert recorder.exitcode in (0, -signal.SIGKILL)
                del waiting[recorder]
    return [[json.loads(line) for line in output.read_text().split("\n")[:-1]] for output in outputs]


def audit(folder: Path, events: list[dict]) -> Counter[str]:
    """Counts of the takes announced and begun, and of those lost, not recovered or stored twice."""
    entries = []
    if is_project(folder):
        with Project.open(folder).writing() as project:
            assert project.settings.objects
            entries = project.takes.entries()
    spans = sorted(tuple(entry.take.times[[0, -1]]) for entry in entries)
    marks = [event for event in events if event["event"] in ("start", "take", "dropped")]
    takes = [event for event in marks if event["event"] == "take"]
    begun = [event["t"] for event in marks[-1:] if event["event"] == "start"]
    return Counter(
        {
            "kills": 1,
            "announced": len(takes),
            "lost": sum(
                not any(a <= take["start"] + 1e-6 and take["t"] - 1e-6 <= b for a, b in spans) for take in takes
            ),
            "in progress": len(begun),
            "not recovered": sum(not any(a - 0.5 <= start <= b for a, b in spans) for start in begun),
            "twice": sum(after[0] < before[1] for before, after in pairwise(spans)),
        }
    )


def kill_on_video(shares: Floats, scratch: Path) -> Iterator[Counter[str]]:
    """Each video is then recorded again to its end, which must leave each of its takes whole, and there once."""
    write_project(small_simulation(FILMED_TAKES), scratch / "filmed")
    for _ in range(2):  # the first run also waits for the imports
        began = time.monotonic()
        watch({scratch / "filmed": [str(scratch / "filmed")]}, [math.inf])
    seconds = time.monotonic() - began
    for number, share in enumerate(shares):
        folder = shutil.copytree(scratch / "filmed", scratch / f"video-{number}")
        run = {folder: [str(folder), "--record"]}
        counts = audit(folder, *watch(run, [share * seconds]))
        again = audit(folder, *watch(run, [math.inf]))
        counts.update(twice=again["twice"], lost=FILMED_TAKES - len(Project.open(folder).takes.takes()))
        yield counts


def kill_live(kind: str, shares: Floats, scratch: Path) -> Iterator[Counter[str]]:
    """The streams' raw video is saved too."""
    simulation = small_simulation(FILMED_TAKES)
    with streamed(simulation) as cameras:
        for first in range(0, len(shares), _AT_ONCE):
            delays, runs = LIVE_SECONDS * shares[first : first + _AT_ONCE], {}
            for folder in (scratch / f"{kind}-{first + number}" for number in range(len(delays))):
                if kind == "simulator":
                    runs[folder] = ["--simulate", "intersection", "--into", str(folder)]
                else:
                    runs[folder] = [str(live_project(folder, simulation, cameras, keep_video=True).folder), "--record"]
            yield from map(audit, runs, watch(runs, delays, from_first_event=True))


def kill_often(kind: str, count: int, seed: int, scratch: Path) -> Counter[str]:
    shares, total = np.random.default_rng([seed, KINDS.index(kind)]).random(count), Counter[str]()
    for counts in kill_on_video(shares, scratch) if kind == "video" else kill_live(kind, shares, scratch):
        total.update(counts)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    live = options.kills * 3 // 10
    with TemporaryDirectory() as scratch:
        for kind, count in zip(KINDS, (options.kills - 2 * live, live, live), strict=True):
            counts = kill_often(kind, count, options.seed, Path(scratch))
            print(f"{kind:10}", "   ".join(f"{name} {number}" for name, number in counts.items()), flush=True)


if __name__ == "__main__":
    main()
