"""Names whole takes after the labelled ones, by kernel ridge regression on their outlines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aptui.core.arrays import Floats
from aptui.core.learning.naming_features import Outlines, outline, views
from aptui.core.motion import Take

WEIGHTS = {"place": 1.0, "shape": 1.0, "direction": 1.0, "size": 0.2, "duration": 0.2}
MOST_LANDMARKS = 1000


@dataclass(frozen=True, eq=False)
class Namer:
    """Gives a take the nearest of `actions`."""

    space: str
    actions: tuple[str, ...]
    scales: Mapping[str, float]
    landmarks: Outlines
    weights: Floats

    @classmethod
    def fit(cls, takes: Sequence[Take], space: str) -> Self | None:
        """Learn from the takes that have labels, or return None if none has."""
        labelled = sorted((t for t in takes if t.label and len(t)), key=lambda t: (t.label, len(t), t.duration))
        if not labelled:
            return None
        labelled = labelled[:: -(-len(labelled) // MOST_LANDMARKS)]
        actions, classes = np.unique([take.label for take in labelled], return_inverse=True)
        outlines = outline(labelled)
        targets = np.eye(len(actions))[classes]
        scales = {}
        for name, view in views(outlines, space).items():
            means = targets.T @ view / targets.sum(axis=0)[:, None]
            spread = np.square(view - means[classes]).sum(axis=1).mean() + 0.01 * view.var(axis=0).sum()
            scales[name] = float(np.sqrt(WEIGHTS[name] / (spread + 1e-12)))
        kernel = _kernel(outlines, outlines, space, scales)
        weights = np.linalg.solve(kernel + 0.1 * np.eye(len(kernel)), targets)
        return cls(space, tuple(actions.tolist()), scales, outlines, weights)

    def name_all(self, takes: Sequence[Take]) -> list[str]:
        """The nearest action of each take."""
        if not takes:
            return []
        scores = _kernel(outline(takes), self.landmarks, self.space, self.scales) @ self.weights
        return [self.actions[best] for best in scores.argmax(axis=1)]

    def to_json(self) -> dict[str, Any]:
        return {
            "space": self.space, "actions": list(self.actions), "scales": dict(self.scales),
            "points": self.landmarks.points.tolist(), "seconds": self.landmarks.seconds.tolist(),
            "weights": self.weights.tolist(),
        }  # fmt: skip

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        landmarks = Outlines(np.array(stored["points"]), np.array(stored["seconds"]))
        return cls(stored["space"], tuple(stored["actions"]), stored["scales"], landmarks, np.array(stored["weights"]))


def _kernel(first: Outlines, second: Outlines, space: str, scales: Mapping[str, float]) -> Floats:
    a, b = (np.hstack([v * scales[name] for name, v in views(each, space).items()]) for each in (first, second))
    a, b = a - b.mean(axis=0), b - b.mean(axis=0)
    squared = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
    return np.asarray(1 / (1 + squared / 10))
