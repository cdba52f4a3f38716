"""One object in one camera: where to look for it, and which blobs it might be. Points are complex: x + iy."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from aptui.core.arrays import Image
from aptui.core.capture.frame import USUAL_RATE, Frame
from aptui.core.tracking.causal.filters import Filter, start_filter
from aptui.core.tracking.causal.lookalikes import LookAlikes
from aptui.core.tracking.causal.shape import Measurement, Shape
from aptui.core.vision.adaptation import AdaptingColours
from aptui.core.vision.blobs import Blob, find_blobs
from aptui.core.vision.objects import Appearance, Box, LearnedColours, MotionFilter
from aptui.core.vision.patches import Window, read_planes
from aptui.core.vision.streaks import find_streaks

_COAST = 0.7  # seconds for which an unseen object is still expected on its course
_HIDDEN_COAST, _HIDDEN_RANGE = 1.2, 24  # for one that slid behind something: seconds, and radii searched
_SURVEY_PERIOD = 0.5  # seconds between looks at the whole picture while the object is in view
_CELLS_A_RADIUS = 14  # larger objects are read on a coarser grid, so that the cost does not grow with the picture
_SURVEY_CELLS = (3_000, 40_000)  # the fewest and the most; between them, about three to the object's width
_SPECK = 0.01  # of the object's area
_PIECE = 0.3  # of the area; a smaller blob may be noise
_DWINDLED = 1.0  # a loss of log area that distance may explain
_CLEARLY_BETTER = 0.3  # in unlikeness
_MOST_NEWCOMERS = 4
_MOST_GROWTHS = 3
_STREAK_GAP = 0.15  # seconds unseen, after which the course is too uncertain to trust a mere tint
_STREAK_SIGMA = 0.25  # in radii

# Costs are in nats. A blob exactly where the object was expected costs about -10.
_CONVINCING = -2.0  # nothing elsewhere in the picture could do better, so it is not searched
_JUMP = 2.0  # to be somewhere else altogether
MISSED = 7.0  # to be unseen


class Candidate(NamedTuple):
    """A blob that may be the object, which would then have kept its course or else `jumped`."""

    cost: float
    blob: Blob
    jumped: bool
    streak: bool = False


_COST = attrgetter("cost")


def _paleness(blob: Blob) -> float:
    """0 for a blob of the object's full colour, rising to 2 for one that barely passes."""
    return 6 * max(0.0, 0.83 - blob.strength)


