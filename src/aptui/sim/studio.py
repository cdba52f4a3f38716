"""Cameras over a table, and their recordings of whatever happens on it."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame, Size
from aptui.sim.cameras import simulated_rig
from aptui.sim.faults import LATENESS, Faults
from aptui.sim.renderer import Renderer, Scene
from aptui.sim.scenarios import Scenario
from aptui.sim.script import random_numbers
from aptui.sim.table import table_top
from aptui.sim.truth import RATE

Action = Callable[[float], Scene]
"""What is over the table at a time."""

_PICTURE_NUMBERS, _DROP_NUMBERS = 11, 12


class Studio:
    """A table and the cameras that look at it. Nothing is rendered until a frame is asked for."""

    def __init__(self, scenario: Scenario | None, seed: int, size: Size, placement: str, faults: Faults) -> None:
        self.rig = simulated_rig(seed, size, placement)
        self.size, self.faults = size, faults
        self._scenario, self._seed = scenario, seed

    @cached_property
    def _renderers(self) -> list[Renderer]:
        rng = random_numbers(self._seed, _PICTURE_NUMBERS)
        table = table_top(self._scenario, rng)
        return [Renderer(camera, self.size, table, rng) for camera in self.rig.cameras]

    def shoot(self, camera: int, action: Action, index: int, time: float, clock: float = 0.0) -> Frame:
        """One camera's frame of the action at `time`, stamped `clock + time`."""
        late = self.faults.late and camera == len(self.rig.cameras) - 1
        return self._renderers[camera].render(action(time - LATENESS * late), index, clock + time)

    def record(self, action: Action, seconds: float, drops: float = 0.0) -> list["SimulatedRecording"]:
        """A recording from each camera, which misses a share `drops` of its frames but never the first."""
        times = np.arange(int(seconds * RATE)) / RATE
        kept = random_numbers(self._seed, _DROP_NUMBERS).random((len(self.rig.cameras), len(times))) >= drops
        kept[:, 0] = True
        return [SimulatedRecording(self, camera, action, times[row]) for camera, row in enumerate(kept)]


@dataclass(frozen=True, eq=False)
class SimulatedRecording:
    """A source that renders each frame as it is read, the same every time."""

    studio: Studio
    camera: int
    action: Action
    times: Floats
    rate: float = RATE
    live: bool = False

    @property
    def name(self) -> str:
        return self.studio.rig.cameras[self.camera].name

    @property
    def size(self) -> Size:
        return self.studio.size

    @property
    def frame_count(self) -> int:
        return len(self.times)

    def frame(self, index: int) -> Frame:
        return self.studio.shoot(self.camera, self.action, index, float(self.times[index]))

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        for index in range(start, len(self.times)):
            yield self.frame(index)

    def close(self) -> None:
        """There is nothing to release."""
