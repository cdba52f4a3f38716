"""Writing what was learned to files, and loading a model from one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aptui.core.errors import AptuiError
from aptui.core.learning.model import Model
from aptui.core.project.folder import Project, is_project
from aptui.screens.base import AppScreen
from aptui.screens.files import ask_input, ask_output

if TYPE_CHECKING:
    from aptui.core.learning.generation.motions import Motion

FIGURE = "End the name with .png, .svg or .pdf."
_GRAPH = "End the name with .dot, .mmd (Mermaid) or .graphml."


class Export(NamedTuple):
    title: str
    name: str
    write: Callable[[Path], object]
    hint: str = ""


def offer_exports(screen: AppScreen, exports: Sequence[Export], source: Path | None = None) -> None:
    """Ask what to write and where. `source` is a file that it came from, which is never overwritten."""
    shell = screen.shell

    def write(export: Export, path: Path) -> None:
        if source and path.exists() and source.exists() and path.samefile(source):
            raise AptuiError(f"The takes were read from {path}. Choose another name.")
        shell.start_job(f"Writing {path.name}", lambda _: export.write(path), lambda _: shell.say(f"Wrote {path}."))

    def ask(export: Export) -> None:
        ask_output(shell, export.title, export.name, lambda path: write(export, path), export.hint)

    screen.choose("Export", [(export.title, export) for export in exports], ask)


def export_model(screen: AppScreen, model: Model, motion: "Motion | None") -> None:
    from aptui.core.formats.figures.graph import plot_grammar
    from aptui.core.formats.figures.matrices import plot_state_transitions, plot_transitions
    from aptui.core.formats.figures.takes import plot_takes
    from aptui.core.formats.graphs import grammar_graph, state_graph, write_graph
    from aptui.core.formats.results import write_routes
    from aptui.core.formats.takes import write_takes

    grammar, takes = model.grammar, screen.session.project.takes.takes("train")
    exports = [
        Export("The model", "model.json", model.save),
        Export("The graph", "graph.dot", lambda path: write_graph(grammar_graph(grammar), path), _GRAPH),
        Export("The graph of states", "states.dot", lambda path: write_graph(state_graph(model), path), _GRAPH),
        Export("The routes", "routes.csv", lambda path: write_routes(model.routes, grammar, path)),
        Export("A figure of the takes", "takes.png", lambda path: plot_takes(model, model.select(takes), path), FIGURE),
        Export("A figure of the graph", "graph.png", lambda path: plot_grammar(grammar, path), FIGURE),
        Export("A figure of the transitions", "matrix.png", lambda path: plot_transitions(grammar, path), FIGURE),
        Export(
            "A figure of the states' matrix", "states.png", lambda path: plot_state_transitions(model, path), FIGURE
        ),
    ]
    if motion:
        exports.insert(0, Export("The motion", "motion.csv", lambda path: write_takes([motion.with_spread()], path)))
    offer_exports(screen, exports)


def load_model(screen: AppScreen) -> None:
    shell, session = screen.shell, screen.session

    def load(path: Path) -> None:
        session.set_model(Model.load(Project.open(path).model_path if is_project(path) else path), "loading a model")
        shell.say(f"Loaded {path}. Press u to undo.")

    hint = "A model file, or another project. It takes the place of this project's model."
    ask_input(shell, "Load a model from", lambda path: shell.start_change("Loading", lambda _: load(path)), hint)
