"""Timelines of uncut activity: simulated, and real against a sliding-window 1-NN DTW.

    python -m benchmarks.timeline [FOLDER]

FOLDER holds `train.csv` and `scenes.csv`, whose takes are the labelled stretches of long recordings, with ids such as
`Scene1_07` and the label `pause` at rests. The Cooking Actions data of Malafronte et al. has this form.
"""

import sys
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim

from aptui.core.arrays import Floats
from aptui.core.formats.takes import read_takes
from aptui.core.learning.learner import learn
from aptui.core.learning.timeline.episodes import Episode, timeline
from aptui.core.motion import Take
from aptui.sim.activity import simulate_activity
from aptui.sim.scenarios import load_scenario
from aptui.sim.takes import simulate_takes

SIMULATED = (
    ("intersection", {}),
    ("intersection", {"stops": 0.3, "returns": True}),
    ("chessboard", {}),
    ("roundabout", {}),
    ("pick-and-place", {"returns": True}),
)
MOVING = 0.03  # metres a second
PAUSE = "pause"
WINDOWS = (0.5, 1.0, 2.0)  # seconds
STRIDE = 0.2
POINTS = 32


def labels_at(times: Floats, episodes: Sequence[Episode], nearest: bool = False) -> np.ndarray:
    labels = np.full(len(times), PAUSE, object)
    for episode in episodes:
        during = (episode.start <= times) & (times <= episode.end)
        labels[during] = episode.evaluation.action if nearest else episode.action
    return labels


def simulated(name: str, options: dict, seed: int = 0) -> str:
    scenario = load_scenario(name)
    model = learn(simulate_takes(scenario, "train", seed=seed), space=scenario.space)
    activity = simulate_activity(scenario, 600, seed, **options)
    track = activity.tracks[0].as_take(name)
    start = time.process_time()
    episodes = timeline(model, track)
    seconds = time.process_time() - start

    found, right, flagged = labels_at(track.times, episodes), [], []
    for move in activity.truth.moves:
        if move.part == "legal":
            speeds = np.linalg.norm(np.gradient(move.positions, move.times, axis=0), axis=1)
            right += list(found[np.interp(track.times, move.times, speeds, 0, 0) > MOVING] == move.label)
        elif move.part == "illegal":
            flagged.append(any(e.unknown and e.start < move.end and e.end > move.start for e in episodes))
    return (
        f"{' '.join([name, *options]):<28}{np.mean(right):>13.1%}{f'{sum(flagged)}/{len(flagged)}':>17}{seconds:>8.1f}"
    )


def resampled(take: Take, start: float, end: float) -> Floats:
    return np.column_stack([np.interp(np.linspace(start, end, POINTS), take.times, x) for x in take.positions.T])


def sliding_dtw(train: Sequence[Take], scene: Take, window: float, space: str) -> np.ndarray:
    """Each sample gets the label of the take nearest to the window around it. In object space both are centred."""
    centres = np.arange(scene.times[0], scene.times[-1] + STRIDE, STRIDE)
    series = [resampled(scene, centre - window / 2, centre + window / 2) for centre in centres]
    series += [resampled(take, take.times[0], take.times[-1]) for take in train]
    series = [each - (space == "object") * each.mean(axis=0) for each in series]
    block = ((0, len(centres)), (len(centres), len(series)))
    distances = dtw_ndim.distance_matrix_fast(np.array(series), block=block, compact=True, parallel=False)
    labels = np.array([take.label for take in train], object)[np.reshape(distances, (len(centres), -1)).argmin(axis=1)]
    return labels[np.rint((scene.times - centres[0]) / STRIDE).astype(int)]


def real(train: Sequence[Take], stretches: Sequence[Take]) -> None:
    scenes, labels = [], []
    for name, group in groupby(stretches, key=lambda take: take.id.rpartition("_")[0]):
        parts = list(group)
        scenes.append(Take(name, np.hstack([p.times for p in parts]), np.vstack([p.positions for p in parts])))
        labels += [part.label for part in parts for _ in part.times]
    truth = np.array(labels, object)

    def report(method: str, found: np.ndarray, seconds: float) -> None:
        wrong = found != truth
        print(f"{method:<42}{wrong[truth != PAUSE].mean():>14.1%}{wrong.mean():>12.1%}{seconds:>8.1f}")

    for space in ("world", "object"):
        print(f"\n{f'frame error in {space} space':<42}{'action frames':>14}{'all frames':>12}{'CPU s':>8}")
        model, start = learn(train, space=space), time.process_time()
        timelines = [(scene.times, timeline(model, scene)) for scene in scenes]
        seconds = time.process_time() - start
        ours = np.hstack([labels_at(*each, nearest=True) for each in timelines])
        report("aptui, nearest action", ours, seconds)
        report("aptui, unknown stretches counted as wrong", np.hstack([labels_at(*t) for t in timelines]), seconds)
        for window in WINDOWS:
            start = time.process_time()
            theirs = np.hstack([sliding_dtw(train, scene, window, space) for scene in scenes])
            seconds = time.process_time() - start
            report(f"1-NN DTW, {window} s window", theirs, seconds)
            report("  given aptui's rests", np.where(ours == PAUSE, PAUSE, theirs), seconds)


def main() -> None:
    print(f"{'ten simulated minutes':<28}{'right action':>13}{'illegal flagged':>17}{'CPU s':>8}")
    for name, options in SIMULATED:
        print(simulated(name, options))
    for folder in map(Path, sys.argv[1:]):
        real(read_takes(folder / "train.csv"), read_takes(folder / "scenes.csv"))


if __name__ == "__main__":
    main()
