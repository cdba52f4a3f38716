"""Small projects with something to look at."""

import cv2
import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.capture.settings import SourceSettings
from aptui.core.project.folder import Project
from aptui.core.vision.objects import Box, learn_object
from tests.screens.driving import until

SIZE = (160, 120)
RED, GREEN = (30, 40, 210), (60, 190, 40)


def table(*disks, size=SIZE):
    """A grey picture with disks, each given as (x, y, colour)."""
    image = np.full((size[1], size[0], 3), 125, np.uint8)
    for x, y, colour in disks:
        cv2.circle(image, (round(16 * x), round(16 * y)), 16 * 7, colour, -1, cv2.LINE_AA, 4)
    return image


def red_object(cameras=2):
    return learn_object("red", [(Frame.from_bgr(table((40, 40, RED))), Box(38, 38, 5, 5))] * cameras)


def write_images(folder, images):
    folder.mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number:03}.bmp"), image)
    return folder


def project_of(folder, *locations, **settings):
    return Project.create(folder, sources=[SourceSettings(location=str(each)) for each in locations], **settings)


async def pictures(app, count):
    """Wait until so many cameras are running, and return the session."""

    def running():
        pipeline = app.session and app.session.pipeline
        return pipeline and len(pipeline.feeds) == count and all(feed.latest for feed in pipeline.feeds)

    await until(app, lambda: running() and not app.jobs)
    await until(app, app.session.pipeline.feeds[-1].source.name[:12])
    return app.session


async def type_in(pilot, text):
    """As `answer`, but the text is pasted, which for a long path is much quicker."""
    await until(pilot.app, lambda: type(pilot.app.focused).__name__ == "Input")
    pilot.app.focused.value = str(text)
    await pilot.press("enter")
