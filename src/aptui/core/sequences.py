"""Measuring, resampling and cutting sequences of samples."""

import numpy as np

from aptui.core.arrays import Bools, Floats, Ints


def step_lengths(path: Floats) -> Floats:
    """The distance from each point of a path (n, D) to the next, shape (n - 1,)."""
    return np.asarray(np.linalg.norm(np.diff(path, axis=0), axis=1))


def distance_along(path: Floats) -> Floats:
    """How far each point of a path (n, D) lies along it, shape (n,), from 0."""
    return np.concatenate([[0], step_lengths(path).cumsum()])


def rows_at(wanted: Floats | Ints, known: Floats | Ints, rows: Floats) -> Floats:
    """Interpolate `rows` (n, D), which stand at the increasing `known` (n,). Beyond them, the end rows are held."""
    return np.column_stack([np.interp(wanted, known, column) for column in rows.T])


def points_along(path: Floats, shares: Floats) -> Floats:
    """The points at these shares of a path's length, shape (len(shares), D)."""
    along = distance_along(path)
    return rows_at(shares * along[-1], along, path)


def true_runs(flags: Bools) -> Ints:
    """The start and stop of each run of true values, as for a slice, shape (n, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
