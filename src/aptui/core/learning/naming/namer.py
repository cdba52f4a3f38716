"""Names whole takes after the labelled ones, by kernel ridge regression on their outlines.

Each view of an outline (its place, shape, directions and so on) is measured against how much it varies within an
action, and has a heavy-tailed kernel of its own. The kernels are added, so that one view that is far off, such as the
place of a familiar motion in a moved scene, loses its vote and spoils no other.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Ints
from aptui.core.errors import AptuiError
from aptui.core.learning.naming.features import VIEWS, Outlines, View, outline, sizes, views
from aptui.core.motion import Take

MOST_LANDMARKS = 1000  # Takes kept in the model, which bounds its size and the time to name a take.
MOST_EXAMPLES = 8000  # Takes that the landmarks' weights are fitted to.
MOST_ACTIONS = 2000
RIDGE = 0.1
WIDTH = 4.0  # The squared distance at which a view's kernel halves, in variances within an action.
ROUNDNESS = 0.2  # Keeps a direction with little variation, such as the height above a table, from dominating.
PRIOR_TAKES = 2  # With few takes, assume this many more that vary by a third of the whole variance.
LEAST_SHARE = 0.01  # Of a view's whole variance, assumed to lie within actions.
DECIMALS = 5  # Stored of each landmark, in units of a typical take's size.
BLOCK = 128  # Takes whose kernel is computed at once, so that it stays in the cache.


@dataclass(frozen=True, eq=False)
class Namer:
    """Gives a take the nearest of `actions`. Moving, turning or rescaling all the data changes no name.

    `landmarks` are outlines about `origin` in units of `size`, `metrics` maps each view to units of its spread, and
    `weights` has shape (landmarks, actions).
    """

    space: str
    actions: tuple[str, ...]
    origin: Floats
    size: float
    metrics: Mapping[str, Floats]
    landmarks: Outlines
    weights: Floats

    @classmethod
    def fit(cls, takes: Sequence[Take], space: str) -> Self | None:
        """Learn from the takes that have labels, in any order, or return None if none has."""
        labelled = sorted((take for take in takes if take.label and len(take)), key=_canonical)
        if not labelled:
            return None
        actions = tuple(dict.fromkeys(take.label for take in labelled))
        if len(actions) > MOST_ACTIONS:
            raise AptuiError(
                f"The takes have {len(actions):,} different labels, and the limit is {MOST_ACTIONS:,}. "
                "Give takes of the same action the same label, or none."
            )
        numbers = {action: number for number, action in enumerate(actions)}
        classes = np.array([numbers[take.label] for take in labelled])
        chosen = _fair_share(classes, MOST_EXAMPLES)
        classes, raw = classes[chosen], outline([labelled[index] for index in chosen])

        origin, size = raw.points.mean(axis=(0, 1)), float(sizes(raw.points).mean()) or 1.0
        examples = Outlines(((raw.points - origin) / size).round(DECIMALS), raw.seconds)
        metrics = {name: _metric(view, classes, VIEWS[name]) for name, view in views(examples, space).items()}
        kept = _fair_share(classes, max(MOST_LANDMARKS, len(actions)))
        namer = cls(space, actions, origin, size, metrics, examples.select(kept), np.empty(0))

        kernel = np.vstack(list(namer._kernel_blocks(examples)), dtype=float)
        targets = np.eye(len(actions))[classes]
        if len(kept) == len(examples):
            weights = np.linalg.solve(kernel + RIDGE * np.eye(len(kept)), targets)
        else:
            penalty = RIDGE * (kernel[kept] + RIDGE * np.eye(len(kept)))
            weights = np.linalg.solve(kernel.T @ kernel + penalty, kernel.T @ targets)
        return replace(namer, weights=weights.round(DECIMALS))

    def name_all(self, takes: Sequence[Take]) -> list[str]:
        """The nearest action of each take. Each needs at least one sample, and no missing values."""
        return [self.actions[best] for best in self.scores(takes).argmax(axis=1)]

    def scores(self, takes: Sequence[Take]) -> Floats:
        """Shape (takes, actions): near 1 where a take is typical of an action, and near 0 where it is unlike it."""
        blocks = [np.empty((0, len(self.actions)))]
        for first in range(0, len(takes), 8 * BLOCK):
            raw = outline(takes[first : first + 8 * BLOCK])
            outlines = Outlines((raw.points - self.origin) / self.size, raw.seconds)
            blocks += [kernel @ self.weights for kernel in self._kernel_blocks(outlines)]
        return np.vstack(blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "space": self.space,
            "actions": list(self.actions),
            "origin": self.origin.tolist(),
            "size": self.size,
            "metrics": {name: metric.tolist() for name, metric in self.metrics.items()},
            "points": self.landmarks.points.tolist(),
            "seconds": self.landmarks.seconds.tolist(),
            "weights": self.weights.tolist(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            stored["space"],
            tuple(stored["actions"]),
            np.array(stored["origin"], float),
            float(stored["size"]),
            {name: np.array(metric, float) for name, metric in stored["metrics"].items()},
            Outlines(np.array(stored["points"], float), np.array(stored["seconds"], float)),
            np.array(stored["weights"], float),
        )

    def _kernel_blocks(self, outlines: Outlines) -> Iterator[NDArray[np.float32]]:
        """The similarity of outlines (rows) to the landmarks, from 0 to 1."""
        pairs = []
        for name, view in views(outlines, self.space).items():
            mean, columns = self._columns[name]
            rows = (view @ self.metrics[name]).reshape(len(view), -1) - mean
            padded = np.column_stack([rows, np.square(rows).sum(axis=1), np.ones(len(rows))])
            pairs.append((padded.astype(np.float32), columns))
        for first in range(0, len(outlines), BLOCK):
            kernel = np.zeros((min(BLOCK, len(outlines) - first), len(self.landmarks)), np.float32)
            for left, right in pairs:
                product = left[first : first + BLOCK] @ right
                kernel += np.reciprocal(product, out=product)
            yield np.square(kernel, out=kernel)

    @cached_property
    def _columns(self) -> dict[str, tuple[Floats, NDArray[np.float32]]]:
        """Each view's mean landmark, and a matrix that gives (1 + squared distance) / weight in one product."""
        total = sum(VIEWS[name].weight for name in self.metrics)
        found = {}
        for name, view in views(self.landmarks, self.space).items():
            features = (view @ self.metrics[name]).reshape(len(view), -1)
            centred = features - features.mean(axis=0)
            columns = np.vstack([-2 * centred.T, np.ones(len(view)), 1 + np.square(centred).sum(axis=1)])
            found[name] = features.mean(axis=0), (columns * total / VIEWS[name].weight).astype(np.float32)
        return found


