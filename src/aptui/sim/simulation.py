"""A simulated recording session: its sources, what a user would set up for them, and the truth."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Size
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.geometry.rig import Camera
from aptui.core.vision.objects import Box, ColouredObject, learn_object
from aptui.sim.faults import DISK_RADIUS, Faults, compose
from aptui.sim.renderer import Scene
from aptui.sim.scenarios import Scenario, load_scenario
from aptui.sim.script import goes
from aptui.sim.studio import Studio
from aptui.sim.truth import TRUTH_RATE, schedule

MOST_FILMED_TAKES = 10_000


class Simulation:
    """The parts of a scenario, performed one after another before the cameras.

    `parts` names the parts, or maps each to a number of takes in place of the scenario's own. A share `stops`
    of the takes wait three seconds on the way, and a share `drops` of the frames are missed. With `returns`,
    the disk is carried back in view between takes. With `mix`, the parts are spread evenly through one another.
    The same arguments always give the same pixels.
    """

    def __init__(
        self,
        scenario: Scenario | AnyPath,
        seed: int = 0,
        parts: Sequence[str] | Mapping[str, int] = ("train",),
        *,
        size: Size = (640, 480),
        placement: str = "front",
        faults: Faults | None = None,
        stops: float = 0.0,
        drops: float = 0.0,
        returns: bool = False,
        mix: bool = False,
    ) -> None:
        self.scenario = load_scenario(scenario)
        counts = parts if isinstance(parts, Mapping) else {part: self.scenario.count(part) for part in parts}
        if not 0 < (total := sum(counts.values())) <= MOST_FILMED_TAKES:
            raise AptuiError(f"That is {total:,} takes of {self.scenario.name}. Film from 1 to {MOST_FILMED_TAKES:,}.")
        script = [
            ((number + 0.5) / count if mix else 0, go)
            for part, count in counts.items()
            for number, go in enumerate(islice(goes(self.scenario, part, seed, TRUTH_RATE, stops), count))
        ]
        self.truth = schedule((go for _, go in sorted(script, key=itemgetter(0))), returns)
        self.faults = faults or Faults()
        self.studio = Studio(self.scenario, seed, size, placement, self.faults)
        self.rig = self.studio.rig
        self.sources = self.studio.record(self.scene, self.truth.duration, drops)

    def scene(self, time: float) -> Scene:
        return compose(self.truth.places, time, self.faults)

    @cached_property
    def boxes(self) -> dict[str, list[Box]]:
        """For each object, a box inside it on each camera's frame 0, as a user would draw it."""
        # A hand holds the near side of the disk, so the box goes on the far side.
        shift = np.array([0, 0.3 * DISK_RADIUS * self.faults.hand, 0])
        places = self.truth.places(0.0)
        return {name: [_box(camera, place + shift) for camera in self.rig.cameras] for name, place in places.items()}

    @cached_property
    def objects(self) -> list[ColouredObject]:
        """The disk and then the props, with their colours learned from `boxes`."""
        frames = [source.frame(0) for source in self.sources]
        return [learn_object(name, list(zip(frames, boxes, strict=True))) for name, boxes in self.boxes.items()]


def _box(camera: Camera, place: Floats) -> Box:
    centre, rim = camera.project(place + np.array([[0, 0, 0], [DISK_RADIUS, 0, 0]]))
    side = max(1, round(0.7 * float(np.linalg.norm(rim - centre))))
    x, y = np.rint(centre - (side - 1) / 2).astype(int).tolist()
    return Box(x, y, side, side)
