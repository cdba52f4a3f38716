"""Tracks as hands and cheap trackers really make them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from aptui.core.motion import Track
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.recorder import find_cuts
from aptui.core.recording.settings import RecorderSettings
from tests.core.recording.tracks import RATE, Script, cut_live


def performed(seed, rate=30, seconds=(0.7, 2), rest=1.5, noise=0.0005, sway=0.0, tremor=0.0, spikes=0.0, pixels=0):
    """Six moves of 0.2 m in random directions, alternately of the two durations, and the span of each."""
    rng, durations = np.random.default_rng(seed), np.tile(seconds, 3)
    ends = np.cumsum(durations + rest)
    times = np.arange(0, ends[-1] + rest, 1 / rate)
    positions = rng.normal(0, noise, (len(times), 2))
    for end, duration, angle in zip(ends, durations, rng.uniform(0, 2 * np.pi, 6), strict=True):
        done = np.clip((times - end) / duration + 1, 0, 1)[:, None]
        positions += 0.2 * done**3 * (10 - 15 * done + 6 * done**2) * [np.cos(angle), np.sin(angle)]
    wander = gaussian_filter1d(rng.normal(size=positions.shape), 0.3 * rate, axis=0)
    positions += sway * wander / wander.std() + tremor * np.sin(2 * np.pi * times[:, None] * [6, 9])
    if spikes:
        wrong = positions[:: round(1 / spikes)][1:]
        wrong += rng.normal(0, 0.1, wrong.shape)
    positions = np.round(pixels * positions) if pixels else positions
    track = Track("cap", np.arange(len(times)), times, positions, np.ones(len(times), bool))
    return track, np.column_stack([ends - durations, ends])


CASES = {
    "held in a hand": {"sway": 0.002, "tremor": 0.002},
    "held for long": {"sway": 0.001, "rest": 20},
    "noisy pixels": {"pixels": 800, "noise": 0.003},
    "whole pixels": {"pixels": 300, "noise": 0.0008},
    "slow and fast": {"seconds": (0.4, 8)},
    "all slow": {"seconds": (10, 14), "rest": 3},
    "lone wrong samples": {"spikes": 0.02},
    "5 Hz": {"rate": 5},
    "240 Hz": {"rate": 240, "tremor": 0.002},
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(3))
def test_each_move_is_one_take_with_nearly_all_of_its_path(case, seed):
    track, spans = performed(seed, **CASES[case])
    cuts = np.array([cut[:2] for cut in find_cuts(track.as_take(""), RecorderSettings(cut_at="rests"))])
    assert cuts.shape == spans.shape
    inwards = (cuts - spans) * [1, -1]
    assert (inwards < 0.15 * np.diff(spans)).all()  # 15% of the time is 3% of the way
    assert (inwards > -1).all()


@pytest.mark.parametrize("case", ["held in a hand", "all slow", "lone wrong samples"])
def test_they_are_cut_live_too(case):
    track, spans = performed(0, **CASES[case])
    assert len(cut_live(track, RecorderSettings(cut_at="rests"))) == len(spans)


def test_a_flickering_pixel_is_no_move():
    track = Script(noise=0.3).rest(60).track()
    still = Track("cap", track.frames, track.times, np.round(track.positions[:, :2]), track.seen)
    assert find_cuts(still.as_take(""), RecorderSettings()) == []


def test_a_long_take_from_the_first_frame_keeps_its_start():
    recorder = LiveRecorder(RecorderSettings(), smallest=0.01)
    for time in np.arange(0, 70, 0.1):
        recorder.add(time, np.array([np.cos(time), np.sin(time)]))
        if not time:
            recorder.force()
    assert recorder.recent(recorder.recording_since).times[0] == 0


def test_a_take_with_no_end_is_cut_at_the_limit(monkeypatch):
    monkeypatch.setattr("aptui.core.recording.live.LONGEST_LIVE_TAKE", 10)
    script = Script().rest()
    script.points += [np.array([0.01 * step, 0, 0]) for step in range(25 * RATE)]
    assert [round(cut.end - cut.start) for cut in cut_live(script.track())] == [10, 10, 5]


@pytest.mark.parametrize("frames", range(19, 24))
def test_a_visit_is_closed_before_the_next_move_even_after_the_briefest_loss(frames):
    script = Script()
    for _ in range(5):
        script.rest(0.4).move((0.3, 0, 0)).rest(0.5).vanish(frames / RATE, to=(0, 0, 0))
    track, recorder = script.track(), LiveRecorder(RecorderSettings(cut_at="appearances"), smallest=0.01)
    positions = dict(zip(track.frames.tolist(), track.positions, strict=True))
    frames = range(len(script.points))
    closed = [frame / RATE for frame in frames for _ in recorder.add(frame / RATE, positions.get(frame))]
    assert all(moment < start for moment, (start, _) in zip(closed[:4], script.moves[1:], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_an_object_that_only_sways_gives_no_take_but_small_moves_of_a_large_one_do(seed):
    def cuts(track, width):
        extras = {"size": np.full(len(track), width), "sigma": np.full(len(track), 1e-4)}
        return find_cuts(replace(track, extras=extras).as_take(""), RecorderSettings(cut_at="rests"))

    track = Script(noise=1e-4, seed=seed).rest(60).track()
    wander = gaussian_filter1d(np.random.default_rng(seed).normal(size=track.positions.shape), 0.3 * RATE, axis=0)
    assert cuts(replace(track, positions=track.positions + 0.003 * wander / wander.std()), 0.04) == []
    held = performed(seed, sway=0.002)[0]
    assert cuts(held, width=0.5) == cuts(held, width=0.01) != []
