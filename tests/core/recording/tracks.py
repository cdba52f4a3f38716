"""Tracks built from rests, moves and losses."""

import numpy as np

from aptui.core.motion import Track
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.settings import RecorderSettings

RATE = 30


class Script:
    def __init__(self, start=(0, 0, 0), noise=0.0005, seed=0):
        self.points, self.noise, self.seed = [np.array(start, float)], noise, seed
        self.here, self.moves = np.array(start, float), []

    @property
    def now(self):
        return len(self.points) / RATE

    def rest(self, seconds=1.5):
        self.points += [self.here] * round(seconds * RATE)
        return self

    def move(self, goal, seconds=1.0, easing=lambda u: u**3 * (10 - 15 * u + 6 * u * u)):
        goal, began = np.array(goal, float), self.now
        self.points += [self.here + easing(u) * (goal - self.here) for u in np.linspace(0, 1, round(seconds * RATE))]
        self.here = goal
        self.moves.append((began, self.now))
        return self

    def vanish(self, seconds=1.0, to=None):
        self.points += [np.full_like(self.here, np.nan)] * round(seconds * RATE)
        self.here = self.here if to is None else np.array(to, float)
        return self

    def hide(self, start, end):
        for index in range(round(start * RATE), round(end * RATE)):
            self.points[index] = np.full_like(self.here, np.nan)
        return self

    def track(self, name="disk", **more):
        points = np.array(self.points)
        points += np.random.default_rng(self.seed).normal(0, self.noise, points.shape)
        frames = np.flatnonzero(np.isfinite(points[:, 0]))
        return Track(name, frames, frames / RATE, points[frames], np.ones(len(frames), bool), **more)


def cut_live(track, settings=None):
    """The cuts that stand after the track has been fed sample by sample."""
    recorder, cuts = LiveRecorder(settings or RecorderSettings(), smallest=0.01), []
    positions = dict(zip(track.frames.tolist(), track.positions, strict=True))
    batches = [recorder.add(frame / RATE, positions.get(frame)) for frame in range(track.frames[-1] + 1)]
    for cut in (cut for batch in [*batches, recorder.finish()] for cut in batch):
        cuts = [*(old for old in cuts if not cut.start <= (old.start + old.end) / 2 <= cut.end), cut]
    return sorted(cuts)
