"""Writing a simulation to a folder: a project with videos, or takes alone."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import write_rows
from aptui.core.formats.takes import write_takes
from aptui.core.formats.tracks import write_tracks
from aptui.core.progress import Progress, silent
from aptui.sim.scenarios import DISK
from aptui.sim.takes import DECIMALS, TrueTake
from aptui.sim.truth import Move

if TYPE_CHECKING:
    from aptui.sim.simulation import Simulation
    from aptui.sim.studio import SimulatedRecording

_QUALITY = 23
"""x264's own default. A finer one spends most of its time and bits on the sensor's noise."""
_FRAMES_A_STEP = 120


def write_project(simulation: "Simulation", folder: AnyPath, progress: Progress = silent) -> None:
    """Write a project with a video for each camera, the rig and the objects, in a new or empty folder.

    Beside them, and needed by nothing, are `truth.csv` (the true tracks) and `segments.csv` (the true moves).
    """
    from aptui.core.capture.sources import SourceSettings
    from aptui.core.learning.learner import LearnerSettings
    from aptui.core.project.folder import Project

    scenario, truth = simulation.scenario, simulation.truth
    learner = LearnerSettings(
        space=scenario.space, relative_to=scenario.relative_to, object=DISK if scenario.props else ""
    )
    with _filled_whole(folder) as path:
        project = Project.create(path, objects=simulation.objects, learner=learner)
        project.set_rig(simulation.rig)
        videos = _write_videos(simulation.sources, project.videos, progress)
        project.update(sources=[SourceSettings(location=video.relative_to(path).as_posix()) for video in videos])
        write_tracks([truth.track(name) for name in (DISK, *scenario.props)], path / "truth.csv")
        _write_segments(((str(number), move) for number, move in enumerate(truth.moves, 1)), path)


def write_true_takes(takes: Sequence[TrueTake], folder: AnyPath) -> None:
    """Write `takes.csv`, and the true `segments.csv`, in a new or empty folder."""
    with _filled_whole(folder) as path:
        write_takes([replace(take, times=take.times.round(DECIMALS)) for take in takes], path / "takes.csv")
        _write_segments(((take.id, take) for take in takes), path)


def refuse_occupied(folder: AnyPath) -> None:
    """Raise unless nothing is at the path, or an empty folder."""
    path = Path(folder)
    try:
        occupied = path.exists() and (not path.is_dir() or any(path.iterdir()))
    except OSError as error:
        raise AptuiError(f"Cannot use {folder}: {error.strerror}. Choose another folder.") from error
    if occupied:
        raise AptuiError(f"{folder} already exists and is not an empty folder. Choose a new one.")


@contextmanager
def _filled_whole(folder: AnyPath) -> Iterator[Path]:
    """An empty folder, which is emptied again if the block fails, so that the command can simply be run again."""
    refuse_occupied(folder)
    path = Path(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AptuiError(f"Cannot create {folder}: {error.strerror}. Choose a writable place.") from error
    try:
        yield path
    except BaseException:
        for entry in path.iterdir():
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        raise


def _write_videos(sources: Sequence["SimulatedRecording"], folder: Path, progress: Progress) -> list[Path]:
    """Encode the cameras side by side, a few seconds at a time, so that `progress` is called on this thread."""
    from aptui.core.capture.recording import VideoRecorder

    def write(source: "SimulatedRecording", recorder: VideoRecorder, first: int) -> None:
        for index in range(first, min(first + _FRAMES_A_STEP, source.frame_count)):
            recorder.write(source.frame(index))

    paths = [folder / f"{source.name}.mp4" for source in sources]
    total = max(source.frame_count for source in sources)
    with ExitStack() as stack:
        recorders = [
            stack.enter_context(VideoRecorder(path, source.size, source.rate, _QUALITY, preset="ultrafast"))
            for source, path in zip(sources, paths, strict=True)
        ]
        threads = stack.enter_context(ThreadPoolExecutor(len(sources)))
        for first in range(0, total, _FRAMES_A_STEP):
            progress("Rendering", first, total)
            list(threads.map(write, sources, recorders, [first] * len(sources)))
    return paths


def _write_segments(moves: Iterable[tuple[str, Move | TrueTake]], folder: Path) -> None:
    rows = (
        (
            name,
            move.label,
            move.part,
            primitive,
            *(time and round(time, DECIMALS) for time in (start, end, move.illegal_from)),
        )
        for name, move in moves
        for primitive, start, end in move.segments or [("", float(move.times[0]), float(move.times[-1]))]
    )
    write_rows(folder / "segments.csv", ("id", "label", "part", "primitive", "start", "end", "illegal_from"), rows)
