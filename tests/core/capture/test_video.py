import struct

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.capture.sources import SourceSettings, frame_at, open_source
from aptui.core.errors import AptuiError
from tests.core.capture.clips import SIZE, number_of, numbered_image, write_clip

STEADY = np.arange(60) / 30
UNEVEN = np.cumsum([0] + [1 / 30] * 29 + [1 / 10] * 30)


def red_patch(frame):
    return frame.to_bgr()[-8, 8].astype(int)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mov"])
def test_uneven_times_from_a_late_start_are_true_and_seeking_is_exact(tmp_path, caplog, suffix):
    source = open_source(write_clip(tmp_path / f"clip.{suffix}", 7 + UNEVEN))
    frames = list(source.frames())
    assert [(f.index, number_of(f)) for f in frames] == [(n, n) for n in range(60)]
    assert [f.time for f in frames] == pytest.approx(UNEVEN, abs=1e-3)
    for index in (59, 0, 11, 12, 13, 37):
        frame = frame_at(source, index)
        assert (frame.index, number_of(frame), frame.time) == (index, index, frames[index].time)
    assert not caplog.records


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "libx264"), ("b.avi", "mpeg4"), ("c.h264", "libx264")])
def test_files_without_usable_stamps_get_even_times(tmp_path, caplog, name, codec):
    source = open_source(write_clip(tmp_path / name, STEADY, codec, tick=30))
    assert [frame.time for frame in source.frames()] == pytest.approx(STEADY, abs=1e-3)
    assert number_of(frame_at(source, 41)) == 41
    assert not caplog.records


def test_joined_recordings_keep_time_going_forwards(tmp_path):
    (tmp_path / "both.ts").write_bytes(2 * write_clip(tmp_path / "one.ts", STEADY).read_bytes())
    source = open_source(tmp_path / "both.ts")
    assert [frame.time for frame in source.frames()] == pytest.approx(np.arange(120) / 30, abs=1e-3)
    assert number_of(frame_at(source, 75)) == 15


@pytest.mark.parametrize("stated", [0, 20, 500])
def test_a_wrong_frame_count_in_the_header_changes_nothing(tmp_path, stated):
    path = write_clip(tmp_path / "clip.avi", STEADY, "mpeg4", tick=30)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"strh") + 40, stated)
    path.write_bytes(content)
    source = open_source(path)
    assert len(list(source.frames())) == source.frame_count == 60


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (-90, False), (180, False), (0, True)])
def test_a_phone_video_is_upright(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "phone.mp4",
        STEADY[:8],
        change=lambda image: image[:, ::-1] if mirrored else np.rot90(image, -degrees // 90),
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    source = open_source(path)
    frame = frame_at(source, 5)
    assert source.size == frame.size == SIZE
    assert number_of(frame) == 5
    assert red_patch(frame) == pytest.approx([30, 40, 200], abs=8)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mkv", "libx264", None), ("a.mp4", "libx264", {"movflags": "faststart"}), ("a.avi", "mpeg4", None)],
)
def test_a_recording_cut_short_is_read_with_one_warning(tmp_path, caplog, name, codec, options):
    path = write_clip(tmp_path / name, np.arange(240) / 30, codec, options=options, tick=30)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    source = open_source(path)
    numbers = [number_of(frame) for frame in source.frames()]
    assert 60 < len(numbers) < 240 and numbers[:60] == list(range(60))
    list(source.frames())
    assert len(caplog.messages) == 1 and "ends early" in caplog.text


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, caplog):
    def add_sound(stream):
        sound = stream.container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40_000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        stream.container.mux(sound.encode(silence))

    assert len(list(open_source(write_clip(tmp_path / "a.mkv", STEADY, prepare=add_sound)).frames())) == 60
    assert not caplog.records


@pytest.mark.parametrize("name", ["prøve 12:30 50%d.mkv", "take:1.mp4", "2"])
def test_odd_names_open(tmp_path, monkeypatch, name):
    write_clip(tmp_path / "plain.mkv", STEADY[:3]).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(list(open_source(name).frames())) == 3