class Follower:
    """Each frame calls `candidates`, then `measure` on the one chosen, then `conclude`."""

    def __init__(self, appearance: Appearance, colours: LearnedColours, motion: MotionFilter, frame: Frame) -> None:
        self._appearance, self._motion, self._size = appearance, motion, frame.size
        self._pixels = frame.y.size
        self._sampled_area = colours.area * self._pixels / math.prod(colours.picture)
        self.colours = AdaptingColours(appearance, colours, frame.encoding)
        self.shape = Shape(self._sampled_area, frame.size)
        fewest, most = _SURVEY_CELLS
        step = min(0.65 * self.shape.radius, math.sqrt(self._pixels / fewest))
        self._grid = Window.whole(frame.size, 2 * math.ceil(max(step, math.sqrt(self._pixels / most)) / 2))
        self._look_alikes = LookAlikes(self._grid, colours.look_alikes if colours.picture == frame.size else ())
        self._filter: Filter | None = None
        self._clock, self._interval = 0.0, 1 / USUAL_RATE
        self._seen_at = self._surveyed_at = -math.inf
        self._challenger: Blob | None = None
        self._nearby: list[Blob] = []
        self._hinted: list[Candidate] = []
        self._hint: Box | None = None
        self._pinned = False
        self._position, self._loose_area, self._suspicion = 0j, 0.0, 0.0
        self.expected, self.doubt = 0j, math.inf
        self._blob: Blob | None = None
        self.found: Measurement | None = None
        """The object in the latest frame, if it was seen."""

    def point_at(self, box: Box, surely: bool) -> None:
        """Say that in the next frame the object is in this box: `surely`, or else if a blob there suits it."""
        self._hint, self._pinned, self._position = box, surely, box.centre

    @property
    def region(self) -> tuple[complex, complex] | None:
        """The corners of a rectangle round the object's latest position, if it was there in the latest frame."""
        reach = 1.3 * self.shape.reach
        return (self._position - reach, self._position + reach) if self._blob or self._hint else None

    def at_box(self, frame: Frame, box: Box, surely: bool) -> Blob | None:
        """The blob in a box; unless the object is `surely` there, only one that is much like it."""
        there = [blob for blob in self._examine(frame, box.centre, 0) if blob.contains(box.centre, box.width / 2)]
        suited = [blob for blob in there if self._allowed(blob) and (surely or self._unlikeness(blob) < 1)]
        return max(suited, key=lambda blob: blob.area, default=None)

    def scores(self, frame: Frame, window: Window) -> Image:
        return self.colours.table.score(read_planes(frame, window))

    def follow(self, frame: Frame, clock: float) -> None:
        """A whole step, for an object with no rivals for its blobs."""
        candidates = self.candidates(frame, clock)
        chosen = candidates[0] if candidates else None
        found = self.measure(chosen, ()) if chosen else None
        self.conclude(frame, chosen, found, ())

    def candidates(self, frame: Frame, clock: float) -> list[Candidate]:
        """The blobs that may be the object, cheapest first. `clock` only ever rises, even in a backward pass."""
        self._interval = clock - self._clock or self._interval
        self._clock, self._nearby, self._hinted = clock, [], []
        self.shape.age(self._interval)
        if self._hint and (hinted := self.at_box(frame, self._hint, self._pinned)):
            self._hinted = [Candidate(-2 * MISSED, hinted, jumped=True)]
            return self._hinted
        if clock - self._seen_at > (_COAST if self.shape.was_whole else _HIDDEN_COAST):
            self._filter, self.doubt = None, math.inf
        if self._filter:
            self.expected, self.doubt = self._filter.predict(clock - self._seen_at)
            self._nearby = self._examine(frame, *self._search_area())
            if len(self._nearby) == 1 and self._is_obviously(self._nearby[0]):
                return [Candidate(_CONVINCING, self._nearby[0], False)]
            found = self._ranked(self._nearby)
            if found and found[0].cost < _CONVINCING and not self._challenger:
                return found
        return self.widen(frame)

    def widen(self, frame: Frame) -> list[Candidate]:
        """The candidates, once the whole picture has been searched too."""
        self._nearby += self._newcomers(frame)
        found = self._hinted + self._ranked(self._nearby)
        if self._filter and not (found and found[0].cost < 0):
            found = sorted(found + self._streaks(frame, self._filter), key=_COST)
        return found

    def measure(self, chosen: Candidate, taken: Sequence[Blob]) -> Measurement | None:
        """Where the object is, if it is the chosen blob. Blobs `taken` by other objects are no part of it."""
        blob, shape = chosen.blob, self.shape
        if chosen.streak:
            return Measurement(blob.centre, _STREAK_SIGMA * shape.radius, shape.area)
        if chosen.jumped:
            shape.restart(blob)
            self.expected, self.doubt = blob.centre, shape.radius
        if whole := shape.measure_whole(blob, self._look_alikes.moving_area > 0.5 * shape.area):
            return whole
        fragments = [
            other
            for other in self._nearby
            if other is not blob
            and abs(other.centre - blob.centre) < 1.8 * shape.radius
            and not any(claimed.contains(other.centre) for claimed in taken)
        ]
        return shape.measure_part(blob, fragments, self.expected, self.doubt + 1, self._interval)

    def conclude(
        self, frame: Frame, chosen: Candidate | None, found: Measurement | None, others: Sequence[Blob]
    ) -> None:
        """Learn from the frame's outcome. `others` are the blobs of the other objects."""
        self.found, self._blob = found, chosen.blob if chosen and found else None
        if chosen and found:
            if self._filter and not chosen.jumped:
                self._filter.correct(found.centre, found.sigma)
            else:
                self._filter = start_filter(self._motion, found.centre, found.sigma, max(self._size))
                self._suspicion = 0.0 if self._pinned else self._unlikeness(chosen.blob)
            self._seen_at, self._position = self._clock, found.centre
            if found.whole and not chosen.jumped:
                self.colours.learn(frame, chosen.blob, self._clock)
        self._hint, self._pinned, self._challenger = None, False, None
        if self._clock - self._surveyed_at >= _SURVEY_PERIOD:
            self._survey(frame, others)

    def _survey(self, frame: Frame, others: Sequence[Blob]) -> None:
        """Note the look-alikes. If the thing followed has never looked much like the object, seek a better one."""
        self._surveyed_at = self._clock
        if self._blob:
            self._suspicion = min(self._suspicion, self._unlikeness(self._blob))
            dwindled = math.log(self._sampled_area / self.shape.area) - _DWINDLED
            if (bar := max(self._suspicion, dwindled) - _CLEARLY_BETTER) > 0:
                better = [blob for blob in self._newcomers(frame) if self._unlikeness(blob) < bar]
                self._challenger = min(better, key=self._unlikeness, default=None)
        objects = [self._blob, *others] if self._blob else others
        trusted = self._blob is not None and not self._challenger
        self._look_alikes.survey(self.scores(frame, self._grid), self._clock, objects, trusted)

    def _search_area(self) -> tuple[complex, float]:
        """The centre of the window to read, and its margin beyond the object's own size."""
        if self.found or self.shape.was_whole:
            return self.expected, min(2 * self.doubt, 2 * self.shape.radius)
        # What slid out of sight will come back as a sliver, too thin for the coarse search to notice,
        # and it may have stopped or turned meanwhile.
        halfway = (self.expected - self._position) / 2
        widest = _HIDDEN_RANGE * self.shape.radius
        return self._position + halfway / max(1, 2 * abs(halfway) / widest), min(abs(halfway) + 2 * self.doubt, widest)

    def _examine(self, frame: Frame, centre: complex, margin: float) -> list[Blob]:
        """The blobs round a point, in a window that grows until it cuts none of them."""
        shape = self.shape
        radius = shape.radius
        step = 2 + 2 * int(radius / (2 * _CELLS_A_RADIUS))
        margin += 0.15 * radius + 2 * step
        reach = shape.reach + complex(margin, margin)
        # What is sliding out of sight is followed to its last cell, which keeps a brief loss brief.
        vanishing = self.found is not None and self.found.area < _PIECE * shape.area
        least, fill = 0.0 if vanishing else _SPECK * shape.area, self._appearance.fill
        blobs: list[Blob] = []
        for _ in range(_MOST_GROWTHS):
            window = Window.around(centre, reach, step, self._size)
            if window is None:
                break
            scores = self.scores(frame, window)
            blobs = find_blobs(scores, window, least, fill)
            if self._look_alikes.any_standing and any(map(self._look_alikes.touch, blobs)):
                blobs = find_blobs(scores * self._look_alikes.free(window), window, least, fill)
            for blob in blobs:
                if window.cuts(blob.low, blob.high, self._size):
                    break
            else:
                break
            reach += complex(radius, radius) * 1.5
        return blobs

    def _newcomers(self, frame: Frame) -> list[Blob]:
        """Blobs anywhere in the picture, other than known look-alikes and those already examined."""
        scores = self.scores(frame, self._grid)
        self._loose_area = self._look_alikes.loose_area(scores)
        scores = self._look_alikes.without_known(scores)
        glimpses = find_blobs(scores, self._grid, 0.1 * min(self.shape.area, self._sampled_area), "none")
        glimpses.sort(key=lambda glimpse: self._costs(glimpse)[0])
        blobs: list[Blob] = []
        for glimpse in glimpses[:_MOST_NEWCOMERS]:
            if not any(known.contains(glimpse.centre) for known in (*self._nearby, *blobs)):
                margin = max(0.0, abs(glimpse.extent) / 2 - self.shape.radius) + self._grid.step
                blobs += [
                    blob
                    for blob in self._examine(frame, glimpse.centre, margin)
                    if not any(known.contains(blob.centre) for known in (*self._nearby, *blobs))
                ]
        return blobs

    def _streaks(self, frame: Frame, motion: Filter) -> list[Candidate]:
        """Faint smears on the course of an object that may be fast enough to leave one."""
        radius, elapsed = math.sqrt(self.shape.sharp_area / math.pi), self._clock - self._seen_at
        travel = abs(motion.velocity) * elapsed + self.doubt
        if elapsed > _STREAK_GAP or travel < radius * elapsed / self._interval:
            return []
        reach = min(2 * radius + travel, 10 * radius)
        window = Window.around(self.expected, complex(reach, reach), 2 + 2 * int(reach / 64), self._size)
        if window is None:
            return []
        blobs = find_streaks(
            frame, window, self.colours.inside.mean, self.shape.sharp_area, self._look_alikes.free(window)
        )
        costs = [motion.surprise(blob.centre, _STREAK_SIGMA * radius) - math.log(self._pixels) + 2 for blob in blobs]
        return [
            Candidate(cost, blob, jumped=False, streak=True)
            for cost, blob in zip(costs, blobs, strict=True)
            if cost < _JUMP and self._allowed(blob) and self._look_alikes.share_of(blob) < 0.1
        ]

    def _is_obviously(self, blob: Blob) -> bool:
        """Whether a blob is so plainly the object that its cost need not be worked out, as on most frames."""
        return (
            abs(blob.centre - self.expected) < self.shape.radius
            and 0.7 < blob.area / self.shape.area < 1.4
            and not (self._challenger or self._appearance.limits)
        )

    def _ranked(self, blobs: list[Blob]) -> list[Candidate]:
        found = []
        for blob in blobs:
            cost, jumped = self._costs(blob)
            if self._challenger and self._challenger.contains(blob.centre, abs(self._challenger.extent) / 2):
                cost, jumped = -2 * MISSED, True
            if cost < MISSED and self._allowed(blob) and not (jumped and self._look_alikes.share_of(blob) > 0.5):
                found.append(Candidate(cost, blob, jumped))
        return sorted(found, key=_COST)

    def _costs(self, blob: Blob) -> tuple[float, bool]:
        """The cost of the likelier way for the blob to be the object, and whether that is a jump."""
        staying = math.inf
        if self._filter:
            change = abs(math.log(blob.area / self.shape.area))
            # A blob that is part of the object, or holds more than it, has its centre off to one side.
            sigma = self.shape.radius * (0.05 + 0.5 * min(change, 1.5))
            off_course = self._filter.surprise(blob.centre, sigma) - math.log(self._pixels)
            staying = off_course + 2.5 * min(change, 2.5)
            if blob.area < _PIECE * self.shape.area:
                # Where nothing else has the colour, any piece of it is the hidden object coming out.
                staying = staying if self.shape.was_whole else min(staying, MISSED - 1)
                staying += math.log1p(self._look_alikes.stray_area / blob.area)
            elif not self.found:  # after a loss the gate is wide, so the colour must speak for the blob
                staying += 3 * _paleness(blob)
            if staying < _CONVINCING:
                return staying, False
            twins = self._loose_area - 0.5 * self.shape.area
            if twins > 0 and sum(seen.area for seen in self._nearby) < twins + self.shape.area:
                # All that shows may be an unnamed twin, so wait for the object on its own course.
                return staying if off_course < 0 else math.inf, False
        nearness = abs(blob.centre - self._position) / sum(self._size)  # only breaks ties
        jumping = _JUMP + 3 * self._unlikeness(blob, lately=True) + nearness
        return min(staying, jumping), jumping < staying

    def _unlikeness(self, blob: Blob, lately: bool = False) -> float:
        """0 for a blob just like the object; about 1 for one three times the area, or ragged, or barely its colour.

        The size is held against the sample's or, with `lately`, against the latest too.
        """
        size = abs(math.log(blob.area / self._sampled_area))
        if lately:
            size = min(size, abs(math.log(blob.area / self.shape.area)) + 0.3)
        return size + _paleness(blob) + 2 * max(0.0, 0.85 - blob.solidity)

    def _allowed(self, blob: Blob) -> bool:
        if not self._appearance.limits:
            return True
        speed = abs(blob.centre - self._position) / (self._clock - self._seen_at) if self._filter else math.nan
        return all(limit.admits(blob, speed) for limit in self._appearance.limits)
