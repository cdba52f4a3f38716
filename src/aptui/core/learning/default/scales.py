"""What the default learner measures rather than asks for: the scale, the widths of states, and the threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.default.bundles import outlines, variation
from aptui.core.learning.default.growing import Widths
from aptui.core.learning.encoding import DERIVATIVES, Encoding, Space, centre_and_radius, filled_column
from aptui.core.motion import Take

_COARSEST, _FINEST = 1 / 7, 1 / 20
"""The scale, in radii of one of the larger takes: from 24 to 70 states along it, if it is straight."""
_VARIATIONS = 3.5
"""Between those limits, the scale is this many times the difference between two performances of one motion."""
_LARGER = 0.75
"""The quantile of size and of variation that sets the scale. Larger motions vary more, and must hold together too."""
_COMPARED = 100
"""Takes. Among thousands, each would have a near twin by chance."""
_JITTERS = 12.0
"""The least scale, in standard deviations of the jitter, so that an object at rest makes no steps."""
_LEVELS = 6
"""Scales across the range of an added feature."""

# Standard deviations: the least that a state has, and what is assumed of it while takes are few.
_TIGHT_PLACE, _TIGHT_PRIOR = 0.1, 0.7  # in scales: enough to keep one wavering take from becoming a lane
_ROOMY_PLACE, _ROOMY_PRIORS = 0.04, (0.1, 0.35)  # in radii: room for another person's hand
_TIGHT_HEADING, _ROOMY_HEADING, _HEADING_PRIOR = 0.3, 0.45, 0.3  # 0.3 is 11 degrees; added features get the same
_OWN_HAND, _OTHER_HAND = 1.5, 7.0  # in variations, which understate a spread, being between nearest takes

_MOST_THRESHOLD = 5.0
"""Standard deviations. Going the wrong way is six or more, and must never pass."""
_TAIL = 0.82
"""If misfits are log-normal, going this many times as far past the ninth decile as that is past the median leaves
out one take in a hundred."""


def choose_encoding(takes: Sequence[Take], space: Space, features: Sequence[str], detail: float) -> Encoding:
    """An encoding under which the takes are resolved well and their jitter is not."""
    radii = np.array([_radius(take) for take in takes])
    if not radii.any():
        raise AptuiError("Nothing moves in these takes. Check that x and y are the right columns.")
    size = float(np.quantile(radii[radii > 0], _LARGER))
    jitters = np.array([_jitter(take) for take in takes])
    if space == "shape":
        jitters *= size / np.where(radii > 0, radii, size)
    encoding = Encoding(takes[0].dimensions, size * _COARSEST, space, direction_weight=0, size=size)
    compared = [encoding.observe(take).values for take in takes[:: -(-len(takes) // _COMPARED)]]
    usual = variation(outlines(compared), 1 / _COARSEST, _LARGER) * _COARSEST
    scale = size * float(np.clip(_VARIATIONS * usual, _FINEST, _COARSEST)) / detail
    scale = max(scale, min(_JITTERS * float(np.median(jitters)), size / 2))
    encoding = Encoding(takes[0].dimensions, scale, space, size=size)
    return replace(encoding, features={name: _feature_scale(takes, encoding, name) for name in features})


def choose_widths(encoding: Encoding, usual: float, detail: float) -> tuple[Widths, Widths]:
    """Tight widths to tell paths apart, and roomy ones to judge takes. `usual` is the `variation` in scales."""
    size, radius = encoding.dimensions, encoding.size / encoding.scale / detail

    def variances(place: float, heading: float) -> Floats:
        return np.square([place] * size + [heading] * (encoding.width - size))

    tight_prior = variances(max(usual, _TIGHT_PRIOR), _HEADING_PRIOR)
    other_hand = np.clip(_OTHER_HAND * usual / radius, *_ROOMY_PRIORS) * radius
    roomy_prior = variances(float(np.hypot(_OWN_HAND * usual, other_hand)), _HEADING_PRIOR)
    return (
        Widths(variances(_TIGHT_PLACE, _TIGHT_HEADING), tight_prior, size, detail),
        Widths(variances(_ROOMY_PLACE * radius, _ROOMY_HEADING), roomy_prior, size),
    )


def choose_threshold(misfits: Floats, least: float) -> float:
    """The misfit that hardly a good take reaches. It comes from the bulk of them, which a few bad ones cannot move."""
    median, decile = np.quantile(misfits, [0.5, 0.9]) + 1e-9
    return float(np.clip(decile * (decile / median) ** _TAIL, least, _MOST_THRESHOLD))


def least_threshold(company: Ints) -> float:
    """Like Student's t: four standard deviations with three takes a route, and a little over three with many."""
    return 3.2 + 4 / (float(np.median(company)) + 2)


def _radius(take: Take) -> float:
    """Measured on a coarse walk along the path, since jitter during a long rest would add length in one place."""
    reach = float(np.linalg.norm(take.positions - take.positions[0], axis=1).max())
    if not reach:
        return 0.0
    coarse = Encoding(take.dimensions, reach / 8, direction_weight=0)
    return centre_and_radius(coarse.observe(take).values)[1] * coarse.scale


def _jitter(take: Take) -> float:
    """The length of the noise in a sample, from fourth differences, which smooth motion hardly reaches."""
    if len(take) < 20:
        return 0.0
    return float(np.median(np.linalg.norm(np.diff(take.positions, 4, axis=0), axis=1)) / np.sqrt(70))


def _feature_scale(takes: Sequence[Take], encoding: Encoding, name: str) -> float:
    if name in DERIVATIVES:
        probe = replace(encoding, features={name: 1.0})
        vectors = np.concatenate([probe.observe(take).values[:, -encoding.dimensions :] for take in takes])
        return float(np.median(np.linalg.norm(vectors, axis=1))) * 2 / _LEVELS or 1.0
    columns = [filled_column(take, name) for take in takes]
    low, high = np.quantile([(column.min(), column.max()) for column in columns], [0.1, 0.9], axis=0).diagonal()
    noise = np.median([np.median(np.abs(np.diff(column))) for column in columns])
    return float(max((high - low) / _LEVELS, _JITTERS * noise)) or 1.0
