"""Tracking whole recordings, in one call."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import TypeVar

from aptui.core.capture.frame import Source
from aptui.core.capture.sources import SourceSettings, open_source
from aptui.core.errors import AptuiError, Cancelled
from aptui.core.files import AnyPath
from aptui.core.formats.rigs import read_rig
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.triangulation import Triangulation
from aptui.core.progress import Progress, silent
from aptui.core.text import counted
from aptui.core.tracking.refine import Refinement, refine
from aptui.core.tracking.tracker import detect
from aptui.core.vision.objects import ColouredObject, ViewSettings

log = logging.getLogger(__name__)

AnySource = Source | SourceSettings | AnyPath
Result = TypeVar("Result")

_REPORT_EVERY = 0.1  # seconds


def track(
    sources: Sequence[AnySource] | AnyPath,
    objects: Sequence[ColouredObject] | None = None,
    rig: Rig | AnyPath | None = None,
    progress: Progress = silent,
    *,
    views: Sequence[ViewSettings] = (),
    offsets: Sequence[float] | None = None,
    triangulation: Triangulation = "reprojection",
) -> Refinement:
    """Follow objects through recordings, one for each camera, which need not be in step or of one length.

    With no `objects`, the distinctly coloured things that move are found and named. `views` are each camera's picture
    settings; the rest is as for `refine`. Swapped cameras, or one that has moved since the calibration, are refused.
    """
    with ExitStack() as stack:
        opened = [
            stack.enter_context(closing(open_source(source)))
            if isinstance(source, SourceSettings | str | os.PathLike)
            else source
            for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)
        ]
        matched = _matched(rig, opened)
        things = objects or _discovered(opened, matched, progress)
        _check_objects(things, len(opened))
        settings = [*views, *[ViewSettings()] * len(opened)]
        sightings = _side_by_side(
            opened, lambda index, report: detect(opened[index], things, index, report, settings[index]), progress
        )
    result = refine(sightings, matched, offsets, triangulation)
    if result.fault:
        raise AptuiError(result.fault)
    if not any(map(len, result.tracks)):
        where = " by two cameras at once" if len(opened) > 1 else ""
        raise AptuiError(f"Nothing was seen{where}. Put each box well inside the same object in every source.")
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def _matched(rig: Rig | AnyPath | None, sources: Sequence[Source]) -> Rig | None:
    if not sources:
        raise AptuiError("There is no source to track. Give a video or an image folder for each camera.")
    for source in sources:
        if source.live:
            raise AptuiError(f"{source.name} is live and has no end. Follow it with `aptui watch` or in the app.")
    if rig is None and len(sources) > 1:
        raise AptuiError(
            f"{len(sources)} sources need a calibration to be combined. Make one with `aptui calibrate` and give it "
            "with --calibration, or track one source in pixels."
        )
    return None if rig is None else match_rig(rig if isinstance(rig, Rig) else read_rig(rig), sources)


def _discovered(sources: Sequence[Source], rig: Rig | None, progress: Progress) -> list[ColouredObject]:
    from aptui.core.tracking.discovery import discover_in_recordings

    return discover_in_recordings(sources, rig, progress)


def _check_objects(objects: Sequence[ColouredObject], cameras: int) -> None:
    names = [thing.name for thing in objects]
    for thing in objects:
        if names.count(thing.name) > 1:
            raise AptuiError(f"Two objects are named {thing.name}. Give each its own name.")
        if len(thing.appearances) != cameras:
            raise AptuiError(
                f"The object {thing.name} is given for {counted(len(thing.appearances), 'camera')}, but there "
                f"{'is' if cameras == 1 else 'are'} {counted(cameras, 'source')}. Give one box for each source."
            )


def _side_by_side(
    sources: Sequence[Source], work: Callable[[int, Progress], Result], progress: Progress, stage: str = "Tracking"
) -> list[Result]:
    """Run `work` on a thread for each source. Progress is reported from this thread, and a failure stops them all."""
    done, totals = [0.0] * len(sources), [float(source.frame_count or 0) for source in sources]
    stop = threading.Event()

    def run(index: int) -> Result:
        def report(_stage: str, amount: float, total: float | None) -> None:
            if stop.is_set():
                raise Cancelled
            done[index], totals[index] = amount, total or 0

        return work(index, report)

    with ThreadPoolExecutor(len(sources)) as pool:
        futures = [pool.submit(run, index) for index in range(len(sources))]
        try:
            while True:
                finished, pending = wait(futures, _REPORT_EVERY, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                progress(stage, sum(done), sum(totals) if all(totals) else None)
                if not pending:
                    return [future.result() for future in futures]
        finally:
            stop.set()
