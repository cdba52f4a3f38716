"""Damage, newer formats, disks that refuse, kills and closed pipes, through the commands."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from aptui.core.formats.tracks import write_tracks
from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.sim.export import write_project
from aptui.sim.takes import simulate_takes
from benchmarks.kills import kill_often
from tests.core.live.scenes import small_simulation
from tests.core.recording.tracks import Script
from tests.disks import full_disk, read_only

READERS = {
    "models/model.json": ["evaluate . .", "graph .", "routes .", "generate . -o out.csv", "watch . --record"],
    "rig.toml": ["track .", "record .", "watch . --record"],
    "aptui.toml": ["track .", "record .", "learn .", "takes . --undo", "watch . --record"],
    "takes.sqlite": ["takes .", "record .", "learn .", "evaluate . .", "convert . -o out.csv", "watch . --record"],
}
WRITERS = [
    "takes . --undo", "learn .", "evaluate . . -o out.csv", "graph . -o out.dot", "routes . -o out.csv",
    "convert . -o out.csv", "track .", "record .", "record moves.csv -o out.csv", "watch . --record",
]  # fmt: skip


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder, takes = tmp_path_factory.mktemp("filmed") / "project", simulate_takes("chessboard", count=12)
    write_project(small_simulation(1), folder)
    write_tracks([Script().rest().move((1, 0, 0)).rest().track()], folder / "moves.csv")
    with Project.open(folder).writing() as project:
        project.takes.add(takes)
        learn(takes).save(project.model_path)
    return folder


@pytest.fixture
def project(filmed, monkeypatch):
    with TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        monkeypatch.chdir(shutil.copytree(filmed, folder, dirs_exist_ok=True))
        yield Path(folder)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def assert_refused(outcome, *words):
    assert (outcome.code, len(outcome.err.splitlines())) == (1, 1), outcome.err
    assert all(word in outcome.err for word in words), outcome.err


def make_newer(path):
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 7")
    else:
        path.write_text(path.read_text().replace("format = 1", "format = 7").replace('"format": 1', '"format": 7'))


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_named_by_each_command_that_needs_it(run, project, name):
    whole = (project / name).read_bytes()
    (project / name).write_bytes(whole[: len(whole) // 3] + b"[[")
    before = contents(project)
    for command in READERS[name]:
        assert_refused(run(*command.split()), Path(name).name)
    assert Path(name).name in run("inspect", ".").out
    assert contents(project) == before


@pytest.mark.parametrize("name", READERS)
def test_a_newer_format_is_refused_by_name_and_never_overwritten(run, project, name):
    make_newer(project / name)
    before = contents(project)
    for command in READERS[name] + ["learn ."] * name.endswith(".json"):
        assert_refused(run(*command.split()), Path(name).name, " 7")
    assert contents(project) == before


def test_a_full_disk_or_a_read_only_folder_gives_one_message_and_changes_nothing(run, project, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:  # they work on a sound disk, which also loads what they import
        elsewhere.chdir(shutil.copytree(project, tmp_path / "sound"))
        assert [run(*command.split()).code for command in reversed(WRITERS)] == [0] * len(WRITERS)
    before = contents(project)
    for command in WRITERS:
        with full_disk():
            assert_refused(run(*command.split()), "space")
        with read_only(project):
            assert_refused(run(*command.split()), "writable")
    with read_only(project):
        assert [run(*command.split()).code for command in ("takes .", "evaluate . .", "watch .")] == [0, 0, 0]
    assert contents(project) == before


def test_a_source_that_does_not_open_leaves_no_project_behind(run, tmp_path):
    assert_refused(run("watch", tmp_path / "missing.mp4", "--into", tmp_path / "new"), "missing.mp4")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("kind", "count"), [("video", 2), ("simulator", 1), ("streams", 1)])
def test_a_kill_loses_no_take(kind, count, tmp_path):
    counts = kill_often(kind, count, 0, tmp_path)
    assert counts["announced"] + counts["in progress"]
    assert (counts["lost"], counts["not recovered"], counts["twice"]) == (0, 0, 0)


@pytest.mark.parametrize("ending", ["Ctrl+C", "closed pipe"])
def test_a_recorder_that_is_stopped_keeps_its_take(tmp_path, ending):
    command = [sys.executable, "-m", "aptui", "watch", "--simulate", "intersection", "--into", tmp_path / "new"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        try:
            assert json.loads(recorder.stdout.readline())["event"] == "start"
            for _ in range(10):
                recorder.stdout.readline()
            recorder.send_signal(signal.SIGINT) if ending == "Ctrl+C" else recorder.stdout.close()
            recorder.wait(60)
        finally:
            recorder.kill()
        assert recorder.stderr.read().decode() in ("", f"The project {tmp_path / 'new'} now has 1 take.\n")
    assert len(Project.open(tmp_path / "new").takes.entries()) == 1


def test_results_sent_to_a_full_disk_or_a_closed_pipe_give_no_traceback(filmed, tmp_path):
    command, (unread, pipe) = [sys.executable, "-B", "-m", "aptui", "takes", filmed], os.pipe()
    os.close(unread)
    with os.fdopen(pipe, "wb") as closed:
        assert subprocess.run(command, stdout=closed, stderr=subprocess.PIPE).stderr == b""
    with (tmp_path / "list.txt").open("wb") as file, full_disk():
        outcome = subprocess.run(command, stdout=file, stderr=subprocess.PIPE)
    assert (outcome.returncode, outcome.stderr) == (1, b"Error: Cannot use the input or output: File too large.\n")
