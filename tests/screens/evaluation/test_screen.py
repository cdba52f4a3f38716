import asyncio
import csv
import re
import time
from contextlib import ExitStack

import numpy as np
import pytest

from aptui.core.capture.frame import Frame
from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.settings import SourceSettings
from aptui.core.formats.tracks import write_tracks
from aptui.core.live.events import Sampled
from aptui.core.project.folder import Project
from aptui.sim import live
from aptui.sim.activity import simulate_activity
from aptui.sim.demo_session import SimulatedSession
from tests.screens.driving import answer, pick, shown, until
from tests.screens.model.projects import SIZES, learned, make_project, opened


@pytest.mark.parametrize("size", SIZES)
async def test_the_test_takes_are_judged_explained_and_exported(tmp_path, size):
    async with opened(make_project(tmp_path / "project"), "5", "No object of the model", size) as (app, pilot):
        await pilot.press("t")
        await until(app, "✓ 12 known  ◆ 2 new  ✗ 2 invalid")
        await pilot.press("slash", *"invalid", "enter")
        await until(app, "✗ invalid  It moves against the direction")
        assert "2 of 16" in shown(app)
        await pilot.press("t")
        await until(app, "12 of 12 named as labelled")
        assert "without 4 takes of other labels" in shown(app)

        await pilot.press("o")
        await pick(pilot, "The verdicts")
        await answer(pilot, str(tmp_path / "verdicts.csv"))
        await until(app, "Wrote")
        await pilot.press("T", *"SSSSS")
        await until(app, lambda: "stricter 0.25x" in shown(app) and "✗ 2 invalid" not in shown(app))
    with (tmp_path / "verdicts.csv").open() as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == ["known"] * 12 + ["new"] * 2 + ["invalid"] * 2


async def test_an_uncut_track_becomes_a_timeline_and_is_never_overwritten(tmp_path):
    activity, path = simulate_activity("intersection", 20, misfits=0), tmp_path / "tracks.csv"
    write_tracks(activity.tracks, path)
    written = path.read_bytes()
    async with opened(make_project(tmp_path / "project"), "5", "No object of the model") as (app, pilot):
        await pilot.press("e")
        await pick(pilot, "uncut tracks")
        await answer(pilot, str(path))
        await until(app, f"✓ {len(activity.truth.moves)} known")
        await until(app, f"┣{activity.truth.moves[1].label[:8]}")
        await pilot.press("o")
        await pick(pilot, "segments")
        await answer(pilot, str(path))
        await pick(pilot, "Replace")
        await until(app, "were read from")
    assert path.read_bytes() == written


async def test_without_a_model_it_says_what_to_do(tmp_path):
    Project.create(tmp_path)
    async with opened(tmp_path, "5", "then press L to learn", (80, 24)) as (app, pilot):
        await pilot.press("e")
        await until(app, "There is no model to judge with")
        await pilot.press("t")
        await until(app, "Nothing is judged yet")


async def test_a_recording_is_paused_and_sought_here_too(tmp_path):
    with VideoRecorder(tmp_path / "table.mp4", (64, 48), 30) as video:
        for index in range(60):
            video.write(Frame.from_bgr(np.full((48, 64, 3), 4 * index, np.uint8), index, index / 30))
    Project.create(tmp_path, sources=[SourceSettings(location=str(tmp_path / "table.mp4"))])
    async with opened(tmp_path, "5", "Space pause", (80, 24)) as (app, pilot):
        await pilot.press("F")
        await answer(pilot, "20")
        await until(app, "frame 20 of")
        await pilot.press("full_stop")
        await until(app, "frame 21 of")


class Film:
    """The simulator's clock, which moves only when told, so that a busy machine loses no frame and misses no sight."""

    def __init__(self, monkeypatch):
        self.frame, self.sampled = 0, 0.0
        monkeypatch.setattr(live, "monotonic", self.now)
        monkeypatch.setattr(live.LiveSource, "frames", lambda source: self._frames(source))

    def now(self):
        return self.frame / 30

    def hear(self, event):
        if isinstance(event, Sampled):
            self.sampled = event.time

    async def play_until(self, app, condition):
        holds = condition if callable(condition) else lambda: re.search(condition, shown(app))
        for _ in range(100):
            self.frame += 6
            await until(app, lambda: self.sampled > self.now() - 0.4)
            app.screen.poll()
            await asyncio.sleep(0.03)
            if holds():
                return
        pytest.fail(f"Never {condition!r}:\n{shown(app)}")

    def _frames(self, source):
        number = 0
        while source.connected:
            if number > self.frame:
                time.sleep(0.005)
            else:
                yield source._simulation.tick(source._camera, number)
                number += 1


async def test_a_steered_disk_lights_the_graph_and_sets_off_the_alarm(tmp_path, monkeypatch):
    Project.create(tmp_path / "other")
    film = Film(monkeypatch)
    async with opened(tmp_path / "other", "5", "to learn") as (app, pilot):
        exits = ExitStack()
        session = exits.enter_context(SimulatedSession(tmp_path / "demo", "intersection"))
        session.set_model(learned())
        session.listeners.append(film.hear)
        await app._show(session, exits)
        await pilot.press("5")
        await until(app, lambda: session.pipeline and "to drive the disk yourself" in shown(app))

        def put_down():
            place = session.simulation.steering.places(film.now()).get("disk")
            seen = session.pipeline.objects["disk"].position
            return place is not None and seen is not None and np.linalg.norm(seen - place) < 0.01

        async def drive(key, *ways):
            await pilot.press(key)
            await film.play_until(app, "Each arrow adds a stretch")
            await film.play_until(app, put_down)
            await pilot.press(*ways)

        await drive("up", "up", "right")
        for sight in ("┃● P", "likely south-to-", "✓ known +south-to-east"):
            await film.play_until(app, sight)
        await drive("n", "left", "down")
        for sight in ("It moves against the direction", "✗ invalid  wrong way"):
            await film.play_until(app, sight)

        await pilot.press("a")
        await until(app, "to drive the disk yourself")
        assert session.simulation.showing == "moves"
