"""Projects with simulated takes, and the app opened on one."""

from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache

from aptui.app import AptuiApp
from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.sim.takes import simulate_takes
from tests.screens.driving import until

SIZES = [(80, 24), (120, 40)]


@cache
def training():
    """The intersection's takes, and one that drives the wrong way."""
    stray = replace(simulate_takes("intersection", "illegal", 1)[0], id="stray", label="")
    return [*simulate_takes("intersection", count=240), stray]


@cache
def learned():
    return learn(training())


def make_project(folder, model=True):
    project = Project.create(folder)
    project.takes.add(training())
    for part in ("legal", "unseen", "illegal"):
        project.takes.add(simulate_takes("intersection", part, 12 if part == "legal" else 2), "test")
    project.takes.close()
    if model:
        learned().save(project.model_path)
    return folder


@asynccontextmanager
async def opened(folder, key, text, size=(120, 40), ascii_only=False):
    """The app on the screen with this key, once it shows the text."""
    app = AptuiApp(folder, ascii_only)
    async with app.run_test(size=size) as pilot:
        await until(app, lambda: app.current_mode == "cameras")
        await pilot.press(key)
        await until(app, text)
        yield app, pilot
