"""The simulator in real time, as cameras that cannot be rewound."""

import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from time import monotonic
from typing import Literal

from aptui.core.capture.frame import Frame, Size
from aptui.core.capture.live import CATCH_UP
from aptui.core.files import AnyPath
from aptui.sim.board import HeldBoard
from aptui.sim.faults import Faults, compose
from aptui.sim.renderer import Scene
from aptui.sim.scenarios import PARTS, Scenario, load_scenario
from aptui.sim.simulation import Simulation
from aptui.sim.steering import Steering
from aptui.sim.truth import ABSENCE, RATE, Move

Show = Literal["moves", "steering", "waved board", "laid board"]

_PATIENCE = 0.1
"""Seconds that a racing camera waits for another that has fallen behind, at each frame."""


class LiveSimulation:
    """Plays `parts` (by default all but "train") in a loop, until `show` or `steer` puts something else on the table.

    With `race`, the sources first yield every frame of the training part as fast as they are read. Those frames
    are stamped as if they had been filmed just before, so that time never runs backwards or into the future.
    """

    def __init__(
        self,
        scenario: Scenario | AnyPath,
        seed: int = 0,
        parts: Sequence[str] | Mapping[str, int] = PARTS[1:],
        *,
        race: bool = False,
        size: Size = (640, 480),
    ) -> None:
        self.scenario, self.faults, self._seed = load_scenario(scenario), Faults(), seed
        self.played = Simulation(self.scenario, seed, parts, size=size, mix=True, faults=self.faults)
        self.training = Simulation(self.scenario, seed, size=size, faults=self.faults)
        self.rig, self.objects = self.training.rig, self.training.objects
        self.steering = Steering(self.scenario)
        self._epoch = monotonic()
        self._race_length = self.training.sources[0].frame_count if race else 0
        self._raced = [0] * len(self.rig.cameras)
        self._racers: set[int] = set()
        self._race_changed = threading.Condition()
        self._showing: tuple[Show, float] = ("moves", self._epoch)
        self.sources = self.open_sources()

    def open_sources(self) -> list["LiveSource"]:
        """New sources, in place of closed ones. They carry on from where those stopped."""
        return [LiveSource(self, camera) for camera in range(len(self.rig.cameras))]

    @property
    def race_done(self) -> float:
        """The share of the training part that every camera has yielded; 1 with no race."""
        return min(self._raced) / self._race_length if self._race_length else 1.0

    @property
    def showing(self) -> Show:
        return self._showing[0]

    def show(self, what: Show) -> None:
        """Start something from its beginning. For "steering", the disk is put down at the next start."""
        now = monotonic()
        if what == "steering":
            self.steering.put_down(now)
        # An empty table in between keeps the change from looking like a move.
        self._showing = (what, now + ABSENCE)

    def steer(self, arrow: str) -> None:
        """Send the disk "up", "down", "left" or "right", after taking it over if need be."""
        if self.showing != "steering" or not self.steering.on_table:
            self.show("steering")
        else:
            self.steering.steer(arrow, monotonic())

    def move_at(self, time: float) -> Move | None:
        """The true move at a frame's time, if it is of the race or of the moves now being played."""
        what, since = self._showing
        if time < self._epoch:
            return self.training.truth.move_at(time - self._race_start)
        if what != "moves" or time < since:
            return None
        return self.played.truth.move_at((time - since) % self.played.truth.duration)

    def scene(self, time: float) -> Scene:
        what, since = self._showing
        if what == "steering":
            return compose(self.steering.places, time, self.faults)
        if time < since:
            return compose(lambda _: {}, time, self.faults)
        if what == "moves":
            return self.played.scene((time - since) % self.played.truth.duration)
        return (self._board.waved if what == "waved board" else self._board.laid)(time - since)

    def race(self, camera: int) -> Generator[Frame, None, None]:
        """What is left of a camera's race, kept in step with the other cameras that are being read."""

        def in_step() -> bool:
            return all(self._raced[other] >= self._raced[camera] for other in self._racers)

        with self._race_changed:
            self._racers.add(camera)
        try:
            for index in range(self._raced[camera], self._race_length):
                with self._race_changed:
                    self._race_changed.wait_for(in_step, _PATIENCE)
                    self._raced[camera] = index + 1
                    self._race_changed.notify_all()
                if index + 1 == self._race_length and self.showing == "moves":
                    self.show("moves")
                yield self.training.studio.shoot(camera, self.training.scene, index, index / RATE, self._race_start)
        finally:
            with self._race_changed:
                self._racers.discard(camera)

    def tick(self, camera: int, number: int) -> Frame:
        """The frame taken `number` frame periods after the simulation was made."""
        return self.training.studio.shoot(camera, self.scene, self._race_length + number, self.tick_time(number))

    def tick_time(self, number: int) -> float:
        return self._epoch + number / RATE

    @property
    def _race_start(self) -> float:
        return self._epoch - self._race_length / RATE

    @cached_property
    def _board(self) -> HeldBoard:
        return HeldBoard(self.training.studio, self._seed)


class LiveSource:
    """One camera of a `LiveSimulation`. A slow reader gets the newest frame, and the rest count as `dropped`."""

    rate = RATE
    frame_count = None
    live = True

    def __init__(self, simulation: LiveSimulation, camera: int) -> None:
        self.name = simulation.rig.cameras[camera].name
        self.size = simulation.training.studio.size
        self.dropped = 0
        self._simulation, self._camera = simulation, camera
        self._closed = threading.Event()

    @property
    def connected(self) -> bool:
        return not self._closed.is_set()

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """Frames until the source is closed. `start` means nothing to a live source."""
        simulation = self._simulation
        with closing(simulation.race(self._camera)) as race:
            while self.connected and (frame := next(race, None)):
                yield frame
        due = self._newest() + 1
        while not self._closed.wait(simulation.tick_time(due) - monotonic()):
            newest = self._newest() if self._newest() - due > CATCH_UP else due
            self.dropped += newest - due
            yield simulation.tick(self._camera, newest)
            due = newest + 1

    def close(self) -> None:
        self._closed.set()

    def _newest(self) -> int:
        return int((monotonic() - self._simulation.tick_time(0)) * RATE)
