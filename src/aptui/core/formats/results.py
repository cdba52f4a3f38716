"""What a model found, as CSV. A generated motion is a take, so `write_takes` writes it."""

from collections.abc import Iterable, Sequence

from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import write_rows
from aptui.core.learning.evaluation import Evaluation, RouteSummary
from aptui.core.learning.grammar import Grammar, route_text


def write_verdicts(results: Iterable[Evaluation], path: AnyPath) -> None:
    """One row a take, or an episode of a timeline. An invalid one also has the kind and times of its first fault."""
    header = ("id", "label", "verdict", "action", "route", "score", "start", "end", "reason")

    def row(r: Evaluation) -> Sequence[object]:
        fault = (r.fault.kind, r.fault.start, r.fault.end) if r.fault else (None, None, None)
        span = r.times[[0, -1]].tolist() if len(r.times) else (None, None)
        return r.id, r.label, r.verdict, r.action, route_text(r.route), r.score, *span, r.reason, *fault

    write_rows(path, (*header, "fault", "fault_start", "fault_end"), map(row, results))


def write_segments(results: Iterable[Evaluation], grammar: Grammar, path: AnyPath) -> None:
    """One row for each primitive that a take went through. Those of an invalid take are of the nearest legal motion."""
    header = ("id", "label", "verdict", "step", "primitive", "name", "start", "end")
    rows = (
        (r.id, r.label, r.verdict, step, part.primitive, grammar.by_id[part.primitive].name, part.start, part.end)
        for r in results
        for step, part in enumerate(r.segments, 1)
    )
    write_rows(path, header, rows)


def write_state_paths(results: Iterable[Evaluation], path: AnyPath) -> None:
    """One row each time that a take enters a state. States are numbered from 0, as in the state graph."""

    def rows(result: Evaluation) -> Iterable[Sequence[object]]:
        states, times = result.path.tolist(), result.times.tolist()
        return ((result.id, times[n], state) for n, state in enumerate(states) if not n or state != states[n - 1])

    write_rows(path, ("id", "t", "state"), (row for result in results for row in rows(result)))


def write_routes(routes: Iterable[RouteSummary], grammar: Grammar, path: AnyPath) -> None:
    """One row a route. Its primitives' names, and the ids of its typical takes, have semicolons between them."""

    def row(each: RouteSummary) -> Sequence[object]:
        names = "; ".join(grammar.by_id[step].name for step in each.route)
        examples = "; ".join(each.examples)
        return route_text(each.route), names, each.action, each.count, each.share, each.duration, examples

    write_rows(path, ("route", "names", "action", "count", "share", "duration", "examples"), map(row, routes))
