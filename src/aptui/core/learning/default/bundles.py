"""Grouping takes into bundles: sets of like motions with a gap between one set and the next.

How far apart two bundles must be depends on how wide they are, not on a fixed distance. So neighbouring lanes stay
apart while one wide road stays whole.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np

from aptui.core.arrays import Floats, Ints
from aptui.core.sequences import distance_along

POINTS = 16
"""Along the path of a take, to compare it with others."""
_EVEN_SPREAD = 12**0.5
"""The halves of an evenly spread bundle lie this many standard deviations apart. A real gap needs more."""
_CHANCE = 8.0
"""Over the root of the number of takes: how much further apart the halves can fall by chance."""
_OTHER_WAY = 1.0
"""Between unit directions: 60 degrees. The halves of a wide road run alike, but two letters on one spot do not."""
_NEAREST = 0.7
"""Scales. Bundles closer than this are one, however sharply they differ."""
_FEW = 4
"""Takes. Two bundles with only this many between them must be twice as far apart."""
_FURTHEST = 0.7
"""Radii. Bundles further apart than this are two, unless their own takes differ about as much."""
_REPEAT = 0.5
"""Radii. A take with no other this close was shown only once."""
_UNREPEATED = 0.05
"""Radii. The most variation that is assumed when no motion is shown twice."""
_PRIOR_TAKES = 2
"""The weight of the usual variation in the width of a bundle."""
_MOST_SEEDS = 200


def outlines(paths: Sequence[Floats]) -> Floats:
    """Shape (n, POINTS, D): evenly spaced points along each path (m, D)."""
    found = np.empty((len(paths), POINTS, paths[0].shape[1]))
    for outline, path in zip(found, paths, strict=True):
        along = distance_along(path)
        wanted = np.arange(POINTS) * (along[-1] / (POINTS - 1))
        for axis, column in enumerate(path.T):
            outline[:, axis] = np.interp(wanted, along, column)
    return found


def variation(shapes: Floats, radius: float, quantile: float = 0.5) -> float:
    """How much two performances of one motion differ: a quantile of the distances from outline to nearest outline."""
    from scipy.spatial import KDTree

    nearest = _nearest(_flat(shapes))
    repeated = nearest[nearest < _REPEAT * radius]
    if len(repeated) >= len(shapes) / 4:
        return float(np.quantile(nearest if len(repeated) > quantile * len(shapes) else repeated, quantile))
    # Hardly a motion is repeated as a whole, so look at the stretches that they share.
    gaps = [
        KDTree(np.delete(shapes, index, axis=0).reshape(-1, shapes.shape[2])).query(shape)[0]
        for index, shape in enumerate(shapes[:POINTS] if len(shapes) > 1 else [])
    ]
    return min(float(np.quantile(np.array(gaps), 0.25)) if gaps else np.inf, _UNREPEATED * radius)


def find_bundles(shapes: Floats, radius: float, usual: float, detail: float) -> list[Ints]:
    """The indices of each bundle's outlines, the most central first.

    `radius` is the usual size of a take and `usual` the `variation`, in scales as the outlines are. With more
    `detail`, a smaller gap parts two bundles.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(shapes) == 1:
        return [np.zeros(1, np.int64)]
    points = _flat(shapes)
    tree = linkage(points, "ward")
    height = max(2 * usual, tree[-_MOST_SEEDS, 2] if len(tree) > _MOST_SEEDS else 0)
    labels = fcluster(tree, height * (1 + 1e-9), "distance")
    seeds = [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())]
    sizes = np.maximum(np.sqrt(shapes.var(axis=1).sum(axis=1)), radius)
    reach = np.maximum(_FURTHEST * sizes, 2 * np.minimum(_nearest(points), sizes))
    bundles = _merge(points, seeds, reach, usual, detail)
    offsets = (np.linalg.norm(points[each] - points[each].mean(axis=0), axis=1) / radius for each in bundles)
    return [each[np.argsort(offset.round(6), kind="stable")] for each, offset in zip(bundles, offsets, strict=True)]


def _merge(points: Floats, seeds: list[Ints], reach: Floats, usual: float, detail: float) -> list[Ints]:
    """Join neighbouring groups that no gap parts, in the order that adds the least variance."""
    from scipy.spatial.distance import cdist

    groups, fresh = dict(enumerate(seeds)), count(len(seeds))
    centres = {key: points[group].mean(axis=0) for key, group in groups.items()}
    parted: set[tuple[int, int]] = set()
    while len(groups) > 1:
        keys, sizes = list(groups), np.array([len(group) for group in groups.values()])
        means = np.array([centres[key] for key in keys])
        gaps = cdist(means, means) + np.diag(np.full(len(keys), np.inf))
        neighbours = np.argsort(gaps, axis=1)[:, : min(3, len(keys) - 1)]
        rows, columns = np.repeat(np.arange(len(keys)), neighbours.shape[1]), neighbours.ravel()
        for pair in np.argsort(gaps[rows, columns] / np.sqrt(1 / sizes[rows] + 1 / sizes[columns]), kind="stable"):
            one, other = sorted((keys[rows[pair]], keys[columns[pair]]))
            if (one, other) in parted:
                continue
            first, second, gap = groups[one], groups[other], gaps[rows[pair], columns[pair]]
            within_reach = gap < min(reach[first].mean(), reach[second].mean())
            too_near = gap < _NEAREST * (1 + _FEW / (len(first) + len(second)))
            if too_near or (within_reach and _separation(points[first], points[second], usual) * detail**0.5 < 1):
                del groups[one], groups[other]
                groups[key := next(fresh)] = np.sort(np.concatenate([first, second]))
                centres[key] = points[groups[key]].mean(axis=0)
                break
            parted.add((one, other))
        else:
            break
    return list(groups.values())


def _separation(first: Floats, second: Floats, usual: float) -> float:
    """How far apart two groups lie for their widths: above 1 is more than the halves of one group could."""
    between = second.mean(axis=0) - first.mean(axis=0)
    gap, total = np.linalg.norm(between), len(first) + len(second)
    width = 0.0
    for group in (first, second):
        squares = np.var(group @ between / gap) * len(group) + _PRIOR_TAKES * (usual / 2) ** 2
        width += np.sqrt(squares / (len(group) - 1 + _PRIOR_TAKES)) * len(group) / total
    apart = gap / (width * (_EVEN_SPREAD + _CHANCE / total**0.5) + 1e-12)
    return float(np.hypot(apart, np.linalg.norm(_headings(first) - _headings(second)) / _OTHER_WAY))


def _headings(points: Floats) -> Floats:
    """A group's mean direction at each step of its flat outlines, such that distances are root-mean-square."""
    steps = np.diff(points.reshape(len(points), POINTS, -1), axis=1)
    directions = steps / np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-12)
    return np.asarray(directions.mean(axis=0) / (POINTS - 1) ** 0.5)


def _flat(shapes: Floats) -> Floats:
    """One row an outline, such that the distance between rows is the root-mean-square distance between outlines."""
    return np.asarray((shapes - shapes[0, 0]).reshape(len(shapes), -1) / POINTS**0.5)


def _nearest(points: Floats) -> Floats:
    from scipy.spatial.distance import pdist, squareform

    distances = squareform(pdist(points))
    np.fill_diagonal(distances, np.inf)
    return np.asarray(distances.min(axis=1))
