"""Gathering views of the board frame by frame, with advice on what is still missing."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Bools, Floats
from aptui.core.capture.frame import Frame, Size, Source
from aptui.core.capture.images import ImageFolder
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.finder import BoardFinder
from aptui.core.geometry.boards.poses import ALIKE, board_pose, tilt_range, traits, usual_lens
from aptui.core.geometry.rig import MOST_CAMERAS

COVERAGE_GRID = (16, 12)
ENOUGH_VIEWS, ENOUGH_SHARED, ENOUGH_TILT, ENOUGH_COVERAGE = 20, 10, 45.0, 0.4

_SEARCH_INTERVAL = 0.3
"""Seconds between searches of the whole picture while the board is lost."""

_FOLLOW_INTERVAL, _SLOW_STEP = 0.06, 0.02
"""A board that moved less than this share of the picture's width is looked at again only after so many seconds."""

_SEARCHES_PER_THOROUGH = 4
_TOGETHER = 0.5
"""Seconds within which two cameras' views count as shared, for advice."""


@dataclass(frozen=True, eq=False)
class BoardViews:
    """One camera's views: `times`, shape (m,), and `corners`, shape (m, n, 2), with NaN for hidden ones."""

    name: str
    size: Size
    times: Floats
    corners: Floats


@dataclass(frozen=True, eq=False)
class Survey:
    """All that calibration needs. For `photographs`, a time is only a number that pictures of one moment share."""

    board: Board
    cameras: tuple[BoardViews, ...]
    photographs: bool = False


@dataclass(frozen=True, eq=False)
class Coverage:
    """What one camera has seen so far.

    `views` counts those that differ, and `shared` those of them that another camera saw too. `tilt` is the range
    of the board's tilt in degrees, and `cells`, shape (12, 16), the parts of the picture that it has been in.
    """

    views: int
    shared: int
    tilt: float
    cells: Bools

    @property
    def share(self) -> float:
        return float(self.cells.mean())


def covered_cells(corners: Floats, size: Size) -> Bools:
    """The cells of `COVERAGE_GRID` under a board with these corners."""
    cells, bits = np.zeros(COVERAGE_GRID[::-1], np.uint8), 4
    places = (corners[~np.isnan(corners[:, 0])] / size * COVERAGE_GRID - 0.5) * 2**bits
    cv2.fillConvexPoly(cells, cv2.convexHull(places.astype(np.int32)), 1, shift=bits)
    return cells > 0


class _Watch:
    """What is kept for one camera."""

    def __init__(self, source: Source) -> None:
        self.lens = usual_lens(source.name, source.size)
        self.size = source.size
        self.views: list[tuple[float, Floats]] = []
        self.distinct = np.empty((0, 6))
        self.shared: set[int] = set()
        self.cells = np.zeros(COVERAGE_GRID[::-1], bool)
        self.latest: Floats | None = None
        self.looked, self.interval, self.searches = 0.0, 0.0, 0


