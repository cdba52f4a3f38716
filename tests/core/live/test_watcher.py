import pytest

from aptui.core.live.watcher import Watcher
from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.settings import RecorderSettings
from aptui.sim.takes import simulate_takes
from tests.core.learning.simulated import model_of
from tests.core.recording.tracks import Script

POUR = next(take for take in simulate_takes("pick-and-place", "legal", count=3) if "pour" in take.label)


def cuts_of(positions, model):
    script, cuts = Script(start=positions[0], noise=1e-4).rest(), []
    script.points, script.here = [*script.points, *positions], positions[-1]
    track = script.rest(15).track()
    watcher = Watcher("disk", LiveRecorder(RecorderSettings(), 0.01), lambda _, cut: not cuts.append(cut), id)
    watcher.recognise_with(model, 1.0)
    for time, position in zip(track.times, track.positions, strict=True):
        watcher.add(time, position, {})
    return cuts


def test_a_stop_that_the_model_knows_does_not_end_the_first_take():
    assert len(cuts_of(POUR.positions, None)) == 2
    (cut,) = cuts_of(POUR.positions, model_of("pick-and-place"))
    assert cut.end - cut.start == pytest.approx(POUR.duration, abs=1)


def test_a_take_that_never_goes_on_from_such_a_stop_still_ends():
    (cut,) = cuts_of(POUR.positions[: POUR.extras["tilt"].argmax()], model_of("pick-and-place"))
    assert cut.end - cut.start < POUR.duration / 2
