"""Tracking whole recordings, in one call."""

import logging
import os
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing

from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.sources import SourceSettings, frame_at, open_source
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.rigs.files import read_rig
from aptui.core.geometry.consistency.view import ViewWatch
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.geometry.triangulation import Triangulation
from aptui.core.progress import Progress, silent
from aptui.core.text import counted
from aptui.core.threads import side_by_side
from aptui.core.tracking.causal.tracker import detect
from aptui.core.tracking.discovery.objects import discover_in_recordings
from aptui.core.tracking.refinement.refine import Refinement, refine
from aptui.core.vision.objects import ColouredObject, ViewSettings, add_sample

log = logging.getLogger(__name__)

AnySource = Source | SourceSettings | AnyPath


class _Watched:
    """A source whose frames also pass a `ViewWatch`, so that nothing is decoded twice."""

    def __init__(self, source: Source, camera: Camera) -> None:
        self._source, self.watch = source, ViewWatch(camera)
        self.name, self.size, self.rate, self.live = source.name, source.size, source.rate, source.live

    @property
    def frame_count(self) -> int | None:
        return self._source.frame_count

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        with closing(self._source.frames(start)) as frames:
            for frame in frames:
                self.watch.see(frame)
                yield frame

    def close(self) -> None:
        self._source.close()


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
        matched = rig_for(rig, opened)
        things = objects or discover_in_recordings(opened, matched, progress)
        _check_objects(things, len(opened))
        settings = [*views, *[ViewSettings()] * len(opened)]
        watched = list(map(_Watched, opened, matched.cameras)) if matched else []
        read: Sequence[Source] = watched or opened
        sightings = side_by_side(
            "Tracking", len(read), lambda k, report: detect(read[k], things, k, report, settings[k]), progress
        )
    for source in watched:
        if source.watch.moved_at is not None:
            raise AptuiError(
                f"The camera of {source.name} was bumped or moved: its whole picture has shifted by about "
                f"{source.watch.moved_at:.0f} s. Cut the recording before that, or calibrate again."
            )
    result = refine(sightings, matched, offsets, triangulation)
    if result.fault:
        raise AptuiError(result.fault)
    if not any(map(len, result.tracks)):
        where = " by two cameras at once" if len(opened) > 1 else ""
        raise AptuiError(f"Nothing was seen{where}. Put each box well inside the same object in every source.")
    for camera in result.quality:
        if camera.clock.error is None:
            log.info("The motion does not show the time offset of %s, so its timestamps are kept.", camera.camera)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result


def rig_for(rig: Rig | AnyPath | None, sources: Sequence[Source]) -> Rig | None:
    """The rig with one camera for each of these recordings, after checking that they can be tracked together."""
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


def with_colours(thing: ColouredObject, sources: Sequence[Source]) -> ColouredObject:
    """The object after learning from its samples in these recordings, so that it can be saved and used with others."""
    for index, (source, appearance) in enumerate(zip(sources, thing.appearances, strict=True)):
        for sample in () if appearance.colours else appearance.samples:
            thing = add_sample(thing, index, frame_at(source, sample.frame), sample.box)
    return thing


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
