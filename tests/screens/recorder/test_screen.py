from dataclasses import replace

import numpy as np
import pytest

from aptui.core.formats.takes import read_takes
from aptui.core.motion import Take
from aptui.core.project.folder import Project
from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import RED, project_of, red_object, table, type_in
from tests.screens.driving import answer, pick, shown, until
from tests.screens.model.projects import opened


def stroke(number, label=""):
    """Two seconds along a line, starting at ten times its number."""
    along = np.linspace(0, 1, 61)
    return Take(str(number), 10 * number + 2 * along, np.column_stack([along, 0 * along + number, 0 * along]), label)


def project_with(folder, takes):
    project = Project.create(folder)
    project.takes.add(takes)
    project.takes.close()
    return folder


def stored(app):
    return [entry.take for entry in app.session.project.takes.entries()]


async def test_takes_are_armed_forced_discarded_and_labelled_live(tmp_path):
    place = [40]
    with network_camera(lambda number: table((place[0] + number % 2, 60, RED)), rate=15) as camera:
        project_of(tmp_path, f"{camera.url}/mjpeg", objects=[red_object(1)])
        async with opened(tmp_path, "3", "red seen", (80, 24)) as (app, pilot):
            bells = []
            app.bell = lambda: bells.append(1)
            await pilot.press("n")
            await answer(pilot, "[/]")
            await pilot.press("space")
            await until(app, "label: [/]   move the object")
            assert "Disarm" in shown(app)
            await pilot.press("f")
            await until(app, "X discards")
            await pilot.press("X")
            await until(app, "move the object")
            assert not stored(app)
            await pilot.press("f")
            await until(app, "X discards")
            for place[0] in range(45, 120, 10):
                await until(
                    app,
                    lambda: (at := app.session.pipeline.objects["red"].position) is not None and at[0] > place[0] - 2,
                )
            await pilot.press("f")
            await until(app, "take 1 saved")
            await until(app, lambda: len(bells) >= 3)
            await pilot.press("space")
            await until(app, "Space arms")
    take = Project.open(tmp_path).takes.takes()[0]
    assert take.label == "[/]" and np.ptp(take.positions[:, 0]) > 60


async def test_an_empty_recorder_says_what_to_do(tmp_path):
    async with opened(project_with(tmp_path, []), "3", "No takes yet", (80, 24)) as (app, pilot):
        await pilot.press(*"emdtbJoxAjG", "enter", "space")
        await until(app, "nothing to record yet")
        assert not app.session.filing.armed


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_every_edit_is_saved_and_can_be_undone(tmp_path, size):
    async with opened(project_with(tmp_path, [stroke(n) for n in (1, 2, 3)]), "3", "3 train", size) as (app, pilot):
        assert "q Quit" in shown(app)
        await pilot.press("g", "e")
        await answer(pilot, "[/]漢[b]")
        await until(app, "[/]漢[b]")
        await pilot.press("t", "L", "tab", "H", "H")
        await until(app, "Keep 0.33 s to 1.33 s")
        await pilot.press("enter")
        await until(app, lambda: stored(app)[0].duration == pytest.approx(1))
        await pilot.press("j", "b", "r")
        await until(app, "no rest to break at")
        await pilot.press("b", "enter")
        await until(app, "4 train")
        await pilot.press("J")
        await until(app, "Select two or more")
        await pilot.press("g", "j", "x", "x", "J")
        await until(app, "3 train")
        assert [round(take.duration, 1) for take in stored(app)] == [1, 2, 2]
        await pilot.press("G", "m")
        await pick(pilot, "Testing")
        await until(app, "2 train  1 test")
        await pilot.press("d")
        await until(app, lambda: len(Project.open(tmp_path).takes.entries()) == 2)
        for undone in ("delete", "mark", "join", "break", "trim", "label"):
            await pilot.press("u")
            await until(app, f"Undid: {undone}")
        await pilot.press("u")
        await until(app, lambda: not app.jobs)
        assert "bug" not in shown(app)


async def test_a_file_is_imported_after_a_question_and_exported(tmp_path):
    rows = "".join(f"{frame},{frame / 10},{frame / 20}\n" for frame in range(50))
    (tmp_path / "in.csv").write_text("frame,x,y\n" + rows)
    (tmp_path / "out.csv").write_text("precious")
    folder = project_with(tmp_path / "project", [stroke(1, "=old")])
    async with opened(folder, "3", "1 train", (80, 24)) as (app, pilot):
        await pilot.press("i")
        await type_in(pilot, tmp_path / "nowhere.csv")
        await until(app, "There is no")
        await type_in(pilot, tmp_path / "in.csv")
        await until(app, "How many frames a second?")
        await type_in(pilot, "many")
        await until(app, "Type a number")
        await type_in(pilot, "25")
        await until(app, "2 train")
        assert stored(app)[1].duration == pytest.approx(49 / 25)

        for choice in ("Keep it", "Replace it"):
            assert (tmp_path / "out.csv").read_text() == "precious"
            await pilot.press("g", "o")
            await pick(pilot, "Selected (1)")
            await type_in(pilot, folder / "takes.sqlite")
            await until(app, "belongs to a project")
            await type_in(pilot, tmp_path / "out.csv")
            await pick(pilot, choice)
        await until(app, "Wrote 1 take")
    assert [take.label for take in read_takes(tmp_path / "out.csv")] == ["=old"]


async def test_settings_are_checked_and_saved(tmp_path):
    async with opened(project_with(tmp_path, []), "3", "No takes yet", (80, 24)) as (app, pilot):
        await pilot.press("s")
        await pick(pilot, "Next takes", "right")
        await pick(pilot, "Start zones")
        await type_in(pilot, "here")
        await until(app, "is not seen")
        await type_in(pilot, "1,2,0.5")
        await pick(pilot, "Pause")
        await type_in(pilot, "-1")
        await until(app, "pause is wrong")
        await type_in(pilot, "2")
        await pick(pilot, "More")
        await pick(pilot, "Start when")
        await type_in(pilot, "z > 0.05")
        await until(app, "z > 0.05")
        assert app.session.filing.use == "test"
    saved = Project.open(tmp_path).settings.recorder
    assert (saved.pause, saved.zones[0].radius, str(saved.start)) == (2, 0.5, "z > 0.05")


async def test_a_thousand_takes_are_filtered_and_selected(tmp_path):
    takes = [replace(stroke(n), label="q1 [/]" if n % 100 == 0 else "walk") for n in range(1, 1001)]
    async with opened(project_with(tmp_path, takes), "3", "1,000 train", (80, 24)) as (app, pilot):
        await until(app, ">1000")
        await pilot.press("g", "pagedown", "slash", *"q1 [/")
        await until(app, "10 of 1,000")
        await pilot.press("enter", "A", "g", "x", "d")
        await until(app, "991 train")
        assert [take.id for take in stored(app) if take.label != "walk"] == ["100"]
        await pilot.press("slash", "z", "enter", "d")
        await until(app, "No take is shown")
        await pilot.press("escape", "u")
        await until(app, "1,000 train")
        await until(app, "walk")