@pytest.mark.parametrize(
    ("codec", "layout"),
    [("mjpeg", "yuvj422p"), ("ffv1", "yuv444p"), ("ffv1", "yuv420p10le"), ("png", "rgb24"), ("rawvideo", "yuyv422")],
)
def test_colours_are_the_same_in_every_pixel_format(tmp_path, codec, layout):
    frame = frame_at(open_source(write_clip(tmp_path / "a.nut", STEADY[:2], codec, layout)), 1)
    assert frame.u.shape == (24, 32)
    assert red_patch(frame) == pytest.approx([30, 40, 200], abs=5)


def test_planes_are_not_copied_and_outlive_the_decoder(tmp_path):
    frames = list(open_source(write_clip(tmp_path / "a.mp4", STEADY)).frames())
    assert not frames[3].y.flags.owndata and number_of(frames[3]) == 3


def test_a_given_rate_replaces_the_times(tmp_path):
    source = open_source(SourceSettings(location=str(write_clip(tmp_path / "slow.mp4", STEADY)), rate=240))
    assert frame_at(source, 48).time == pytest.approx(0.2)


def test_bad_files_are_named_with_the_cause(tmp_path, capfd):
    whole = write_clip(tmp_path / "whole.mp4", STEADY)
    contents = {"empty.mp4": b"", "notes.txt": b"some words\n" * 99, "cut.mp4": whole.read_bytes()[:1500]}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name, cause in {
        "empty.mp4": "empty",
        "notes.txt": "video",
        "cut.mp4": "ends early",
        "no.mp4": "No such",
    }.items():
        with pytest.raises(AptuiError, match=f"{name}.*{cause}"):
            open_source(tmp_path / name)
    with pytest.raises(AptuiError, match=r"no frame 60\. Choose one from 0 to 59"):
        frame_at(open_source(whole), 60)
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    return [write_clip(folder / f"a.{suffix}", STEADY[:30]) for suffix in ("mp4", "mkv", "ts")]


@given(st.integers(0, 2), st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=30))
def test_damage_gives_increasing_times_or_a_clear_error(sound_files, which, changes):
    content = bytearray(sound_files[which].read_bytes())
    for place, value in changes:
        content[int(place * len(content))] = value
    path = sound_files[which].with_stem("damaged")
    path.write_bytes(content)
    try:
        source = open_source(path)
        for start in (0, 15):
            assert (np.diff([frame.time for frame in source.frames(start)]) > 0).all()
    except AptuiError as error:
        assert "damaged" in str(error)


def test_an_image_folder_is_read_in_natural_order(tmp_path, caplog, capfd):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"50%d {number}.{'JPG' if number % 2 else 'png'}"), numbered_image(number))
    (tmp_path / "50%d 4.png").write_bytes(b"broken")
    (tmp_path / "._hidden.jpg").write_bytes(b"")
    source = open_source(tmp_path)
    assert [(f.index, number_of(f), f.time) for f in source.frames()] == [(n, n, n / 30) for n in range(12) if n != 4]
    assert [number_of(frame) for frame in open_source(tmp_path / "* 1*.JPG").frames()] == [1, 11]
    for index in (2, 3):
        assert red_patch(frame_at(source, index)) == pytest.approx([30, 40, 200], abs=5)
    assert len(caplog.messages) == 1 and "4.png" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_pictures_named_by_the_clock_have_those_times(tmp_path):
    for number, name in enumerate(["1403636579.95", "1403636580.0", "1403636580.125"]):
        cv2.imwrite(str(tmp_path / f"{name}.png"), numbered_image(number))
    assert [frame.time for frame in open_source(tmp_path).frames()] == pytest.approx([0, 0.05, 0.175], abs=1e-5)


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    jpeg = cv2.imencode(".jpg", np.ascontiguousarray(np.rot90(numbered_image(9))))[1].tobytes()
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    assert number_of(frame_at(open_source(tmp_path / "a.jpg"), 0)) == 9


def test_pictures_of_mixed_or_huge_sizes_are_refused(tmp_path):
    with pytest.raises(AptuiError, match="no pictures"):
        open_source(tmp_path)
    cv2.imwrite(str(tmp_path / "1.png"), numbered_image(1))
    cv2.imwrite(str(tmp_path / "2.png"), numbered_image(2, (80, 48)))
    with pytest.raises(AptuiError, match=r"2\.png is 80x48"):
        list(open_source(tmp_path).frames())
    cv2.imwrite(str(tmp_path / "0.png"), np.zeros((2, 17_000), np.uint8))
    with pytest.raises(AptuiError, match="limit of 16,384"):
        open_source(tmp_path)
