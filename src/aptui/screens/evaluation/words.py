"""Verdicts in words and colours."""

from collections import Counter
from collections.abc import Iterable

from aptui.core.learning.evaluation import Evaluation, FaultKind
from aptui.core.learning.grammar import route_text
from aptui.widgets.look import VERDICTS

_FAULTS: dict[FaultKind, str] = {
    "path": "off the path",
    "direction": "wrong way",
    "feature": "unusual manner",
    "turn": "illegal turn",
    "start": "wrong start",
    "end": "wrong end",
    "length": "cannot be judged",
}


def tint(result: Evaluation) -> str:
    return VERDICTS[result.verdict][1]


def badge(result: Evaluation) -> str:
    """For example "✓ known"."""
    return f"{VERDICTS[result.verdict][0]} {result.verdict}"


def gist(result: Evaluation, brief: bool = False) -> str:
    """What a take was, or why it is invalid."""
    if result.fault:
        return _FAULTS[result.fault.kind] if brief else result.reason
    return (result.verdict == "known" and result.action) or route_text(result.route)


def tally(results: Iterable[Evaluation]) -> str:
    counts = Counter[str](result.verdict for result in results)
    return "  ".join(f"{symbol} {counts[name]:,} {name}" for name, (symbol, _) in VERDICTS.items() if counts[name])
