"""The default learner."""

from collections.abc import Sequence

import numpy as np

from aptui.core.learning.alignment import NOVEL, align_freely, runs
from aptui.core.learning.building import build_model
from aptui.core.learning.encoding import Encoding, centre_and_radius
from aptui.core.learning.learner import LearnerSettings
from aptui.core.learning.model import Model
from aptui.core.learning.primitives import cut_primitives
from aptui.core.learning.states import StateGraph
from aptui.core.motion import Take
from aptui.core.progress import Progress


def learn_default(takes: Sequence[Take], settings: LearnerSettings, progress: Progress) -> Model:
    """Grow one state graph by aligning each take to it in turn."""
    radius = float(np.median([centre_and_radius(take.positions)[1] for take in takes])) or 1.0
    encoding = Encoding(takes[0].dimensions, radius / 6 / settings.detail, settings.space, size=radius)
    seen = [encoding.observe(take) for take in takes]
    sums, counts = np.empty((0, encoding.width)), np.empty(0)
    edges: set[tuple[int, int]] = set()
    starts, ends = set(), set()
    for each in sorted(seen[:500], key=lambda each: np.abs(np.diff(each.values, 2, axis=0)).sum()):
        distances = np.square(each.values[:, None] - sums / counts[:, None]).sum(axis=2)
        path = align_freely(distances, np.array(sorted(edges), np.int64).reshape(-1, 2), 2.5, 5)
        count = len(counts)
        for start, stop in runs(path):
            if path[start] == NOVEL:
                path[start:stop] = count + np.arange(stop - start) // 2
                count = path[stop - 1] + 1
        sums, counts = np.pad(sums, ((0, count - len(counts)), (0, 0))), np.pad(counts, (0, count - len(counts)))
        np.add.at(sums, path, each.values)
        np.add.at(counts, path, 1)
        edges |= {(a, b) for a, b in zip(path.tolist(), path[1:].tolist(), strict=False) if a != b}
        starts.add(path[0])
        ends.add(path[-1])
    states = StateGraph.of(sums / counts[:, None], np.eye(encoding.width) / 4, edges, starts, ends)
    primitives = cut_primitives(states, junction=2)
    return build_model(
        takes, encoding, states, primitives=primitives, threshold=4, partial=settings.partial, observations=seen
    )
