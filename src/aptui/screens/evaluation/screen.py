"""Screen 5: judging motions, live and afterwards."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import ContentSwitcher

from aptui.core.errors import AptuiError
from aptui.core.learning.model import Model
from aptui.core.review import Judged, judge_takes
from aptui.screens.cameras.demo import simulation_of
from aptui.screens.cameras.parts import Line, Lines
from aptui.screens.cameras.replay import REPLAY_BINDINGS, ReplayBar, ReplayScreen
from aptui.screens.evaluation.batches import Batch, choose_batch, export_verdicts, live_batch, stored_batches
from aptui.screens.evaluation.live import LivePane
from aptui.screens.evaluation.offline import OfflinePane
from aptui.screens.model.parts import page_line
from aptui.widgets.row_list import RowList

if TYPE_CHECKING:
    from aptui.core.session import Session

_PAGES = ("Live", "Verdicts", "Confusion")
_TOLERANCES = (0.25, 0.35, 0.5, 0.65, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0)
_STEERING = ("steer", "restart", "hand_back")


class EvaluationScreen(ReplayScreen):
    """Move the object, and the graph follows it. A take is known if it goes a learned route, new if it joins
    primitives in a legal order that was never shown, and invalid otherwise: its score is then above 1. The alarm goes
    off as soon as a take can no longer be legal. Press e to judge stored takes or a file. In the demo, the arrow keys
    drive the disk: each press adds a stretch of road, and a rest ends the take. Try the wrong way."""

    POLLS_A_SECOND = 10
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(way, f"steer('{way}')", f"Demo: drive the disk {way}", show=False, priority=True)
            for way in ("left", "up", "down", "right")
        ),
        Binding("n", "restart", "New start", tooltip="Demo: put the disk down at the next start"),
        Binding("a", "hand_back", "Automatic", tooltip="Demo: hand the disk back to the automatic mover"),
        Binding("t", "page(1)", "Page", tooltip="Next page: live, verdicts, confusion table"),
        Binding("T", "page(-1)", "The page before", show=False),
        Binding("e", "judge", "Evaluate", tooltip="Judge the test takes, all takes, a file, or an uncut track"),
        Binding("S", "tolerate(-1)", "Stricter", tooltip="Judge more strictly, with no new learning"),
        Binding("M", "tolerate(1)", "Milder", tooltip="Judge more leniently, with no new learning"),
        Binding("o", "export", "Export", tooltip="Export the verdicts, the segments or a figure"),
        Binding("L", "learn", "Learn", show=False, priority=True, tooltip="Learn a model from the training takes"),
        Binding("v", "turn", "View from above or from the side", show=False),
        Binding("w", "swap", "Watch the camera in place of the plot, or the plot again", show=False),
        *REPLAY_BINDINGS,
    ]
    DEFAULT_CSS = """
    EvaluationScreen Lines { text-wrap: nowrap; text-overflow: ellipsis; }
    EvaluationScreen #top { height: 1; padding: 0 1; }
    EvaluationScreen .pages { width: 32; }
    EvaluationScreen .hint { width: 1fr; text-align: right; }
    EvaluationScreen ContentSwitcher { height: 1fr; }
    """

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._live, self._offline = LivePane(), OfflinePane()
        self._pages, self._hint, self._replay_bar = Lines("pages"), Lines("hint"), ReplayBar()
        self._page = 0
        self._batch: Batch | None = None
        self._chosen = False  # until the user chooses, the likeliest takes are judged afresh at each visit
        self._judged_with: object = None
        self._keys_for: object = None

    def compose_body(self) -> ComposeResult:
        yield Horizontal(self._pages, self._hint, id="top")
        yield ContentSwitcher(self._live, self._offline, initial="live")
        yield self._replay_bar

    def poll(self) -> None:
        session, simulation = self.session, simulation_of(self.session)
        self._pages.show(page_line(_PAGES, self._page))
        self._hint.show(self._hint_line())
        self._replay_bar.follow(session)
        if (keys_for := (self._page, session.model, simulation and simulation.showing)) != self._keys_for:
            self._keys_for = keys_for
            self.refresh_bindings()
        if simulation and simulation.showing != "steering":
            self._live.invite(False)
        if not self._page:
            self._live.follow(session)
        elif self._batch and self._judged_with != (session.model, session.tolerance):
            self._judge(self._batch)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _STEERING:
            simulation = simulation_of(self.session)
            driving = simulation is not None and simulation.showing == "steering"
            return simulation is not None and not self._page and (driving or action == "steer")
        if action in ("export", "swap"):
            return bool(self._page) == (action == "export")
        return super().check_action(action, parameters)

    def action_steer(self, way: str) -> None:
        if simulation := simulation_of(self.session):
            if simulation.race_done < 1:
                raise AptuiError("The disk is still being shown the training takes. You can drive in a moment.")
            if simulation.showing == "steering":
                simulation.steer(way)
                self._live.invite(False)
                return
            if self.session.pipeline:
                self.session.pipeline.discard()  # the automatic mover is not to blame for being interrupted
            self.action_restart()

    def action_restart(self) -> None:
        if simulation := simulation_of(self.session):
            simulation.show("steering")
            self._live.invite(True)

    def action_hand_back(self) -> None:
        if simulation := simulation_of(self.session):
            simulation.show("moves")

    def action_page(self, step: int) -> None:
        was_live = not self._page
        self._open((self._page + step) % len(_PAGES))
        if was_live and self.session.model and not self._chosen:
            for batch, _ in stored_batches(self.session.project.takes, self._live.judged)[:1]:
                self._judge(batch)

    def action_judge(self) -> None:
        self._learned()
        self._live.hear(self.session)

        def chosen(batch: Batch) -> None:
            self._chosen = True
            self._judge(batch)

        choose_batch(self, self._live.judged, self._offline.current if self._page else None, chosen)

    def action_tolerate(self, way: int) -> None:
        further = [each for each in _TOLERANCES[::way] if (each - self.session.tolerance) * way > 0]
        if not further:
            raise AptuiError(f"That is as {'mild' if way > 0 else 'strict'} as it goes.")
        self.session.set_tolerance(further[0])

    def action_export(self) -> None:
        if not (self._batch and self._offline.model and self._offline.judged):
            raise AptuiError("There are no verdicts to export. Press e to judge some takes.")
        export_verdicts(self, self._offline.model, self._offline, self._batch.file)

    def action_learn(self) -> None:
        self.shell.learn()

    def action_swap(self) -> None:
        self._live.toggle_class("-camera")

    def action_turn(self) -> None:
        (self._offline if self._page else self._live).plot.action_turn()

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        """Enter on a live verdict shows where and why."""
        if chosen.rows is self._live.verdicts:
            self._judge(live_batch(self._live.judged), str(chosen.rows.current))

    def _learned(self) -> Model:
        if self.session.model is None:
            raise AptuiError("There is no model to judge with. Press L to learn one.")
        return self.session.model

    def _open(self, page: int) -> None:
        self._page, offline = page, self._offline
        self.query_one(ContentSwitcher).current = "offline" if page else "live"
        offline.set_class(_PAGES[page] == "Confusion", "-confusion").explain()
        self.set_focus((None, offline.verdicts, offline.matrix)[page])
        self._pages.show(page_line(_PAGES, page))

    def _judge(self, batch: Batch, take_id: str | None = None) -> None:
        session = self.session
        self._judged_with = model, tolerance = session.model, session.tolerance
        if not self._page:
            self._open(1)

        def show(judged: list[Judged]) -> None:
            self._batch = batch
            self._offline.show(batch.title, model, judged, session.up)
            for index in (n for n, each in enumerate(judged) if each.take.id == take_id):
                self._offline.verdicts.select(index)

        if model is None:
            show([])
            return
        self.shell.start_job(
            "Evaluating",
            lambda progress: judge_takes(model, batch.read(progress), tolerance, batch.uncut, progress),
            show,
        )

    def _hint_line(self) -> Line:
        tolerance, simulation = self.session.tolerance, simulation_of(self.session)
        line = [(f"{'stricter' if tolerance < 1 else 'milder'} {tolerance:g}x  ", "notice")] * (tolerance != 1)
        if simulation is None or self._page or simulation.race_done < 1:
            return line
        if simulation.showing == "steering":
            return [*line, ("You drive ←↑↓→", "accent"), ("  Try the wrong way!", "strong")]
        return [*line, ("Press ←↑↓→ to drive the disk yourself", "accent")]
