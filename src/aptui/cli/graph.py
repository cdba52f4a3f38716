"""`aptui graph`: the grammar in the terminal, or for other tools."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aptui.cli.shared.inputs import model_from, model_path, refuse_overwriting
from aptui.cli.shared.output import AsciiOption, say, show, show_table
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.learning.grammar import Grammar


def command(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A model, or a project.")],
    ascii_only: AsciiOption = False,
    form: Annotated[
        Literal["dot", "mermaid", "graphml"] | None, typer.Option("--format", help="Print this instead of a drawing.")
    ] = None,
    states: Annotated[bool, typer.Option("--states", help="Export the states instead of the primitives.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Export to a .dot, .mmd or .graphml file.")
    ] = None,
) -> None:
    """Draw the graph of primitives, or export it as DOT, Mermaid or GraphML.

    Each box is a primitive, and each line runs to an arrowhead on one that may follow it.

    \b
    Examples:
      aptui graph model.json
      aptui graph model.json --format dot | dot -Tsvg -o grammar.svg
      aptui graph model.json --states -o states.graphml
    """
    from aptui.core.formats.graphs import grammar_graph, graph_text, state_graph, write_graph

    if states and not (form or output):
        raise AptuiError("The states can be exported but not drawn. Add --format dot, or -o states.graphml.")
    refuse_overwriting(output, [model_path(model_file)])
    model = model_from(model_file)
    if not (form or output):
        draw(model.grammar, ascii_only or not sys.stdout.encoding.lower().startswith("utf"))
        return
    graph = state_graph(model) if states else grammar_graph(model.grammar)
    if output:
        write_graph(graph, output, form)
        say(f"Wrote {output}.")
    elif form:
        sys.stdout.write(graph_text(graph, form))


def draw(grammar: "Grammar", ascii_only: bool) -> None:
    from aptui.core.drawing.cells import to_ascii
    from aptui.core.drawing.graph import draw_grammar, legend

    room = shutil.get_terminal_size().columns
    drawing = draw_grammar(grammar, room)
    show(f"{drawing.text(ascii_only)}\n\n{legend(ascii_only)}\n")
    rows = [(p.id, p.name, " ".join(grammar.successors(p.id)) or "-") for p in grammar.primitives]
    show_table(("primitive", "name", "followed by"), ([*map(to_ascii, row)] if ascii_only else row for row in rows))
    if drawing.width > room and sys.stdout.isatty():
        say(f"The drawing is {drawing.width} columns wide. Pipe it into 'less -S' to scroll it.")