class Calibrator:
    """Takes frames as they come, one thread a camera if wished. `survey()` is what `solve` needs."""

    def __init__(self, board: Board, sources: Sequence[Source]) -> None:
        if len(sources) > 2 and all(source.frame_count == 1 for source in sources):
            raise AptuiError(
                f"These {len(sources)} pictures would each be a camera. "
                "Give each camera's pictures as one folder, or as a pattern in quotes, such as 'left*.jpg'."
            )
        if not 0 < len(sources) <= MOST_CAMERAS:
            raise AptuiError(f"Cannot calibrate {len(sources)} cameras. Give from 1 to {MOST_CAMERAS} sources.")
        self._finder = BoardFinder(board)
        self._watches = [_Watch(source) for source in sources]
        self._numbers = _photograph_numbers(sources)
        self._lock = threading.Lock()

    def add(self, camera_index: int, frame: Frame) -> Floats | None:
        """Look for the board, and return its latest corners, shape (n, 2), with NaN for hidden ones."""
        watch, time = self._watches[camera_index], frame.time
        if self._numbers:
            time, watch.latest = self._numbers[camera_index][frame.index], None
        elif watch.views and time <= watch.views[-1][0]:
            return None  # a replay that has looped
        elif 0 <= time - watch.looked < watch.interval:
            return watch.latest
        watch.searches += watch.latest is None
        thorough = bool(self._numbers) or (watch.latest is None and watch.searches % _SEARCHES_PER_THOROUGH == 0)
        corners = self._finder.find(frame.y, watch.latest, thorough)
        watch.interval = _interval(watch.latest, corners, frame.size[0])
        watch.looked, watch.latest = time, corners
        if corners is not None:
            self._keep(watch, time, corners)
        return corners

    def _keep(self, watch: _Watch, time: float, corners: Floats) -> None:
        view = traits(board_pose(watch.lens, self._finder.board, corners))
        with self._lock:
            watch.views.append((time, corners))
            watch.cells = watch.cells | covered_cells(corners, watch.size)
            if np.linalg.norm(watch.distinct - view, axis=1).min(initial=np.inf) > 3 * ALIKE:
                watch.distinct = np.vstack([watch.distinct, view])
            together = [each for each in self._watches if each.views and each.views[-1][0] > time - _TOGETHER]
            for each in together if len(together) > 1 else []:
                each.shared.add(len(each.distinct))

    def coverage(self, camera_index: int) -> Coverage:
        watch = self._watches[camera_index]
        return Coverage(len(watch.distinct), len(watch.shared), tilt_range(watch.distinct[:, :3]), watch.cells)

    def _needs(self) -> list[tuple[float, str]]:
        """How far each need is met, from 0 to 1, with the advice for it."""
        needs = []
        for number, watch in enumerate(self._watches):
            name, seen = watch.lens.name, self.coverage(number)
            if not seen.views:
                return [(0.0, f"{name} does not see a {self._finder.board} board. {self._finder.advice}")]
            needs += [
                (seen.tilt / ENOUGH_TILT, f"Tilt the board further, each way, for {name}."),
                (seen.share / ENOUGH_COVERAGE, f"Bring the board to the {_emptiest(seen.cells)} of {name}'s picture."),
                (seen.views / ENOUGH_VIEWS, f"Show {name} more places and angles, pausing at each."),
            ]
            if len(self._watches) > 1:
                needs.append((seen.shared / ENOUGH_SHARED, f"Show the board to {name} and another camera at once."))
        return [(min(met, 1.0), advice) for met, advice in needs]

    @property
    def done(self) -> float:
        """From 0 to 1, where 1 is enough for a good calibration. Less often does."""
        return float(np.mean([met for met, _ in self._needs()]))

    @property
    def advice(self) -> str:
        """The most useful thing to do next."""
        met, advice = min(self._needs(), key=lambda need: need[0])
        return advice if met < 1 else "That is enough."

    def survey(self) -> Survey:
        """The views so far. It is refused if a camera has none."""
        cameras = []
        with self._lock:
            for watch in self._watches:
                if not watch.views:
                    board, advice = self._finder.board, self._finder.advice
                    raise AptuiError(f"No board with {board} inner corners was found in {watch.lens.name}. {advice}")
                times, corners = zip(*sorted(watch.views, key=lambda view: view[0]), strict=True)
                cameras.append(BoardViews(watch.lens.name, watch.size, np.array(times, float), np.array(corners)))
        return Survey(self._finder.board, tuple(cameras), bool(self._numbers))


def _interval(before: Floats | None, now: Floats | None, width: int) -> float:
    """How long to wait before the next look. A board that was just lost is likely to be back in the next frame."""
    if before is None or now is None:
        return _SEARCH_INTERVAL if before is now else 0.0
    return _FOLLOW_INTERVAL if np.fmax.reduce(np.abs(now - before), axis=None) < _SLOW_STEP * width else 0.0


def _emptiest(cells: Bools) -> str:
    ninths = [[part.mean() for part in np.array_split(band, 3, axis=1)] for band in np.array_split(cells, 3)]
    row, column = divmod(int(np.argmin(ninths)), 3)
    return f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "middle"


def _photograph_numbers(sources: Sequence[Source]) -> list[list[int]]:
    """For folders of photographs, numbers that pair them: those in their names, if these differ and mostly agree."""
    if not all(isinstance(source, ImageFolder) and not source.timed for source in sources):
        return []
    folders = [cast(ImageFolder, source).files for source in sources]
    in_order = [list(range(len(files))) for files in folders]
    named = []
    for files in folders:
        numbers = [[int(digits) for digits in re.findall(r"\d{1,15}", path.stem)] for path in files]
        columns = [list(column) for column in zip(*numbers, strict=False) if len(set(column)) == len(files)]
        if not columns:
            return in_order
        named.append(columns[-1])
    agree = all(2 * len(set(named[0]) & set(numbers)) > min(len(numbers), len(named[0])) for numbers in named)
    # Cameras' own counters may overlap by chance; then each is a plain run, and the folders are equally full.
    counters = len(set(map(len, named))) == 1 and all(max(each) - min(each) + 1 == len(each) for each in named)
    return named if agree and not counters else in_order
