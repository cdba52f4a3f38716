"""Time and memory at the usual size of each job and at ten times that. Both should grow about tenfold, or less."""

import logging
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from aptui.core.formats.takes import read_takes, write_takes
from aptui.core.learning.learner import learn
from aptui.core.project.take_store import TakeStore
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.recorder import record
from aptui.core.recording.settings import RecorderSettings
from aptui.sim.takes import simulate_takes
from benchmarks.recorder import RATE, wandering

Work = Callable[[], object]


def takes(count: int) -> list:
    return simulate_takes("intersection", count=count)


def cutting(minutes: int, folder: Path) -> Work:
    return partial(record, [wandering(60 * minutes), wandering(60 * minutes, "cup", 1)])


def cutting_live(seconds: int, folder: Path) -> Work:
    def work() -> None:
        recorder = LiveRecorder(RecorderSettings())
        for moment in np.arange(0, seconds, 1 / RATE):
            recorder.add(moment, np.array([np.cos(moment), np.sin(moment), 0]))

    return work


def filled(count: int, folder: Path) -> TakeStore:
    store = TakeStore(folder / "takes.sqlite")
    store.add([replace(take, id=str(number)) for number, take in enumerate(takes(count))])
    return store


def opening(count: int, folder: Path) -> Work:
    path = filled(count, folder).path
    return lambda: TakeStore(path).entries()


def adding(count: int, folder: Path) -> Work:
    store, (take,) = filled(count, folder), takes(1)
    store.entries()

    def work() -> None:
        for _ in range(50):
            fresh = replace(take, times=take.times + 10 * (store.version + 1))
            store.keep_progress(fresh)
            store.add_recorded(fresh)
            store.entries()

    return work


def importing(count: int, folder: Path) -> Work:
    alike = [replace(take, id="take") for take in takes(count)]
    return lambda: TakeStore(Path(mkdtemp(dir=folder)) / "takes.sqlite").add(alike)


def writing(count: int, folder: Path) -> Work:
    return partial(write_takes, takes(count), folder / "takes.csv")


def reading(count: int, folder: Path) -> Work:
    writing(count, folder)()
    return partial(read_takes, folder / "takes.csv")


def learning(count: int, folder: Path) -> Work:
    return partial(learn, takes(count))


def judging(count: int, folder: Path) -> Work:
    return partial(learn(takes(36)).evaluate_all, takes(count))


JOBS = {
    "cut two tracks, minutes": (cutting, 30),
    "cut one unbroken move live, seconds": (cutting_live, 20),
    "open a project, takes": (opening, 1000),
    "record 50 more into a project, takes": (adding, 1000),
    "import, all with one id, takes": (importing, 1000),
    "write CSV, takes": (writing, 1000),
    "read CSV, takes": (reading, 1000),
    "learn, takes": (learning, 200),
    "evaluate, takes": (judging, 200),
}


def measured(work: Work) -> tuple[float, float]:
    """CPU seconds, and the peak of the megabytes that Python and NumPy allocate."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    began = time.process_time()
    work()
    return time.process_time() - began, peak


def main() -> None:
    logging.disable(logging.WARNING)
    print(f"{'job':38} {'size':>6} {'CPU s':>7} {'MB':>6} | {'size':>6} {'CPU s':>7} {'MB':>6}")
    with TemporaryDirectory() as scratch:
        for name, (prepare, usual) in JOBS.items():
            prepare(usual, Path(mkdtemp(dir=scratch)))()  # imports are not the job's memory
            results = [(size, *measured(prepare(size, Path(mkdtemp(dir=scratch))))) for size in (usual, 10 * usual)]
            print(f"{name:38}", " | ".join("{:6} {:7.3f} {:6.1f}".format(*result) for result in results), flush=True)


if __name__ == "__main__":
    main()