def _canonical(take: Take) -> tuple[str, int, float, float, bytes]:
    """An order that, but for ties, depends on neither the file's order nor the frame of reference."""
    reach = take.positions[-1] - take.positions[0]
    return take.label, len(take), float(reach @ reach), take.duration, take.positions[len(take) // 2].tobytes()


def _fair_share(classes: Ints, most: int) -> Ints:
    """Indices of up to `most` of the sorted `classes`, evenly spread in each. Large classes give way first."""
    counts = np.bincount(classes)
    quotas, left = np.zeros_like(counts), most
    for served, number in enumerate(np.argsort(counts, kind="stable")):
        quotas[number] = min(counts[number], left // (len(counts) - served))
        left -= quotas[number]
    firsts = np.cumsum(counts) - counts
    return np.concatenate([
        first + (2 * np.arange(quota) + 1) * count // (2 * quota)
        for first, count, quota in zip(firsts, counts, quotas, strict=True)
    ])  # fmt: skip


def _metric(view: Floats, classes: Ints, kind: View) -> Floats:
    """The matrix that scales a view (takes, parts, features) by its spread within the sorted `classes`."""
    counts = np.bincount(classes)
    means = np.add.reduceat(view, np.cumsum(counts) - counts) / counts[:, None, None]
    residuals = (view - means[classes]).reshape(-1, view.shape[2])
    identity, whole = np.eye(view.shape[2]), view.var(axis=0).sum()

    scatter = residuals.T @ residuals + PRIOR_TAKES * whole / 3 * identity / len(identity)
    within = scatter / (len(view) - len(counts) + PRIOR_TAKES)
    floor = LEAST_SHARE * whole + view.shape[1] * kind.least_spread**2
    variance = np.trace(within) + floor
    if not kind.spatial:
        return np.asarray(identity / np.sqrt(WIDTH * variance))
    covariance = (len(identity) * within + (floor + ROUNDNESS * variance) * identity) / (1 + ROUNDNESS)
    return np.asarray(np.linalg.cholesky(np.linalg.inv(WIDTH * covariance)), float)
