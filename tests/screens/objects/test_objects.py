import numpy as np
import pytest

from aptui.app import AptuiApp
from aptui.core.motion import Take
from aptui.core.project.folder import Project
from aptui.core.vision.objects import Limit
from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import GREEN, RED, pictures, project_of, red_object, table, type_in, write_images
from tests.screens.driving import pick, shown, until


def moving(number, shift=0):
    turn = 0.4 * number
    return table(
        (45 + shift + 25 * np.cos(turn), 60 + 35 * np.sin(turn), RED), (125 + shift, 60 + 40 * np.cos(turn), GREEN)
    )


@pytest.fixture
def folders(tmp_path):
    return [write_images(tmp_path / n, [moving(k, s) for k in range(24)]) for n, s in (("left", 0), ("right", -10))]


def saved(app):
    return {thing.name: thing for thing in Project.open(app.session.project.folder).settings.objects}


def sees(session, name, place=None):
    seen = [feed.latest.detections.get(name) for feed in session.pipeline.feeds]
    return all(seen) and (place is None or np.hypot(seen[0].x - place[0], seen[0].y - place[1]) < 1.5)


async def test_proposals_from_a_recording_are_accepted_or_rejected(tmp_path, folders):
    app = AptuiApp(project_of(tmp_path, *folders).folder)
    async with app.run_test(size=(120, 40)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("2")
        await until(app, "No object yet")
        await pilot.press("f")
        for number in (1, 2):
            await until(app, f"Found {number} of 2")
            await pilot.press("enter" if "something red" in shown(app) else "x")
        assert list(saved(app)) == ["red"]
        await until(app, lambda: sees(session, "red"))
        await until(app, "area")


async def test_a_live_camera_is_watched_and_a_known_colour_is_pointed_out(tmp_path):
    with network_camera(lambda number: table((80 + 50 * np.cos(number / 3), 60, RED)), rate=10) as camera:
        app = AptuiApp(project_of(tmp_path, f"{camera.url}/mjpeg", objects=[red_object(1)]).folder)
        async with app.run_test(size=(80, 24)) as pilot:
            await pictures(app, 1)
            await pilot.press("2", "f")
            await until(app, "the colour of red")
            await pilot.press("enter")
            assert list(saved(app)) == ["red", "red2"]


async def test_a_box_is_moved_onto_an_object_and_a_second_sample_added(tmp_path, folders):
    app = AptuiApp(project_of(tmp_path, *folders).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("F")
        await type_in(pilot, 0)
        await until(app, "frame 0 of")
        await pilot.press("2", "n")
        pairs = app.screen.pairs
        await until(app, lambda: app.focused is pairs[0].picture)
        for _ in range(30):
            if abs(error := 125 + 100j - pairs[0].picture.box.centre) < 4:
                break
            across = abs(error.real) > abs(error.imag)
            key = "hl"[error.real > 0] if across else "kj"[error.imag > 0]
            await pilot.press(key.upper() if abs(error) > 30 else key)
        await pilot.press("m", "enter")
        await until(app, lambda: app.focused is pairs[1].picture)
        assert abs(pairs[1].picture.box.centre - (115 + 100j)) < 3
        await pilot.press("enter")
        await until(app, "green")
        await type_in(pilot, "")
        await until(app, "Give a name")
        await type_in(pilot, "[/]cap")
        await until(app, lambda: sees(session, "[/]cap", (125, 100)))

        await pilot.press("F")
        await type_in(pilot, 8)
        await until(app, "frame 8 of")
        await pilot.press("a")
        await until(app, lambda: app.focused is pairs[0].picture)
        await pilot.press("enter")
        await until(app, lambda: app.focused is pairs[1].picture)
        await pilot.press("x")
        await until(app, "2 samples")
        assert [[sample.frame for sample in own.samples] for own in saved(app)["[/]cap"].appearances] == [[0, 8], [0]]


async def test_an_object_is_renamed_saved_deleted_and_loaded(tmp_path, folders):
    app = AptuiApp(project_of(tmp_path, *folders, objects=[red_object()]).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("2", "e")
        await type_in(pilot, "cap")
        cap = saved(app)["cap"]
        await pilot.press("o")
        await type_in(pilot, tmp_path / "cap.toml")
        await pilot.press("d")
        assert not saved(app)
        await pilot.press("u")
        await until(app, lambda: saved(app) == {"cap": cap})
        await pilot.press("i")
        await type_in(pilot, tmp_path / "aptui.toml")
        await until(app, "object file")
        await type_in(pilot, tmp_path / "cap.toml")
        assert saved(app)["cap2"].appearances == cap.appearances

        session.project.takes.add([Take("1", np.arange(3.0), np.zeros((3, 2)), object="cap2")])
        await pilot.press("e")
        await type_in(pilot, "lid")
        await until(app, "know this object as cap2")
        assert list(saved(app)) == ["cap", "cap2"]


async def test_settings_apply_to_all_cameras_or_to_one(tmp_path, folders):
    app = AptuiApp(project_of(tmp_path, *folders, objects=[red_object()]).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("2", "s")
        await pick(pilot, "Tolerance", "right")
        await pick(pilot, "Motion filter", "left")
        await pick(pilot, "For", "left")
        await pick(pilot, "Colour space", "right")
        await pick(pilot, "More")
        await pick(pilot, "Blob area")
        await type_in(pilot, "900..5")
        await until(app, "Give the least")
        await type_in(pilot, "900..")
        red = saved(app)["red"]
        assert red.motion == "particles"
        assert [(own.tolerance, own.space, own.limits) for own in red.appearances] == [
            (1.2, "rg", ()),
            (1.2, "ycbcr", (Limit(feature="area", least=900),)),
        ]
        await until(app, lambda: [list(feed.latest.detections) for feed in session.pipeline.feeds] == [["red"], []])
