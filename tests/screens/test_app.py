import threading

import pytest

from aptui.app import AptuiApp
from aptui.core.project.folder import Project
from aptui.screens.preferences import load_theme
from tests.screens.cameras.rooms import type_in
from tests.screens.driving import messages, pick, shown, until
from tests.screens.model.projects import opened
from tests.screens.recorder.test_screen import project_with, stroke


async def test_projects_are_created_switched_and_reopened(tmp_path):
    old = project_with(tmp_path / "[old]", [stroke(1), stroke(2)])
    async with opened(old, "3", "2 train", (80, 24)) as (app, pilot):
        await pilot.press("P", "escape")
        await until(app, "2 train")
        await pilot.press("P")
        await pick(pilot, "Create")
        await type_in(pilot, old)
        await until(app, "already")
        await type_in(pilot, tmp_path / "new")
        await until(app, "No cameras yet")
        await pilot.press("3")
        await until(app, "No takes yet")
        with Project.open(old).writing():
            pass
    app = AptuiApp(tmp_path)
    async with app.run_test(size=(80, 24)) as pilot:
        await until(app, "Reopen new")
        await pilot.press(*"3uP")
        await pick(pilot, "Reopen [old]")
        await until(app, "No cameras yet")
        await pilot.press("3")
        await until(app, "2 train")


async def test_a_second_copy_is_refused_until_the_first_has_gone(tmp_path):
    app = AptuiApp(project_with(tmp_path, [stroke(1)]))
    with Project.open(tmp_path).writing() as first:
        async with app.run_test(size=(80, 24)):
            await until(app, "open in another aptui")
            assert app.session is None
            first.takes.add([stroke(2)])
    async with opened(tmp_path, "3", "2 train"):
        pass


@pytest.mark.parametrize("name", ["aptui.toml", "takes.sqlite"])
async def test_a_damaged_project_is_named_and_left_alone(tmp_path, name):
    damaged = project_with(tmp_path, [stroke(1)]) / name
    damaged.write_text("[[ not this" * 50)
    app = AptuiApp(tmp_path)
    async with app.run_test(size=(80, 24)):
        await until(app, "Create a new project")
        app.clear_notifications()
        await until(app, lambda: name in shown(app).replace("\n", "").replace(" ", "").replace("│", ""))
    assert damaged.read_text() == "[[ not this" * 50


async def test_a_job_shows_progress_and_is_cancelled_and_a_bug_is_a_message(tmp_path):
    def endless(progress):
        while not threading.Event().wait(0.02):
            progress("Pondering", 1, 4)

    async with opened(project_with(tmp_path, []), "3", "No takes yet", (80, 24)) as (app, pilot):
        app.start_job("Thinking", endless, pytest.fail)
        await until(app, "Pondering 25%  Esc cancels")
        await pilot.press("escape")
        await until(app, lambda: not app.jobs)
        assert "Thinking was cancelled" in messages(app)
        app.start_job("Dividing", lambda _: 1 / 0)
        await until(app, "a bug in aptui: ZeroDivisionError")


async def test_changes_are_made_in_the_order_in_which_they_were_asked_for(tmp_path):
    async with opened(project_with(tmp_path, []), "3", "No takes yet", (80, 24)) as (app, pilot):
        released = threading.Event()
        app.start_change("Labelling", lambda _: (released.wait(), app.session.update("the label", label="slow")))
        await pilot.press("u")
        released.set()
        await until(app, "Undid: the label")
        assert app.session.project.settings.label == ""


async def test_help_and_the_palette_reach_every_screen(tmp_path):
    async with opened(project_with(tmp_path, [stroke(1)]), "3", "1 train") as (app, pilot):
        await pilot.press("question_mark")
        await until(app, "Join the selected takes")
        assert "Select or deselect" in shown(app)
        await pilot.press("escape", "1", "colon")
        await search(pilot, "Recorder: Delete the selected")
        await until(app, "Deleted 1 take")
        assert app.current_mode == "recorder"
        await pilot.press("colon")
        await search(pilot, "Recorder: Trim")
        await until(app, "cannot be done now")
        await pilot.press("colon")
        await search(pilot, "Theme")
        await search(pilot, "textual-light")
        await until(app, lambda: load_theme() == "textual-light")
        await pilot.press("1")
        await until(app, lambda: app.screen.styles.background.brightness > 0.5)


async def search(pilot, text):
    app = pilot.app
    await until(app, lambda: type(app.focused).__name__ == "CommandInput" and not app.focused.value)
    app.focused.value = text
    found = app.screen.query_one("CommandList")
    await until(app, lambda: found.option_count and text in str(found.get_option_at_index(0).prompt))
    await pilot.press("enter")
