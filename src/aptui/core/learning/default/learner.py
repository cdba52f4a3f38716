"""The default learner: bundle like takes, grow one graph from the bundles, then fit it to the takes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.alignment import Alignment, align_both_ways
from aptui.core.learning.building import build_model
from aptui.core.learning.default.bundles import find_bundles, outlines, variation
from aptui.core.learning.default.fitting import cut_cleanly, least_support, prune, refit, with_outer_tips
from aptui.core.learning.default.growing import Draft, TooManyStates, Widths, jump_cost, mean_course
from aptui.core.learning.default.scales import choose_encoding, choose_threshold, choose_widths, least_threshold
from aptui.core.learning.encoding import Encoding, Observations
from aptui.core.learning.evaluation import Outlier
from aptui.core.learning.judging import UNJUDGED_SCORE
from aptui.core.learning.learner import LearnerSettings
from aptui.core.learning.model import Model
from aptui.core.learning.states import StateGraph
from aptui.core.motion import Take
from aptui.core.progress import Progress

log = logging.getLogger(__name__)

SAMPLE = 1500
"""The takes that shape the graph. All the others are checked against it, and add what it lacks."""
_STRAY = 4.0
"""Standard deviations. While the graph takes shape, a take further from it than this is not part of it."""
_ROUNDS = 3
"""Of Viterbi training. More change little."""
_FOLDS = 4
_WILD = 10
"""A jump of this many times the extent of the larger takes is no motion."""
_CUT_OFF = 0.1
"""The share of takes set aside for their start or end, above which they look like fragments."""


def learn_default(takes: Sequence[Take], settings: LearnerSettings, progress: Progress) -> Model:
    """The default `Learner`. It has no parameters: its scale, widths and threshold all come from the takes."""
    if settings.parameters:
        raise AptuiError(f"The default learner has no parameter {min(settings.parameters)!r}. Try --detail instead.")
    takes, wild = _without_wild(takes)
    sample = _spread(np.arange(len(takes)))
    kept = np.array([take.id in settings.keep for take in takes])
    encoding = choose_encoding([takes[index] for index in sample], settings.space, settings.features, settings.detail)
    while True:
        seen: list[Observations] = []
        for take in takes:
            progress("Resampling", len(seen), len(takes))
            seen.append(encoding.observe(take))
        try:
            lesson = _Lesson.of([each.values for each in seen], sample, encoding, settings, progress)
            states, threshold = lesson.learn(sample, kept)
            break
        except TooManyStates:
            log.warning("The takes have little in common, so they are learned more coarsely.")
            coarser = {name: 2 * scale for name, scale in encoding.features.items()}
            encoding = replace(encoding, scale=2 * encoding.scale, features=coarser)
    states, primitives = cut_cleanly(states, encoding.dimensions)
    model = build_model(
        takes,
        encoding,
        states,
        primitives=primitives,
        threshold=threshold,
        partial=settings.partial,
        progress=progress,
        observations=seen,
    )
    if settings.space == "world" and not settings.partial and _has_scattered_ends(model):
        log.warning("Many takes start or stop in mid-path. If they are fragments, learn with --partial.")
    return replace(model, outliers=(*wild, *model.outliers), takes=model.takes + len(wild))


@dataclass(frozen=True)
class _Lesson:
    """The takes' observations and what was measured of them. Lengths are in scales, and takes are named by index.

    Paths are told apart with the `tight` widths, and takes are judged with the `roomy` ones.
    """

    values: Sequence[Floats]
    encoding: Encoding
    radius: float
    usual: float
    tight: Widths
    roomy: Widths
    partial: bool
    progress: Progress

    @classmethod
    def of(
        cls, values: Sequence[Floats], sample: Ints, encoding: Encoding, settings: LearnerSettings, progress: Progress
    ) -> "_Lesson":
        radius = encoding.size / encoding.scale
        usual = variation(outlines([values[index][:, : encoding.dimensions] for index in sample]), radius)
        widths = choose_widths(encoding, usual, settings.detail)
        return cls(values, encoding, radius, usual, *widths, settings.partial, progress)

    def learn(self, sample: Ints, kept: Bools) -> tuple[StateGraph, float]:
        """The states, and the threshold."""
        everyone = np.arange(len(self.values))
        bundles = self._bundles(sample)
        company = np.array([len(bundle) for bundle in bundles for _ in bundle])
        draft = Draft.empty(len(self.tight.least))
        # Among repeated motions, a lone take is more often a wide one than a lane: it waits to see whether it fits.
        enough = max(least_support(company), 2 if np.median(company) > 2 else 1)
        self._grow(draft, [bundle for bundle in bundles if len(bundle) >= enough])

        strays = self._strays(self._fit(self._widened(draft), sample), everyone, _STRAY)
        least = least_support(company * len(everyone) / len(sample))
        chosen = _spread(strays)
        rare = [bundle for bundle in self._bundles(chosen) if len(bundle) * len(strays) >= least * len(chosen)]
        self._grow(draft, rare)

        states, trusted = self._widened(draft), np.zeros(len(everyone), bool)
        if len(sample) < len(everyone):  # the sample is too small to show how well these are supported
            trusted[[index for bundle in rare for index in bundle]] = True
        sample = np.union1d(sample, np.flatnonzero(trusted))
        for _ in range(_ROUNDS):
            states = self._fit(states, sample, trusted)
        threshold = choose_threshold(self._held_out_misfits(states, sample), least_threshold(company))
        return self._admit(states, threshold, everyone if least == 1 else everyone[kept])

    def _bundles(self, takes: Ints) -> list[Ints]:
        if not len(takes):
            return []
        shapes = outlines([self.values[index][:, : self.tight.dimensions] for index in takes])
        return [takes[bundle] for bundle in find_bundles(shapes, self.radius, self.usual, self.tight.detail)]

    def _grow(self, draft: Draft, bundles: Sequence[Ints]) -> None:
        """Add the well-known bundles first, and the straight before the bent, so that turns branch from them."""
        courses = [mean_course([self.values[i] for i in bundle], self.tight, self.partial) for bundle in bundles]
        most = max((course.takes for course in courses), default=0)
        courses.sort(key=lambda c: (c.takes < most**0.5, -len(c.means) * self.partial, round(c.bend, 6)))
        draft.jump = max(draft.jump, jump_cost(courses, self.radius))
        for done, course in enumerate(courses):
            self.progress("Growing the graph", done, len(courses))
            draft.add(course, self.partial)

    def _widened(self, draft: Draft) -> StateGraph:
        states = draft.graph()
        return replace(states, covariances=states.covariances + np.diag(self.roomy.least + self.roomy.usual / 4))

    def _align(self, states: StateGraph, takes: Ints) -> list[Alignment]:
        alignments = []
        for done, index in enumerate(takes):
            self.progress("Fitting", done, len(takes))
            alignments.append(align_both_ways(states, self.encoding, self.values[index], self.partial))
        return alignments

    def _strays(self, states: StateGraph, takes: Ints, threshold: float) -> Ints:
        return np.compress([aligned.misfit > threshold for aligned in self._align(states, takes)], takes)

    def _fitting(self, states: StateGraph, takes: Ints) -> tuple[Ints, list[Ints]]:
        """The takes that fit, and their paths. Misfits must not widen the states that they pass."""
        alignments = self._align(states, takes)
        misfits = np.array([aligned.misfit for aligned in alignments])
        fitting = np.flatnonzero(misfits <= choose_threshold(misfits, _STRAY))
        return takes[fitting], [alignments[index].path for index in fitting]

    def _fit(self, states: StateGraph, takes: Ints, trusted: Bools | None = None) -> StateGraph:
        """One round of Viterbi training. With `trusted`, what too few takes use is dropped, unless those use it."""
        takes, paths = self._fitting(states, takes)
        states = refit(states, [self.values[index] for index in takes], paths, self.roomy)
        return states if trusted is None else prune(states, paths, trusted[takes], self.partial)

    def _held_out_misfits(self, states: StateGraph, takes: Ints) -> Floats:
        """How well each take fits Gaussians that were fitted without it."""
        fitting, paths = self._fitting(states, takes)
        misfits: list[float] = []
        for fold in range(_FOLDS):
            held = takes[fold::_FOLDS]
            rest = np.flatnonzero(~np.isin(fitting, held))
            if len(rest):
                fitted = refit(states, [self.values[i] for i in fitting[rest]], [paths[i] for i in rest], self.roomy)
                misfits += [aligned.misfit for aligned in self._align(fitted, held)]
        return np.array(misfits or [0.0])

    def _admit(self, states: StateGraph, threshold: float, takes: Ints) -> tuple[StateGraph, float]:
        """The states and threshold, with what is needed for each of these takes to be legal."""
        draft, widths = Draft.of(states), replace(self.roomy, usual=self.roomy.usual / 3)  # as if shown a few times
        for index in self._strays(states, takes, threshold):
            draft.add(mean_course([self.values[index]], widths, self.partial), self.partial, exactly=True)
        states = draft.graph()
        if self.partial:
            states = with_outer_tips(states)
        return states, max([threshold, *(aligned.misfit for aligned in self._align(states, takes))])


def _without_wild(takes: Sequence[Take]) -> tuple[list[Take], list[Outlier]]:
    """The takes, and apart from them those with a position so far off that they would set the scale."""
    jumps = [float(np.abs(np.diff(take.positions, axis=0)).max()) for take in takes]
    extents = [np.ptp(takes[index].positions, axis=0).max() for index in _spread(np.arange(len(takes)))]
    limit = _WILD * np.quantile(extents, 0.75, method="lower") or np.inf
    wild = [
        Outlier(take.id, UNJUDGED_SCORE, f"jumps by {jump:.3g} between two samples", "length")
        for take, jump in zip(takes, jumps, strict=True)
        if jump > limit
    ]
    return [take for take, jump in zip(takes, jumps, strict=True) if jump <= limit], wild


def _has_scattered_ends(model: Model) -> bool:
    """Whether takes start or stop along the way of others, in about as many places as they do at the tips."""
    states = model.states
    beyond = [states.predecessors[state] for state in np.flatnonzero(states.starts)]
    beyond += [states.successors[state] for state in np.flatnonzero(states.ends)]
    on_the_way = sum(map(bool, beyond))
    cut_off = sum(outlier.kind in ("start", "end") for outlier in model.outliers)
    return on_the_way > max(len(beyond) / 3, 3) or cut_off > _CUT_OFF * model.takes


def _spread(indices: Ints) -> Ints:
    """At most `SAMPLE` of the indices, evenly spaced."""
    return np.take(indices, np.linspace(0, len(indices) - 1, min(len(indices), SAMPLE)).round().astype(np.int64))
