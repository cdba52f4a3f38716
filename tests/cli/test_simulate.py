import csv

import pytest

from aptui.core.errors import Cancelled
from aptui.core.formats.takes import read_takes
from aptui.core.formats.tracks import read_tracks
from aptui.core.project.folder import Project
from aptui.sim.export import write_project
from aptui.sim.scoring import score_track
from aptui.sim.simulation import Simulation
from aptui.sim.takes import simulate_takes


def test_a_simulated_project_can_be_moved_and_tracked(run, tmp_path):
    assert run("simulate", "cup", tmp_path / "made", "--seed", 3, "--count", 1).code == 0
    folder = (tmp_path / "made").rename(tmp_path / "moved")
    assert Project.open(folder).settings.learner.relative_to == "cup"
    assert run("track", folder, "-o", tmp_path / "tracks.csv").code == 0
    truth = Simulation("cup", 3, {"train": 1}).truth
    for path, most in ((folder / "truth.csv", 0.01), (tmp_path / "tracks.csv", 2)):
        scores = {track.object: score_track(track, truth, track.object) for track in read_tracks(path)}
        assert set(scores) == {"disk", "cup"}
        assert all(score.rms_mm < most and score.coverage > 0.95 for score in scores.values())


def test_takes_only_come_with_their_true_segments(run, tmp_path):
    assert (
        "Wrote 20 takes"
        in run("simulate", "pick-and-place", tmp_path, "--takes-only", "--count", 20, "--misfits", 0.1).out
    )
    expected = simulate_takes("pick-and-place", count=20, misfits=0.1)
    for take, true in zip(read_takes(tmp_path / "takes.csv"), expected, strict=True):
        assert (take.id, take.label) == (true.id, true.label)
        assert take.positions == pytest.approx(true.positions) and take.extras["tilt"] == pytest.approx(
            true.extras["tilt"]
        )
    rows = list(csv.DictReader((tmp_path / "segments.csv").read_text().splitlines()))
    assert [(row["id"], row["primitive"]) for row in rows] == [
        (take.id, step) for take in expected for step in take.route
    ]
    assert len({row["id"] for row in rows if row["illegal_from"]}) == 2


@pytest.mark.parametrize("options", [[], ["--takes-only"]])
def test_nothing_is_overwritten(run, tmp_path, options):
    (mine := tmp_path / "takes.csv").write_text("mine")
    for target in (tmp_path, mine):
        outcome = run("simulate", "cup", target, *options)
        assert outcome.code == 1 and "not an empty folder" in outcome.err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["crossing"], "no scenario"),
        (["cup", "--fault", "fog"], "hand, shadows"),
        (["cup", "--misfits", "0.1"], "Add --takes-only"),
        (["cup", "--takes-only", "--returns"], "change the videos"),
        (["cup", "--takes-only", "--part", "unseen"], "no unseen routes"),
        (["cup", "--count", "100000"], "10,000"),
    ],
)
def test_a_mistake_writes_nothing(run, tmp_path, arguments, words):
    outcome = run("simulate", arguments[0], tmp_path / "out", *arguments[1:])
    assert outcome.code == 1 and words in outcome.err and not list(tmp_path.iterdir())


def test_a_cancelled_project_leaves_the_folder_empty(tmp_path):
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        write_project(Simulation("cup", parts={"train": 1}), tmp_path, cancel)
    assert not list(tmp_path.iterdir())
