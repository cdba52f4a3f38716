import numpy as np
import pytest

from aptui.core.recording.live import LiveRecorder
from aptui.core.recording.settings import RecorderSettings
from tests.core.recording.tracks import Script


@pytest.mark.parametrize("ending", [LiveRecorder.force, LiveRecorder.discard])
@pytest.mark.parametrize("noise", [0, 0.0005])
def test_a_take_ended_by_the_user_is_not_cut_again_when_its_move_is_noticed(ending, noise):
    script = Script(noise=noise).rest(2).move((0.3, 0, 0), 0.5).rest(2).move((0.3, 0.3, 0)).rest()
    track, (first, second) = script.track(), script.moves
    for ended_at in np.arange(first[0] + 0.15, first[1] + 1, 0.05):
        recorder, cuts = LiveRecorder(RecorderSettings(), smallest=0.01), []
        keys = {30: LiveRecorder.force, int(np.searchsorted(track.times, ended_at)): ending}
        for index, (time, position) in enumerate(zip(track.times, track.positions, strict=True)):
            cuts += recorder.add(time, position)
            if index in keys:
                keys[index](recorder)
        assert [cut.start for cut in cuts] == pytest.approx([second[0]], abs=0.3), ended_at
