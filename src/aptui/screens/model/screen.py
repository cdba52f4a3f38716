"""Screen 4: learning a model, and looking into it."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from aptui.core.errors import AptuiError
from aptui.core.learning.digest import digest
from aptui.core.learning.grammar import route_text
from aptui.core.learning.model import Model
from aptui.core.motion import Take
from aptui.core.text import counted
from aptui.screens.base import AppScreen
from aptui.screens.cameras.parts import Line, Lines
from aptui.screens.model.making import generate_motion, plan_route
from aptui.screens.model.parts import ModelPlot, page_line
from aptui.screens.model.selection import Selection, of_primitive
from aptui.screens.model.settings import learner_settings, relearn_with
from aptui.screens.model.tables import PAGES, Tables
from aptui.screens.model.transfer import export_model, load_model
from aptui.screens.model.welcome import Welcome
from aptui.screens.settings import SettingsDialog
from aptui.widgets.graph_view import GraphView
from aptui.widgets.matrix import Matrix
from aptui.widgets.row_list import RowList

if TYPE_CHECKING:
    from aptui.core.session import Session

_DETAILS = (0.1, 0.15, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 4.5, 7.0, 10.0)
_LAYERS = {
    "Takes and Gaussians": (True, True),
    "Takes": (True, False),
    "Gaussians": (False, True),
    "Primitives": (False, False),
}
_NEED_A_MODEL = ("page", "name", "keep", "detail", "plan", "generate", "export", "layers", "turn", "enlarge")


class ModelScreen(AppScreen):
    """L learns from the training takes, with nothing to tune. A primitive is a piece of motion that takes share, and
    the graph shows which may follow which. What you select in the graph or in a table is lit in the plot too. Tab
    moves between them. The model is saved at once, and u brings back the one before."""

    POLLS_A_SECOND = 4
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("L", "learn", "Learn", priority=True, tooltip="Learn a model from the training takes"),
        Binding("t", "page(1)", "Table", tooltip="Next table: routes, takes set aside, states, transition matrix"),
        Binding("T", "page(-1)", "The table before", show=False),
        Binding("e", "name", "Name", tooltip="Rename the primitive, or name the route as an action"),
        Binding("space", "keep", "Keep", tooltip="Keep a take that was set aside, or let it go again"),
        Binding("C", "detail(-1)", "Coarser: merge paths that lie close", show=False),
        Binding("F", "detail(1)", "Finer: tell closer paths apart", show=False),
        Binding("p", "plan", "Plan", tooltip="Plan the best route between two places"),
        Binding("m", "generate", "Motion", tooltip="Generate a motion for an action or a route"),
        Binding("o", "export", "Export", tooltip="Export the model, its graph, a figure or the generated motion"),
        Binding("i", "load", "Load a model file", show=False),
        Binding("w", "layers", "Show or hide the takes and the Gaussians", show=False),
        Binding("v", "turn", "View from above or from the side", show=False),
        Binding("f", "enlarge", "Enlarge the plot, or shrink it again", show=False),
        Binding("s", "settings", "Settings", tooltip="Space, fragments, objects, features and method"),
    ]
    DEFAULT_CSS = """
    ModelScreen #learned { display: none; }
    ModelScreen.-learned #learned { display: block; }
    ModelScreen.-learned Welcome { display: none; }
    ModelScreen Lines { text-wrap: nowrap; text-overflow: ellipsis; padding: 0 1; }
    ModelScreen .summary, ModelScreen .pages { height: 1; }
    ModelScreen .about { height: 2; }
    ModelScreen #left { width: 60%; }
    ModelScreen.-low .pages { dock: top; padding: 0; }
    ModelScreen.-narrow #left { width: 54; }
    ModelScreen GraphView { height: 19; }
    ModelScreen Tables { height: 1fr; }
    ModelScreen.-low GraphView { height: 1fr; display: none; }
    ModelScreen.-low.-graph GraphView { display: block; }
    ModelScreen.-low.-graph Tables, ModelScreen.-enlarged #left { display: none; }
    """

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._graph, self._plot, self._tables = GraphView(classes="panel"), ModelPlot(classes="panel"), Tables()
        self._summary, self._pages, self._about = Lines("summary"), Lines("pages"), Lines("about")
        self._model: Model | None = None
        self._takes: dict[str, Take] = {}
        self._selection = Selection()
        self._inputs: object = None
        self._stale, self._layers = False, 0
        self.add_class("-graph")

    def compose_body(self) -> ComposeResult:
        self._graph.border_title = "Graph"
        yield Welcome()
        with Vertical(id="learned"):
            yield self._summary
            with Horizontal():
                with Vertical(id="left"):
                    yield from (self._graph, self._pages, self._tables)
                yield self._plot
            yield self._about

    def poll(self) -> None:
        session, project = self.session, self.session.project
        inputs = session.model, project.takes.version, project.settings.learner, session.up
        if inputs != self._inputs:
            self._inputs = inputs
            self._refill(session.model)
        if self._model is None:
            self.query_one(Welcome).follow(session, any(job.title == "Learning" for job in self.shell.jobs))
            return
        self._summary.show(self._summary_line(self._model))
        pages = self._page_titles()
        self._pages.show(page_line(pages.values(), list(pages).index(self._page)))
        self._about.show(*self._selection.lines)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._model is None:
            return action not in _NEED_A_MODEL
        return action not in ("keep", "name") or (action == "keep") == (self._page == "aside")

    def action_learn(self) -> None:
        self.shell.learn()

    def action_page(self, step: int) -> None:
        pages = list(self._page_titles())
        page = pages[(pages.index(self._page) + step) % len(pages)]
        self.remove_class("-enlarged").set_class(page == "graph", "-graph")
        self._tables.current = "primitives" if page == "graph" else page
        self.set_focus(self._graph if page == "graph" else self._tables.visible_content)
        self._follow_table()
        self.refresh_bindings()

    def action_name(self) -> None:
        model, session = self._learned(), self.session
        if summary := next((each for each in model.routes if each.route == self._selection.route), None):

            def name_route(text: str) -> None:
                session.set_model(self._learned().name_route(summary.route, text), "naming a route")

            hint = "Takes that go this way get this action. Empty removes the name."
            self.ask(f"Action for {route_text(summary.route)}", name_route, summary.action or "", hint)
        elif name := self._selection.primitive:

            def rename(text: str) -> None:
                session.set_model(self._learned().rename_primitive(name, text), f"renaming {name}")

            self.ask(f"Name for {name}", rename, model.grammar.by_id[name].name, "Learning again keeps the name.")
        else:
            raise AptuiError("Select a primitive, or a route in the table of routes.")

    def action_keep(self) -> None:
        if (name := self._tables.take_id) not in self._takes:
            raise AptuiError("There is no training take to keep here.")
        keep = {*self.session.project.settings.learner.keep} ^ {name}
        relearn_with(self, f"{'keeping' if name in keep else 'letting go of'} take {name}", keep=sorted(keep))

    def action_detail(self, way: int) -> None:
        now = self.session.project.settings.learner.detail
        if not (further := [detail for detail in _DETAILS[::way] if (detail - now) * way > 0]):
            raise AptuiError(f"That is as {'fine' if way > 0 else 'coarse'} as it goes.")
        relearn_with(self, "the change of detail", detail=further[0])

    def action_plan(self) -> None:
        plan_route(self, self._learned(), self._selection.primitive, self._select)

    def action_generate(self) -> None:
        generate_motion(self, self._learned(), self._selection, self._select)

    def action_export(self) -> None:
        export_model(self, self._learned(), self._selection.motion)

    def action_load(self) -> None:
        load_model(self)

    def action_layers(self) -> None:
        self._layers = (self._layers + 1) % len(_LAYERS)
        self._draw_plot()

    def action_turn(self) -> None:
        self._plot.action_turn()

    def action_enlarge(self) -> None:
        self.toggle_class("-enlarged")
        if self.has_class("-enlarged"):
            self.set_focus(self._plot)
        else:
            self.action_page(0)

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog("Learning", lambda: learner_settings(self)))

    def on_graph_view_selected(self, selected: GraphView.Selected) -> None:
        if self._model and selected.primitive in self._model.grammar.by_id:
            self._select(self._model, of_primitive(self._model, selected.primitive))

    def on_row_list_changed(self, changed: RowList.Changed) -> None:
        if changed.rows is self._tables.visible_content:
            self._follow_table()

    def on_matrix_selected(self, _: Matrix.Selected) -> None:
        self._follow_table()

    def on_graph_view_chosen(self, chosen: GraphView.Chosen) -> None:
        with self.shell.explaining():
            self._select(self._learned(), of_primitive(self._learned(), chosen.primitive))
            self.action_name()

    async def on_row_list_chosen(self) -> None:
        await self.app.run_action("keep" if self._page == "aside" else "name", self)

    @property
    def _page(self) -> str:
        """A low terminal has no room for the graph above the tables, so there it is a page too."""
        return "graph" if self.has_class("-low", "-graph") else self._tables.current or ""

    def _page_titles(self) -> dict[str, str]:
        aside = f"Aside {len(self._model.outliers)}" if self._model and self._model.outliers else "Aside"
        return ({"graph": "Graph"} if self.has_class("-low") else {}) | PAGES | {"aside": aside}

    def _learned(self) -> Model:
        if self.session.model is None:
            raise AptuiError("There is no model yet. Press L to learn one.")
        return self.session.model

    def _refill(self, model: Model | None) -> None:
        takes, learner = self.session.project.takes.takes("train"), self.session.project.settings.learner
        before, self._model, self._takes = self._model, model, {take.id: take for take in takes}
        self.set_class(model is not None, "-learned")
        self._graph.show(model.grammar if model else None)
        self._draw_plot()
        if model:
            self._stale = model.learned_from not in ("", digest(takes, learner))
            aside = {outlier.id for outlier in model.outliers}
            self._tables.show(model, [name for name in learner.keep if name in self._takes and name not in aside])
        if model is not before:
            self._follow_table()
            self.refresh_bindings()
            if not (model and before):
                self.set_focus(self._graph if model else None)

    def _draw_plot(self) -> None:
        title, (takes, gaussians) = list(_LAYERS.items())[self._layers]
        self._plot.border_title, self._plot.border_subtitle = title, "w layers  f enlarges"
        self._plot.show_model(self._model, self.session.up, list(self._takes.values()) * takes, gaussians)

    def _follow_table(self) -> None:
        if self._model:
            with self.shell.explaining():
                self._select(self._model, self._tables.selected(self._model, self._takes))

    def _select(self, model: Model, selection: Selection) -> None:
        if model is not self._model:  # a plan or a motion of the model before
            return
        self._selection = selection
        self._graph.select(selection.primitive)
        self._graph.light(route=selection.route)
        self._plot.highlight(*selection.shapes)
        if selection.primitive:
            self._tables.follow(model, selection.primitive)
        self.poll()

    def _summary_line(self, model: Model) -> Line:
        counts = {"primitive": len(model.grammar.primitives), "route": len(model.routes)}
        made = ", ".join(counted(count, noun) for noun, count in counts.items())
        if self._stale:
            return [(made, "strong"), ("  Takes or settings have changed: L learns again", "notice")]
        states = f", {counted(len(model.states), 'state')}" * self.has_class("-wide")
        detail = f"  detail {self.session.project.settings.learner.detail:g}: C coarser, F finer"
        return [(made + states, "strong"), (f" from {counted(model.takes, 'take')}", ""), (detail, "muted")]
