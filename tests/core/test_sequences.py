import numpy as np

from aptui.core.sequences import distance_along, points_along, rows_at, true_runs

CORNER = np.array([[0.0, 0], [3, 0], [3, 0], [3, 1]])


def test_points_are_spaced_by_length_whatever_the_pauses():
    assert distance_along(CORNER).tolist() == [0, 3, 3, 4]
    assert points_along(CORNER, np.linspace(0, 1, 5)).tolist() == [[0, 0], [1, 0], [2, 0], [3, 0], [3, 1]]


def test_a_single_point_is_a_path():
    assert points_along(CORNER[-1:], np.array([0, 0.5])).tolist() == [[3, 1], [3, 1]]


def test_the_end_rows_are_held():
    assert rows_at(np.array([-1, 0.5, 9]), np.arange(4.0), CORNER).tolist() == [[0, 0], [1.5, 0], [3, 1]]


def test_runs_are_slices():
    assert true_runs(np.array([True, True, False, True])).tolist() == [[0, 2], [3, 4]]
    assert true_runs(np.zeros(0, bool)).shape == (0, 2)
