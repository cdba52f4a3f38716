import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.sim.cameras import PLACEMENTS, simulated_rig
from aptui.sim.scenarios import PARTS, load_scenario, scenario_names
from aptui.sim.takes import simulate_takes

FORK = """
[pieces]
stem = [[0, -0.2], [0, 0]]
left = [[0, 0], [-0.2, 0]]
right = [[0, 0], [0.2, 0]]
[legal]
left = "stem left"
"""


def test_the_experiments_have_the_sizes_of_the_thesis():
    streets, chess = load_scenario("intersection"), load_scenario("chessboard")
    assert [streets.count(part) for part in PARTS] == [36, 72, 8, 10]
    assert (len(streets.legal), len(streets.primitives), streets.space) == (12, 12, "world")
    assert (chess.count("train"), chess.count("legal"), len(chess.legal), chess.space) == (48, 96, 12, "object")


def test_more_laps_of_the_roundabout_are_legal():
    scenario = load_scenario("roundabout")
    entry, *ring, last, way_out = scenario.routes("legal")["south-lap"]
    assert scenario.first_illegal((entry, *ring * 7, last, way_out)) is None
    assert scenario.first_illegal((entry, *ring)) == 1 + len(ring)


@pytest.mark.parametrize("name", scenario_names())
def test_every_camera_sees_every_move(name):
    points = np.concatenate([take.positions for part in PARTS for take in simulate_takes(name, part)])[::5]
    for placement in PLACEMENTS:
        for camera in simulated_rig(3, placement=placement).cameras:
            pixels = camera.project(points)
            assert (pixels > 15).all() and (pixels < (625, 465)).all(), (placement, camera.name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_describes_a_scenario(tmp_path, encoding):
    (path := tmp_path / "fork.toml").write_text(FORK + '[illegal]\n"højre" = "stem right"', encoding, newline="\r\n")
    [take] = simulate_takes(path, "illegal")
    assert (take.label, take.origin, take.route) == ("højre", "fork", ("stem", "right"))
    assert take.positions[-1] == pytest.approx([0.2, 0, 0], abs=0.02)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FORK + 'lost = "stem ahead"', "'ahead', which is not among the pieces"),
        (FORK + 'jump = "left right"', "'right' does not start where 'left' ends"),
        (FORK + 'none = ""', "has no pieces"),
        (FORK + '[illegal]\nfine = "stem left"', "allow the illegal route 'fine'"),
        (FORK + '[unseen]\nother = "stem right"', "do not allow the unseen route 'other'"),
        (FORK.replace("-0.2, 0]", "-200, 0]"), "pieces.left.points.1.0"),
        (FORK.replace("-0.2, 0]", "0, 0]"), "two different points"),
        ('colour = "red"' + FORK, "colour"),
        ('relative_to = "cup"' + FORK, "not among the props"),
        ("props = { disk = [0, 0] }" + FORK, "other than 'disk'"),
        ("format = 2" + FORK, "format 2"),
        ('format = "1"' + FORK, "Write: format = 1"),
        ("[pieces", "not valid TOML"),
        pytest.param("square = " + "[" * 2000, "not valid TOML", id="nested too deeply"),
        ("", "empty"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, text, words):
    (path := tmp_path / "wrong.toml").write_text(text)
    with pytest.raises(AptuiError, match=words) as error:
        load_scenario(path)
    assert "wrong.toml" in str(error.value)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(AptuiError, match="chessboard, cup, intersection"):
        load_scenario("crossing")
    with pytest.raises(AptuiError, match="train, legal"):
        simulate_takes("cup", "test", 3)
