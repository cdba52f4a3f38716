"""The demo as a session, for the app."""

from collections.abc import Callable

from aptui.core.capture.frame import Source
from aptui.core.files import AnyPath
from aptui.core.live.events import Event, TakeFinished, TakeStarted
from aptui.core.project.folder import Project
from aptui.core.recording.moves import MARGIN
from aptui.core.session import Session
from aptui.sim.board import BOARD
from aptui.sim.demo import learner_settings
from aptui.sim.live import LiveSimulation
from aptui.sim.scenarios import PARTS, Scenario, load_scenario


class SimulatedSession(Session):
    """A new project before simulated cameras that play a scenario's tests, with their rig and objects."""

    def __init__(self, folder: AnyPath, scenario: Scenario | AnyPath, seed: int = 0, *, race: bool = False) -> None:
        scenario = load_scenario(scenario)
        self.simulation = LiveSimulation(scenario, seed, [p for p in PARTS[1:] if scenario.count(p)], race=race)
        board = f"{BOARD.columns}x{BOARD.rows} {1000 * BOARD.square:g}mm"
        project = Project.create(
            folder, objects=self.simulation.objects, learner=learner_settings(scenario), board=board
        )
        project.set_rig(self.simulation.rig)
        super().__init__(project)

    @property
    def has_sources(self) -> bool:
        return True

    def open_sources(self) -> list[Source]:
        return super().open_sources() if self.project.settings.sources else list(self.simulation.open_sources())


class DemoSession(SimulatedSession):
    """The cameras first race through the training takes, which are recorded.

    The simulated mover says what each take is called, as a person would. `when_trained` is called after the race.
    """

    def __init__(
        self,
        folder: AnyPath,
        scenario: Scenario | AnyPath = "intersection",
        seed: int = 0,
        when_trained: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(folder, scenario, seed, race=True)
        self.trained, self._when_trained = False, when_trained
        self.file(armed=True)

    @property
    def name(self) -> str:
        return f"demo: {self.simulation.scenario.name}"

    @property
    def audible(self) -> bool:
        return self.filing.armed and self.simulation.showing == "steering"

    @property
    def advice(self) -> str:
        return "" if self.trained else f"Racing through the training takes: {self.simulation.race_done:.0%}"

    def hear(self, event: Event) -> None:
        super().hear(event)
        if not (self.pipeline and isinstance(event, TakeStarted | TakeFinished)):
            return
        moment = event.time + MARGIN if isinstance(event, TakeStarted) else event.take.times[len(event.take) // 2]
        move = self.simulation.move_at(self.pipeline.epoch + moment)
        training = move is not None and move.part == "train"
        if isinstance(event, TakeStarted):
            self.file(label=move.label if move else self.project.settings.label)
            if move:
                self.file(use="train" if training else "test")
        last = isinstance(event, TakeFinished) and move is self.simulation.training.truth.moves[-1]
        if not self.trained and self.simulation.race_done == 1 and (last or not training):
            self.trained = True
            self._when_trained()
