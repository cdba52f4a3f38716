"""`aptui demo`: the whole path on simulated cameras."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.output import AsciiOption, JsonOption, progress_bars, show, show_json, show_table
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.sim.demo import DemoReport

_ROWS = {
    "legal": "legal moves, known on the right route",
    "unseen": "routes never shown, found new",
    "illegal": "illegal moves, found invalid",
}


def command(
    scenario: Annotated[
        str, typer.Argument(help="intersection, chessboard, roundabout, pick-and-place, cup, or a scenario file.")
    ] = "intersection",
    headless: Annotated[bool, typer.Option("--headless", help="Print the results instead of opening the app.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Other cameras, movers and noise.")] = 0,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the app's takes and model as a new project here.")
    ] = None,
    ascii_only: AsciiOption = False,
    as_json: JsonOption = False,
) -> None:
    """See it work with no hardware: render, track, record, learn and evaluate.

    \b
    Examples:
      aptui demo
      aptui demo chessboard --headless --seed 3
    """
    from aptui.sim.scenarios import load_scenario

    loaded = load_scenario(scenario)
    if not (headless or as_json):
        from aptui.app import run_app
        from aptui.screens.shell import DemoChoice

        run_app(DemoChoice(loaded, seed, keep), ascii_only)
        return

    from aptui.sim.demo import run_demo

    with progress_bars() as progress:
        report = run_demo(loaded, seed, progress)
    if as_json:
        figures = {"tracking_rms_mm": report.tracking_rms_mm, "primitives": len(report.model.grammar.primitives)}
        tallies = {part: asdict(tally) for part, tally in report.tallies.items()}
        show_json({"scenario": report.scenario, "seed": seed, "frames": report.frames, **figures, **tallies})
    else:
        _print(report, ascii_only)


def _print(report: "DemoReport", ascii_only: bool) -> None:
    from aptui.cli.graph import draw
    from aptui.sim.demo import THESIS_RESULTS

    model, thesis = report.model, THESIS_RESULTS.get(report.scenario, {})
    show(f"Tracked {counted(report.frames, 'rendered frame')} to {report.tracking_rms_mm:.2f} mm RMS.")
    show(f"Learned {counted(len(model.grammar.primitives), 'primitive')} from {model.takes} takes with no labels.\n")
    draw(model.grammar, ascii_only)
    show()
    rows = [
        (_ROWS[part], f"{tally.correct} of {tally.total} ({tally.correct / tally.total:.0%})", thesis.get(part, "-"))
        for part, tally in report.tallies.items()
        if tally.total
    ]
    show_table((report.scenario, "aptui, simulated", "the thesis, real cameras"), rows)
