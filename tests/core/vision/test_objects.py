import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.object_files import read_object, write_object
from aptui.core.vision.objects import Box, ColouredObject, Limit, add_sample, learn_object
from aptui.core.vision.palette import Palette
from tests.core.vision.pictures import GREEN, RED, SKIN, box_at, disk, follow, paint, sampled

AT = 100 + 80j
FRAME = paint([disk(AT)])


@pytest.mark.parametrize("half", [0, 3, 7, 12], ids=["one pixel", "small", "large", "round the object"])
def test_the_size_of_the_box_hardly_matters(half):
    colours = sampled(FRAME, AT, half=half).appearance(0).colours
    assert colours.area == pytest.approx(np.pi * 100, rel=0.15)
    assert Palette.parse(colours.inside).mean == pytest.approx(RED, abs=6)


@pytest.mark.parametrize("box", [Box(900, 10, 20, 20), Box(-1, 0, 5, 5), Box(310, 230, 11, 5), Box(0, 238, 3, 3)])
def test_a_box_outside_the_picture_is_refused(box):
    with pytest.raises(AptuiError, match="outside the 320x240"):
        learn_object("it", [(FRAME, box)])


def test_a_fingertip_in_the_box_does_not_teach_the_hand():
    frame = paint([disk(AT, GREEN, 20), disk(AT + 12, SKIN, 8), disk(AT + 45, SKIN, 30)])
    mask = CameraTracker([sampled(frame, AT, half=14)]).mask(frame, "it")
    assert mask[80, 90] and not mask[:, 122:].any()


def test_an_empty_box_is_refused():
    with pytest.raises(AptuiError, match="empty"):
        learn_object("it", [(FRAME, Box(5, 5, 0, 5))])


def test_a_second_sample_teaches_the_other_side():
    back = paint([disk(AT, GREEN)], 9)
    one = sampled(FRAME, AT, adapt=False)
    both = add_sample(one, 0, back, box_at(AT))
    assert np.isnan(follow([FRAME, back], [one])["it"][1])
    assert abs(follow([FRAME, back], [both])["it"] - AT).max() < 0.3
    assert [sample.frame for sample in both.appearance(0).samples] == [0, 9]
    assert not both.appearance(0).adapt


def test_a_sample_adds_the_next_camera_but_cannot_skip_one():
    assert len(add_sample(sampled(FRAME, AT), 1, FRAME, box_at(AT)).appearances) == 2
    with pytest.raises(AptuiError, match="camera 2"):
        add_sample(sampled(FRAME, AT), 2, FRAME, box_at(AT))


def test_an_object_survives_its_file(tmp_path):
    frame = paint([disk(AT), disk(AT + 60)])
    thing = sampled(frame, AT, 'prøve "[1]"', space="lab", motion="particles", limits=(Limit(feature="x", most=90),))
    write_object(thing, tmp_path / "it.toml")
    assert read_object(tmp_path / "it.toml") == thing
    assert (tmp_path / "it.toml").stat().st_size < 2000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format 2"),
        ("appearances", "cameras", "not an object file"),
        ("format = 1", "format = ", "not valid TOML"),
        ('inside = "', 'inside = "red ', "colours.inside"),
        ('name = "it"', 'name = "it"\nmotoin = "velocity"', "motoin"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, old, new, message):
    path = tmp_path / "it.toml"
    write_object(sampled(FRAME, AT), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(AptuiError, match=f"it.toml.*{message}"):
        read_object(path)


def test_an_object_with_no_colours_is_not_saved(tmp_path):
    with pytest.raises(AptuiError, match="not learned"):
        write_object(ColouredObject.from_boxes("it", [box_at(AT)]), tmp_path / "it.toml")
    assert not list(tmp_path.iterdir())
