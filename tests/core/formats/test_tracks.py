from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.formats.takes import read_takes
from aptui.core.formats.tracks import read_tracks, write_tracks
from aptui.core.motion import Track
from tests.core.formats.samples import contents, saved


def track(name, frames):
    frames = np.array(frames)
    positions = np.random.default_rng(0).normal(6e6, 1, (len(frames), 3))
    return Track(name, frames, frames / 30, positions, frames != 3, "left.mp4", "mm", {"speed": frames / 7})


TRACKS = [track("=ball", [2, 3, 4, 9]), track('"cup" ä', [4, 5])]


def test_tracks_survive_a_round_trip(tmp_path):
    write_tracks(TRACKS, tmp_path / "tracks.csv")
    assert (tmp_path / "tracks.csv").read_bytes().startswith(b"object,frame,t,x,y,z,status,speed,")
    assert list(map(contents, read_tracks(tmp_path / "tracks.csv"))) == list(map(contents, TRACKS))


def test_an_object_can_be_read_as_one_take(tmp_path):
    write_tracks(TRACKS, tmp_path / "tracks.csv")
    [take] = read_takes(tmp_path / "tracks.csv", point="=ball")
    assert (take.object, len(take), list(take.extras)) == ("=ball", 4, ["speed"])


def test_trc_has_a_row_for_every_frame_and_reads_back(tmp_path):
    write_tracks(TRACKS, tmp_path / "tracks.trc")
    rows = [line.split("\t") for line in (tmp_path / "tracks.trc").read_text(encoding="utf-8").splitlines()]
    assert rows[2][:5] == ["30", "30", "8", "2", "mm"]
    assert [row[0] for row in rows[6:]] == [str(frame) for frame in range(3, 11)]
    assert rows[-2][2:] == [""] * 6
    for read, written in zip(read_tracks(tmp_path / "tracks.trc", point="all"), TRACKS, strict=True):
        for name in ("object", "unit", "frames", "times", "positions"):
            assert contents(read)[name] == contents(written)[name]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TRACKS[0], "several tracks"),
        (replace(TRACKS[1], unit="m"), "different units"),
        (replace(TRACKS[1], times=TRACKS[1].times + 9), "do not share their frames"),
    ],
)
def test_tracks_that_do_not_fit_one_file_are_refused(tmp_path, other, message):
    with pytest.raises(AptuiError, match=message):
        write_tracks([TRACKS[0], other], tmp_path / "tracks.trc")


def test_a_table_with_no_frames_gets_them_from_its_times(tmp_path):
    text = "marker,t,x,y\na,5,0,0\na,5.1,0,0\na,5.2,0,0\na,5.6,0,0\nb,5.2,0,0\nb,5.3,0,0\n"
    assert [each.frames.tolist() for each in read_tracks(saved(tmp_path, text))] == [[0, 1, 2, 6], [2, 3]]
