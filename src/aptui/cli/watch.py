"""`aptui watch`: live events as JSON lines."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.record import CutAtOption, PauseOption, ZonesOption, with_options
from aptui.cli.shared.inputs import model_from
from aptui.cli.shared.judging import ToleranceOption
from aptui.cli.shared.output import say, show_json
from aptui.cli.shared.track_objects import Objects, objects_from
from aptui.core.errors import AptuiError
from aptui.core.text import counted

if TYPE_CHECKING:
    from aptui.core.project.folder import Project
    from aptui.core.vision.objects import ColouredObject


def command(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="PROJECT | SOURCE...", help="A project, or a camera, URL or video for each view."),
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Judge with this model.  [default: the project's]")] = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Report a timeline of actions, for motion with no rests between them.")
    ] = False,
    tolerance: ToleranceOption = 1.0,
    record: Annotated[bool, typer.Option("--record", help="Also store the takes in the project.")] = False,
    video: Annotated[bool, typer.Option("--video", help="Also save the raw video of cameras in the project.")] = False,
    label: Annotated[str | None, typer.Option(help="The label of the takes stored.")] = None,
    cut_at: CutAtOption = None,
    zones: ZonesOption = None,
    pause: PauseOption = None,
    calibration: Annotated[Path | None, typer.Option(metavar="RIG", help="The calibration of the sources.")] = None,
    object_texts: Objects = None,
    into: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Make a project of the sources here, and record into it.")
    ] = None,
    simulate: Annotated[
        str | None, typer.Option(metavar="SCENARIO", help="Watch the simulator play its tests, in place of sources.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The simulator's seed.")] = 0,
    real_time: Annotated[bool, typer.Option("--real-time", help="Play recordings at their own pace.")] = False,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Print what happens before the cameras as JSON lines: samples, likely actions, alarms and verdicts.

    A project that is recorded into keeps --cut-at, --zone and --pause as its settings.

    \b
    Examples:
      aptui watch pouring | ./robot
      aptui watch 0 1 --calibration rig.toml --into pouring --video
      aptui watch --simulate intersection --model model.json --seconds 30
    """
    from aptui.core.live.watching import watch
    from aptui.core.project.folder import Project, is_project
    from aptui.core.recording.settings import RecorderSettings
    from aptui.core.session import Session

    inputs = inputs or ([] if simulate else ["."])
    given_project = len(inputs) == 1 and (is_project(inputs[0]) or inputs[0] == ".")
    if given_project and (calibration or object_texts or into):
        raise AptuiError("A project has its own rig and objects. Give --calibration, --object or --into with sources.")
    if (record or video) and not (given_project or into):
        raise AptuiError("There is no project to record into. Name a new one with --into DIR.")
    if simulate and inputs:
        raise AptuiError("The simulator stands in for the sources. To judge it with a project's model, give --model.")
    if given_project and not model and (own := Project.open(inputs[0]).model_path).exists():
        model = own  # a damaged one must stop the command, or its reader would wait for verdicts in vain
    chosen_model, objects = model_from(model) if model else None, objects_from(object_texts or [])

    with_options(RecorderSettings(), zones, cut_at=cut_at, pause=pause)  # a mistake must not leave a new project

    with ExitStack() as exits:
        kept = Path(inputs[0]) if given_project else into
        folder = kept or Path(exits.enter_context(TemporaryDirectory(prefix="aptui-watch-")))
        if simulate:
            from aptui.sim.demo_session import SimulatedSession

            session: Session = SimulatedSession(folder, simulate, seed)
        else:
            project = Project.open(folder) if given_project else _new_project(folder, inputs, calibration, objects)
            session = Session(project, writer=record or not given_project, real_time=real_time)
        exits.enter_context(session)
        if cut_at or zones or pause is not None:
            session.update(recorder=with_options(session.project.settings.recorder, zones, cut_at=cut_at, pause=pause))
        if video:
            session.project.settings = session.project.settings.model_copy(update={"keep_video": True})
        session.model, session.tolerance = chosen_model or session.model, tolerance
        session.file(armed=bool(record or into), label=session.filing.label if label is None else label)
        events = watch(session, continuous=continuous, seconds=seconds, stop=exits.enter_context(_signals()))
        for event in exits.enter_context(closing(events)):
            show_json(event.to_json())
        if session.filing.armed:
            say(f"The project {folder} now has {counted(len(session.project.takes.entries()), 'take')}.")


def _new_project(
    folder: Path, inputs: list[str], calibration: Path | None, objects: "list[ColouredObject]"
) -> "Project":
    from aptui.core.capture.sources import SourceSettings, opened_sources
    from aptui.core.formats.rigs.files import read_rig
    from aptui.core.geometry.matching import match_rig
    from aptui.core.project.folder import Project

    if len(inputs) > 1 and not calibration:
        raise AptuiError("Several sources need --calibration RIG. Make one with 'aptui calibrate'.")
    rig = read_rig(calibration) if calibration else None
    with opened_sources(inputs) as opened:  # a mistake must not leave a project in the way of the next try
        if rig:
            match_rig(rig, opened)
    sources = [Project(folder).stored_location(SourceSettings(location=location)) for location in inputs]
    project = Project.create(folder, sources=sources, objects=objects)
    project.set_rig(rig)
    return project


@contextmanager
def _signals() -> Iterator[threading.Event]:
    """An event that Ctrl+C, SIGTERM and a dropped connection set, so that the take in progress is kept.

    A second Ctrl+C or SIGTERM acts as usual, which ends a command whose reader has stopped reading.
    """
    stop = threading.Event()

    def ask_to_stop(number: int, _: object) -> None:
        stop.set()
        if number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, before[number])

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        signal.signal(number, ask_to_stop)
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
