"""`aptui simulate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from aptui.cli.shared.output import progress_bars, show
from aptui.core.errors import AptuiError
from aptui.core.text import counted


def command(
    scenario: Annotated[
        str, typer.Argument(help="intersection, chessboard, roundabout, pick-and-place, cup, or a TOML file.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    seed: Annotated[int, typer.Option(min=0, help="Decides the movers, the lenses and the noise.")] = 0,
    part: Annotated[Literal["train", "legal", "unseen", "illegal"], typer.Option(help="Which takes.")] = "train",
    count: Annotated[int | None, typer.Option(min=1, help="How many takes, if not the scenario's own number.")] = None,
    stops: Annotated[float, typer.Option(min=0, max=1, help="The share of takes that wait on the way.")] = 0.0,
    takes_only: Annotated[bool, typer.Option("--takes-only", help="Write takes, and no video.")] = False,
    misfits: Annotated[float, typer.Option(min=0, max=1, help="With --takes-only: the share that is illegal.")] = 0.0,
    fragments: Annotated[float, typer.Option(min=0, max=1, help="With --takes-only: the share cut short.")] = 0.0,
    returns: Annotated[bool, typer.Option("--returns", help="Carry the disk back in view between takes.")] = False,
    fault: Annotated[
        list[str] | None, typer.Option(help="hand, shadows, light, late, lookalike or blur. May be repeated.")
    ] = None,
) -> None:
    """Write a simulated project with stereo videos, or takes alone. The truth lies beside them.

    \b
    aptui simulate intersection streets
    aptui simulate roundabout laps --takes-only --count 1000
    """
    from aptui.sim.export import refuse_occupied, write_project, write_true_takes
    from aptui.sim.scenarios import load_scenario

    if takes_only and (returns or fault):
        raise AptuiError("--returns and --fault change the videos. Leave them out, or leave out --takes-only.")
    if not takes_only and (misfits or fragments):
        raise AptuiError("--misfits and --fragments apply to takes without video. Add --takes-only.")
    refuse_occupied(folder)
    chosen = load_scenario(scenario)
    count = count or chosen.count(part) or 1  # Asking an empty part for a take says that it is empty.
    with progress_bars() as progress:
        if takes_only:
            from aptui.sim.takes import simulate_takes

            takes = simulate_takes(
                chosen, part, count, seed, misfits=misfits, fragments=fragments, stops=stops, progress=progress
            )
            write_true_takes(takes, folder)
            result = f"Wrote {counted(len(takes), 'take')} to {folder / 'takes.csv'}."
        else:
            from aptui.sim.faults import Faults
            from aptui.sim.simulation import Simulation

            faults = Faults.named(fault or ())
            simulation = Simulation(chosen, seed, {part: count}, faults=faults, stops=stops, returns=returns)
            write_project(simulation, folder, progress)
            moves = counted(len(simulation.truth.moves), "move")
            result = f"Wrote a project with {moves} in {simulation.truth.duration:.0f} s of video to {folder}."
    show(result)
