import pytest

from aptui.core.errors import AptuiError
from aptui.core.formats.takes import read_takes
from tests.core.formats import samples
from tests.core.formats.samples import EXPORTS, saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_the_same_motion(tmp_path, name, encoding):
    text, point, unit = EXPORTS[name]
    [take] = read_takes(saved(tmp_path, text.replace("\n", "\r\n").encode(encoding), "any.name"), point=point, fps=10)
    assert take.times.tolist() == [0, 0.1, 0.2]
    assert take.positions.tolist() in ([[1, 2], [2, 4], [3, 6]], [[1, 2, 7], [2, 4, 7], [3, 6, 7]])
    assert take.unit == unit


@pytest.mark.parametrize("text", [samples.DEEPLABCUT, samples.ANIPOSE, samples.TRC, samples.MOTIVE])
@pytest.mark.parametrize("point", [None, "foot"])
def test_the_points_are_listed_until_one_is_chosen(tmp_path, text, point):
    with pytest.raises(AptuiError, match=r"--point.*(nose, hand|hand, nose)"):
        read_takes(saved(tmp_path, text), point=point, fps=10)


@pytest.mark.parametrize("point", ["all", "HAND", "m1/hand, m2/hand"])
def test_several_points_can_be_chosen(tmp_path, point):
    takes = read_takes(saved(tmp_path, samples.DEEPLABCUT_ANIMALS), point=point, fps=10)
    assert [(take.object, len(take)) for take in takes] == [("m1/hand", 3), ("m2/hand", 2)]


def test_low_confidence_is_kept_and_reported_unless_dropped(tmp_path, caplog):
    path = saved(tmp_path, samples.DEEPLABCUT)
    [take] = read_takes(path, point="hand", fps=10)
    assert take.extras["confidence"].tolist() == [0.99, 0.2, 0.98]
    assert "kept 1 of 3 samples" in caplog.text
    assert read_takes(path, point="hand", fps=10, min_confidence=0.5)[0].times.tolist() == [0, 0.2]


def test_a_point_brings_its_own_columns_only(tmp_path):
    [take] = read_takes(saved(tmp_path, samples.ANIPOSE), point="hand", fps=10)
    assert {name: column[0] for name, column in take.extras.items()} == {"error": 0.5, "confidence": 0.9}


def test_mot_gives_a_take_for_each_identity(tmp_path):
    takes = read_takes(saved(tmp_path, samples.MOT), fps=10)
    assert [(take.id, len(take)) for take in takes] == [("table:5", 3), ("table:8", 1)]
    assert not any(take.object for take in takes)  # or they could not be learned together
    with pytest.raises(AptuiError, match="no identities"):
        read_takes(saved(tmp_path, samples.MOT.replace(",5,", ",-1,").replace(",8,", ",-1,")), fps=10)


def test_a_robots_log_with_nanoseconds_and_a_named_frame(tmp_path):
    text = "%time,seq,frame_id,pose.x,pose.y\n1700000000000000000,1,map,1,2\n1700000000500000000,2,map,2,4\n"
    [take] = read_takes(saved(tmp_path, text))
    assert (take.duration, take.positions.tolist()) == (0.5, [[1, 2], [2, 4]])
