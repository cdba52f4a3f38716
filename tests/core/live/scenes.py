"""Small simulated scenes as live streams and as projects."""

from contextlib import ExitStack, contextmanager

from aptui.core.capture.sources import SourceSettings
from aptui.core.project.folder import Project
from aptui.sim.simulation import Simulation
from tests.core.capture.stream_server import network_camera

SMALL = (320, 240)


def small_simulation(takes=3, scenario="intersection", part="train", **more):
    return Simulation(scenario, 1, {part: takes}, size=SMALL, **more)


@contextmanager
def streamed(simulation):
    """The simulation's cameras on the loopback address, playing in a loop."""
    with ExitStack() as stack:
        yield [
            stack.enter_context(network_camera(lambda n, s=source: s.frame(n % s.frame_count).to_bgr(), rate=30))
            for source in simulation.sources
        ]


def live_project(folder, simulation, cameras, **settings):
    named = zip(cameras, simulation.sources, strict=True)
    sources = [SourceSettings(location=f"{camera.url}/mjpeg", name=source.name) for camera, source in named]
    project = Project.create(folder, sources=sources, objects=simulation.objects, **settings)
    project.set_rig(simulation.rig)
    return project
