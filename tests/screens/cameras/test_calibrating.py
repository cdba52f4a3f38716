from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from aptui.app import AptuiApp
from aptui.core.formats.rigs.files import read_rig, write_rig
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.geometry.triangulation import on_ground
from aptui.sim.board import BoardSimulation
from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import RED, pictures, project_of, red_object, table, type_in, write_images
from tests.screens.driving import pick, until


@pytest.fixture(scope="module")
def board():
    return BoardSimulation(1)


def centres(rig):
    return np.array([camera.centre for camera in rig.cameras])


def _shows(feed, source):
    return feed.latest and np.abs(feed.latest.frame.to_bgr().astype(int) - source.frame(0).to_bgr()).mean() < 5


async def finished(app):
    await until(app, lambda: app.screen.procedure is None and not app.jobs)
    return read_rig(app.session.project.rig_path)


async def test_live_cameras_are_calibrated_until_they_have_enough_and_the_table_is_set(tmp_path, board):
    def film(source):
        return lambda number: source.frame(8 * number % source.frame_count).to_bgr()

    with ExitStack() as stack:
        cameras = [stack.enter_context(network_camera(film(source), rate=10)) for source in board.sources]
        app = AptuiApp(project_of(tmp_path, *(f"{camera.url}/mjpeg" for camera in cameras)).folder)
        async with app.run_test(size=(80, 24)) as pilot:
            session = await pictures(app, 2)
            await pilot.press("c", "enter")
            await type_in(pilot, "9x6 30")
            await until(app, "with its unit")
            await type_in(pilot, "9x6 3cm")
            await until(app, "covers")
            await until(app, lambda: session.project.rig)
            for camera, source in zip(cameras, board.table_sources, strict=True):
                camera.picture = film(source)
            await until(app, "Calibrated from")
            await until(app, lambda: all(map(_shows, session.pipeline.feeds, board.table_sources)))
            await until(app, "sees the board")
            await pilot.press("enter")
            rig = await finished(app)
            assert session.project.settings.board == "9x6 30mm"
    assert (rig.world, rig.unit) == ("board", "m")
    assert np.abs(centres(rig) - centres(board.rig)).max() < 0.01


async def test_photographs_are_read_whole_and_the_table_can_be_set_later(tmp_path, board):
    folders = [
        write_images(tmp_path / waved.name, [laid.frame(0).to_bgr(), *(waved.frame(45 * n).to_bgr() for n in range(9))])
        for waved, laid in zip(board.sources, board.table_sources, strict=True)
    ]
    app = AptuiApp(project_of(tmp_path, *folders, board="9x6 30mm").folder)
    async with app.run_test(size=(80, 24)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("t")
        await until(app, "must be calibrated")
        await pilot.press("c", "enter", "enter")
        await until(app, "Calibrated from 10 views")
        await pilot.press("escape")
        rig = await finished(app)
        assert (rig.world, rig.baseline) == ("", pytest.approx(board.rig.baseline, rel=0.01))
        await pilot.press("F")
        await type_in(pilot, 0)
        await until(app, lambda: all(map(_shows, session.pipeline.feeds, board.table_sources)))
        await pilot.press("t", "enter", "enter")
        await until(app, "sees the board")
        await pilot.press("enter")
        assert np.abs(centres(await finished(app)) - centres(board.rig)).max() < 0.01
        await pilot.press("u")
        await until(app, "a camera's own")


def small_rig():
    """Two cameras a metre above the origin, looking down."""
    matrix, down = np.array([[200, 0, 80], [0, 200, 60], [0, 0, 1.0]]), np.diag([1.0, -1, -1])
    cameras = [
        Camera(name, matrix, np.array([-0.1, 0, 0, 0, 0]), down, -down @ [x, 0, 1], (160, 120))
        for name, x in (("left", -0.1), ("right", 0.1))
    ]
    return Rig(tuple(cameras), "m")


async def test_a_loaded_rig_is_moved_to_three_marks_with_a_robots_coordinates(tmp_path):
    rig, marks = small_rig(), np.array([[-0.1, -0.1, 0], [0.2, -0.1, 0], [0, 0.2, 0]])
    folders = [
        write_images(tmp_path / camera.name, [table((*pixel, RED)) for pixel in camera.project(marks)])
        for camera in rig.cameras
    ]
    write_rig(rig, tmp_path / "good.yml")
    write_rig(replace(rig, cameras=tuple(replace(c, size=(160, 60)) for c in rig.cameras)), tmp_path / "other.toml")
    app = AptuiApp(project_of(tmp_path, *folders, objects=[red_object()]).folder)
    async with app.run_test(size=(120, 40)) as pilot:
        session = await pictures(app, 2)
        await pilot.press("c")
        await pick(pilot, "Load a rig")
        await type_in(pilot, tmp_path / "other.toml")
        await until(app, "another")
        assert session.project.rig is None
        await type_in(pilot, tmp_path / "good.yml")
        await until(app, "cameras 0.2 m apart")
        await pilot.press("t")
        await pick(pilot, "three marks")
        for number, mark in enumerate(marks):
            await pilot.press("F")
            await type_in(pilot, number)
            await until(app, lambda mark=mark: _is_at(session.pipeline.objects["red"].position, mark))
            await pilot.press("enter")
        await type_in(pilot, "1,0,0 1.3,0,0")
        await until(app, "Give 9 numbers")
        await type_in(pilot, "1,0,0 1.3,0,0 1.1,0.3,0")
        moved = await finished(app)
        assert moved.world == "points"
        assert np.abs(centres(moved) - centres(rig) - [1.1, 0.1, 0]).max() < 0.02

        await pilot.press("s")
        await pick(pilot, "Undistorted view")
        await pilot.press("escape", "c")
        await pick(pilot, "Show the rig")
        await until(app, "200.0, 200.0 px")
        assert session.project.settings.views[0].undistort


def _is_at(position, mark):
    return position is not None and np.abs(position - mark).max() < 0.02


async def test_one_camera_gets_the_ground_from_four_points_and_a_board_is_written(tmp_path):
    app = AptuiApp(project_of(tmp_path, write_images(tmp_path / "street", [table()])).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        await pictures(app, 1)
        await pilot.press("t")
        await pick(pilot, "four known points")
        preview, pixels = app.screen.panels[0].preview, []
        for keys in ("H", "K", "LL", "JJ"):
            await until(app, f"Point {len(pixels) + 1} of 4")
            await pilot.press(*keys, "enter")
            pixels.append(preview.box.centre)
            await type_in(pilot, f"{pixels[-1].real / 10}, {-pixels[-1].imag / 10}")
        await until(app, "set by ground points")
        camera = (await finished(app)).cameras[0]
        assert on_ground(camera, camera.undistort(np.array([[30.0, 100]])))[0, :2] == pytest.approx([3, -10], abs=0.05)

        await pilot.press("c")
        await pick(pilot, "Write a chessboard")
        await type_in(pilot, "7x4 30mm")
        await pick(pilot, "Letter")
        await type_in(pilot, tmp_path / "board.svg")
        await until(app, "Print it at 100%")
        assert "7x4" in (tmp_path / "board.svg").read_text()
