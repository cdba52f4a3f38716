"""From nothing to live verdicts, by keys alone."""

import pytest
from textual.events import Paste

from aptui.app import AptuiApp
from aptui.core.project.folder import Project
from aptui.sim.board import BoardSimulation
from aptui.sim.export import write_project
from tests.core.live.scenes import small_simulation
from tests.screens.cameras.rooms import pictures, write_images
from tests.screens.driving import pick, shown, until


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Photographs of a board, lying and then held, and videos of three takes by the same cameras."""
    folder, board = tmp_path_factory.mktemp("footage"), BoardSimulation(1)
    for held, laid in zip(board.sources, board.table_sources, strict=True):
        write_images(folder / held.name, [laid.frame(0).to_bgr(), *(held.frame(45 * n).to_bgr() for n in range(9))])
    write_project(small_simulation(3), folder / "takes")
    return folder


async def paste(pilot, text):
    await until(pilot.app, lambda: type(pilot.app.focused).__name__ == "Input")
    await pilot.press("ctrl+u")
    pilot.app.post_message(Paste(str(text)))
    await until(pilot.app, lambda: pilot.app.focused.value == str(text))
    await pilot.press("enter")


async def add_sources(pilot, paths):
    for count, path in enumerate(paths, 1):
        await pilot.press("a")
        await pick(pilot, "A video file")
        await paste(pilot, path)
        await pictures(pilot.app, count)


async def calibrate(pilot):
    app = pilot.app
    await until(app, "Next: c to calibrate")
    await pilot.press("F")
    await paste(pilot, 0)
    await until(app, "frame 0 of")
    await pilot.press("c", "enter")
    await paste(pilot, "9x6 30mm")
    await until(app, "Calibrated from 10 views")
    await until(app, "sees the board")
    await pilot.press("enter")
    await until(app, "Z is up")
    await pictures(app, 2)


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_from_two_sources_to_live_verdicts(footage, tmp_path, size):
    app = AptuiApp(tmp_path)
    async with app.run_test(size=size) as pilot:
        await pick(pilot, "Create a new project")
        await paste(pilot, tmp_path / "crossing")
        await until(app, "Next: a to add")
        await add_sources(pilot, [footage / "left", footage / "right"])
        await calibrate(pilot)

        await pilot.press("d")
        await pictures(app, 1)
        await pilot.press("d")
        await until(app, "No cameras yet")
        await add_sources(pilot, sorted(footage.glob("takes/videos/*.mp4")))
        await until(app, "Next: 2, then f")
        await pilot.press("space", "2", "f")
        await until(app, "Found 1 of")
        await pilot.press("enter")

        await until(app, "Next: 3, then")
        await pilot.press("3", "F")
        await paste(pilot, 0)
        await until(app, "frame 0 of")
        await pilot.press(*">>>", "space")
        await until(app, "3 train")
        await until(app, "ended")
        await pilot.press("space")

        await until(app, "Next: 4, then L")
        await pilot.press("4", "L")
        await until(app, "states from 3 takes" if size == (120, 40) else "routes from 3 takes")
        await pilot.press("5", "space")
        await until(app, lambda: sum(bool(each.evaluation) for each in app.session.finished) == 3)
        await until(app, "✓ ✓ ✓" if size == (80, 24) else "3 known")
        assert "bug" not in shown(app)
        await pilot.press("q")
    project = Project.open(tmp_path / "crossing")
    assert (project.rig.world, len(project.takes.takes("train")), project.model_path.exists()) == ("board", 3, True)
