"""Finding the objects to track when nobody has pointed at them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import islice

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Frame, Source
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.geometry.rig import Rig
from aptui.core.geometry.traces import nearest
from aptui.core.geometry.triangulation import epipolar_misses
from aptui.core.progress import Progress, silent
from aptui.core.threads import side_by_side
from aptui.core.tracking.discovery.colours import Glimpse, Mover, Spot, colour_name, find_movers, hue_angle, is_dull
from aptui.core.vision.objects import Appearance, ColouredObject

log = logging.getLogger(__name__)

_GLIMPSES = 48
_PLACES, _SECONDS_AT_A_PLACE = 8, 6.0  # a longer recording is only dipped into
_SAME_HUE = np.radians(30)  # cameras balance white differently
_FAINT = 0.4  # of the best contrast, below which a mover is taken for part of the scene

_Choice = dict[int, tuple[int, Spot]]
"""One object's sample in each camera that shows it: the glimpse's number, and the spot."""


def discover_objects(frames: Sequence[Sequence[Frame]], rig: Rig | None) -> list[ColouredObject]:
    """The distinctly coloured things that move in each camera's frames, named by colour; it may be none.

    A dozen frames a camera, over a few seconds of motion, are enough, and the cameras must stand still. Things are
    paired across cameras by colour, and look-alikes by the rig's geometry. Skin and black are a last resort.
    """
    glimpses = [[Glimpse.of(frame) for frame in own[:: 1 + len(own) // _GLIMPSES]] for own in frames]
    by_index = [{frame.index: frame for frame in own} for own in frames]
    movers = [find_movers(own) if own else [] for own in glimpses]
    return _objects(glimpses, movers, rig, lambda camera, index: by_index[camera][index])


def discover_in_recordings(
    sources: Sequence[Source], rig: Rig | None, progress: Progress = silent
) -> list[ColouredObject]:
    """Like `discover_objects`, but it logs what it chose, and finding nothing is an error."""
    seconds = min((source.frame_count or np.inf) / source.rate for source in sources)

    def look(index: int, report: Progress) -> tuple[list[Glimpse], list[Mover]]:
        glimpses = _glimpses(sources[index], seconds, report)
        return glimpses, find_movers(glimpses)

    glimpses, movers = zip(*side_by_side("Looking for objects", len(sources), look, progress), strict=True)
    objects = _objects(glimpses, movers, rig, lambda camera, index: frame_at(sources[camera], index))
    if not objects:
        names = " and ".join(source.name for source in sources)
        raise AptuiError(
            f"Found no distinctly coloured thing that moves in {names}. Point at one with a box (--object)."
        )
    for thing in objects:
        places = [
            f"{sample.box}@{sample.frame} in {source.name}"
            for source, appearance in zip(sources, thing.appearances, strict=True)
            for sample in appearance.samples
        ]
        log.info("Found the object %s, at %s.", thing.name, " and ".join(places))
    return objects


def _glimpses(source: Source, seconds: float, progress: Progress) -> list[Glimpse]:
    """Glimpses at about the same times in every source that lasts `seconds` or more."""
    if not _PLACES * _SECONDS_AT_A_PLACE < seconds < np.inf:
        with closing(source.frames()) as frames:
            return _spread(frames, _GLIMPSES, lambda done: progress("", done, source.frame_count))
    glimpses, length = [], round(_SECONDS_AT_A_PLACE * source.rate)
    for place, start in enumerate(np.linspace(0, seconds - _SECONDS_AT_A_PLACE, _PLACES)):
        progress("", place, _PLACES)
        with closing(source.frames(round(start * source.rate))) as frames:
            glimpses += _spread(islice(frames, length), _GLIMPSES // _PLACES, lambda _: None)
    return glimpses


def _spread(frames: Iterable[Frame], about: int, report: Callable[[int], None]) -> list[Glimpse]:
    """About so many glimpses, evenly spread over frames whose number is not known."""
    glimpses, stride = [], 1
    for number, frame in enumerate(frames):
        if number % stride == 0:
            glimpses.append(Glimpse.of(frame))
            if len(glimpses) > 1.5 * about:
                glimpses, stride = glimpses[::2], 2 * stride
        report(number)
    return glimpses


def _objects(
    glimpses: Sequence[Sequence[Glimpse]],
    movers: Sequence[Sequence[Mover]],
    rig: Rig | None,
    fetch: Callable[[int, int], Frame],
) -> list[ColouredObject]:
    objects, names = [], Counter[str]()
    for group in _worth_tracking(_by_colour(movers), len(glimpses)):
        colour = colour_name(_colour(group))
        for choice in _choices(group, glimpses, rig):
            names[colour] += 1
            learned = {
                camera: Appearance().with_sample(fetch(camera, glimpses[camera][number].index), spot.box)
                for camera, (number, spot) in choice.items()
            }
            # A camera that gave no good look at the object may still see it later.
            borrowed = next(iter(learned.values())).model_copy(update={"samples": ()})
            appearances = tuple(learned.get(camera, borrowed) for camera in range(len(glimpses)))
            name = colour if names[colour] == 1 else f"{colour}{names[colour]}"
            objects.append(ColouredObject(name=name, appearances=appearances))
    return objects


def _colour(group: dict[int, Mover]) -> Floats:
    return np.asarray(np.median([mover.colour for mover in group.values()], axis=0))


def _by_colour(movers: Sequence[Sequence[Mover]]) -> list[dict[int, Mover]]:
    """Movers of one colour, by camera."""
    from scipy.optimize import linear_sum_assignment

    groups: list[dict[int, Mover]] = []
    for camera, own in enumerate(movers):
        pairs = [[(_colour(group), mover.colour) for group in groups] for mover in own]
        angles = np.array([[hue_angle(*pair) for pair in row] for row in pairs]).reshape(len(own), len(groups))
        unlike = np.array([[is_dull(a) != is_dull(b) for a, b in row] for row in pairs]).reshape(angles.shape)
        costs = np.minimum(angles + unlike * _SAME_HUE / 2, _SAME_HUE)
        joins = dict(np.transpose(linear_sum_assignment(costs)).tolist())
        for row, mover in enumerate(own):
            if row in joins and costs[row, joins[row]] < _SAME_HUE:
                groups[joins[row]][camera] = mover
            else:
                groups.append({camera: mover})
    return groups


def _worth_tracking(groups: Sequence[dict[int, Mover]], cameras: int) -> list[dict[int, Mover]]:
    shared = [group for group in groups if len(group) >= min(2, cameras)]
    things = [group for group in shared if not is_dull(_colour(group))] or shared[:1]
    contrasts = [np.median([mover.contrast for mover in group.values()]) for group in things]
    return [group for group, contrast in zip(things, contrasts, strict=True) if contrast >= _FAINT * max(contrasts)]


def _choices(group: dict[int, Mover], glimpses: Sequence[Sequence[Glimpse]], rig: Rig | None) -> list[_Choice]:
    """A sample of each thing that has this colour. Look-alikes are all sampled at one moment."""
    count = min(mover.count for mover in group.values())
    if count > 1:
        lead = next(iter(group))
        times = np.array([glimpse.time for glimpse in glimpses[lead]])
        numbers = {camera: nearest(np.array([g.time for g in glimpses[camera]]), times).tolist() for camera in group}
        moments = [{camera: numbers[camera][moment] for camera in group} for moment in range(len(times))]
        whole = [moment for moment in moments if all(len(group[c].spots[n]) == count for c, n in moment.items())]
        if whole:
            return max((_paired(group, moment, rig) for moment in whole), key=lambda paired: paired[0])[1]
    return [{camera: _best_spot(mover) for camera, mover in group.items()}]


def _best_spot(mover: Mover) -> tuple[int, Spot]:
    """The clearest of the spots that are of the usual size, and so neither half hidden nor merged."""
    usual = np.quantile([spot.area for spot in mover.leading], 0.6)
    spots = [(number, spots[0]) for number, spots in enumerate(mover.spots) if spots]
    return max(spots, key=lambda entry: entry[1].merit * min(entry[1].area / usual, usual / entry[1].area))


def _paired(group: dict[int, Mover], moment: dict[int, int], rig: Rig | None) -> tuple[float, list[_Choice]]:
    """Look-alikes paired across cameras at one moment, and how clearly no other pairing fits."""
    from scipy.optimize import linear_sum_assignment

    spots = {camera: sorted(group[camera].spots[n], key=lambda spot: spot.centre[0]) for camera, n in moment.items()}
    centres = {camera: np.array([spot.centre for spot in own]) for camera, own in spots.items()}
    lead, *others = moment
    choices = [{lead: (moment[lead], spot)} for spot in spots[lead]]
    clearness = min(spot.merit for spot in spots[lead])
    for camera in others:
        # Without a rig, only the order from left to right is left to go by.
        misses = 1 - np.eye(len(choices))
        if rig:
            first, second = rig.cameras[lead], rig.cameras[camera]
            points = first.undistort(centres[lead])[:, None], second.undistort(centres[camera])[None]
            misses = np.abs(epipolar_misses(first, second, *points))
        rows, columns = linear_sum_assignment(misses)
        for row, column in zip(rows, columns, strict=True):
            choices[row][camera] = moment[camera], spots[camera][column]
        worst, misses[rows, columns] = misses[rows, columns].max(), np.inf
        clearness *= misses.min() / (worst + 1)
    return clearness, choices
