"""The learner of the 2010 thesis (its section 3.6), for comparison with the default one.

It covers each take with Gaussians, joins those that overlap, and cuts the takes' Viterbi paths at their longest common
substrings. The printed equations are corrected: arc length is the sum of step lengths (3.57), the covariance is the
sample covariance (3.59), and a joined mean is weighted by precision and by samples (3.65). Cycles are allowed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aptui.core.arrays import Floats
from aptui.core.errors import AptuiError
from aptui.core.learning.building import build_model
from aptui.core.learning.encoding import Encoding
from aptui.core.learning.hmm.algorithms import HMM
from aptui.core.learning.learner import LearnerSettings
from aptui.core.learning.model import Model
from aptui.core.learning.primitives import Run
from aptui.core.learning.states import StateGraph
from aptui.core.learning.thesis.gaussians import JoinedGaussians, cover
from aptui.core.learning.thesis.primitives import common_substrings, state_changes
from aptui.core.motion import Take
from aptui.core.progress import Progress, silent

_LENGTHS_ACROSS = 11
"""The thesis gives no unit for its length and noise. With the default noise, this gives about its state counts."""
_SCALES_A_LENGTH = 2
"""So that Viterbi sees four observations for each Gaussian, and may pass short ones."""


class ThesisParameters(BaseModel):
    """The thesis's controls, with its own values for `tail` and `divergence`.

    `length` is the arc length that one Gaussian covers, in the data's unit: by default an eleventh of the data's
    width. A last piece shorter than `tail` lengths joins the one before. Gaussians are joined below the symmetric
    Kullback-Leibler `divergence`. `noise` is a floor on their standard deviations, in lengths, and stands for the
    thesis's noise samples and noise size. With `separate_starts`, by default in object space, a take's first
    Gaussian joins only other first Gaussians.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    length: float | None = Field(None, gt=0)
    tail: float = Field(2 / 3, ge=0, le=1)
    divergence: float = Field(4.0, gt=0)
    noise: float = Field(0.3, ge=0.001)
    separate_starts: bool | None = None


def learn_thesis(takes: Sequence[Take], settings: LearnerSettings, progress: Progress = silent, /) -> Model:
    """A model by the thesis's method, with `settings.parameters` as `ThesisParameters`.

    Its states know position and not direction, and no take is set aside. It judges as every model does;
    `valid_as_published` gives the thesis's own rule.
    """
    chosen = _parameters(settings)
    placed = [Encoding(takes[0].dimensions, 1.0, settings.space).place(take.positions) for take in takes]
    length = (chosen.length or _width(placed) / _LENGTHS_ACROSS) / settings.detail
    encoding = Encoding(takes[0].dimensions, length / _SCALES_A_LENGTH, settings.space, direction_weight=0.0)
    seen = [encoding.observe(take) for take in takes]

    separate_starts = settings.space == "object" if chosen.separate_starts is None else chosen.separate_starts
    joined, chains = JoinedGaussians(encoding.dimensions, chosen.divergence, separate_starts), []
    for index, positions in enumerate(placed):
        progress("Joining Gaussians", index, len(takes))
        chains.append(joined.add(cover(positions / encoding.scale, _SCALES_A_LENGTH, chosen.tail, chosen.noise)))

    hmm, paths = _joined_hmm(joined, chains), []
    for index, each in enumerate(seen):
        progress("Finding paths", index, len(takes))
        paths.append(state_changes(hmm.viterbi(each.values)[1]))

    # States and edges on no path belong to no primitive, so a take that used them would be invalid anyway.
    used = list(dict.fromkeys(state for path in paths for state in path))
    number = {state: index for index, state in enumerate(used)}
    strings = list(dict.fromkeys(tuple(number[state] for state in path) for path in paths))
    edges = {edge for string in strings for edge in pairwise(string)}
    starts, ends = ({string[end] for string in strings} for end in (0, -1))
    states = StateGraph.of(joined.means[used], joined.covariances[used], edges, starts, ends)
    primitives = common_substrings(strings)
    return build_model(takes, encoding, states, primitives=primitives, progress=progress, observations=seen)


def valid_as_published(model: Model, take: Take) -> bool:
    """The thesis's validation (3.6.11): whether the take's Viterbi path parses into whole primitives.

    The path may end anywhere, and however far the take is from it, so nearly any motion passes.
    """
    hmm = replace(HMM.of(model.states), final=None)
    path = hmm.viterbi(model.encoding.observe(model.prepare(take)).values)[1]
    runs = {primitive.states for primitive in model.grammar.primitives}
    return all(state_changes(part) in runs for part in np.split(path, model.membership.entries(path)[1:]))


def _parameters(settings: LearnerSettings) -> ThesisParameters:
    if settings.partial or settings.features:
        raise AptuiError("The thesis's method learns from the positions of whole takes. Use the default method.")
    try:
        return ThesisParameters.model_validate(settings.parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise AptuiError(
            f"The thesis's method cannot use {first['loc'][0]} = {first['input']}: {first['msg'].lower()}. "
            f"Its parameters are {', '.join(ThesisParameters.model_fields)}."
        ) from error


def _width(placed: Sequence[Floats]) -> float:
    points = np.concatenate(placed)
    return 2 * float(np.linalg.norm(points - points.mean(axis=0), axis=1).max()) or 1.0


def _joined_hmm(joined: JoinedGaussians, chains: Sequence[Run]) -> HMM:
    """Each take's left-right model stays or moves on with equal chance (3.61); the joined one sums them."""
    transitions = Counter(move for chain in chains for move in (*pairwise(chain), *zip(chain, chain, strict=True)))
    starts = np.bincount([chain[0] for chain in chains], minlength=len(joined.means)).astype(float)
    edges, counts = np.array(list(transitions), np.int64), np.array(list(transitions.values()), float)
    chances = counts / np.bincount(edges[:, 0], counts)[edges[:, 0]]
    return HMM(starts / starts.sum(), edges, chances, joined.means, joined.covariances)
