import numpy as np

from aptui.core.cleaning import clean_takes, name_takes, usable_takes
from aptui.core.motion import Take


def take(times, xs, name="a", **extras):
    positions = np.column_stack([xs, np.zeros(len(xs))]).astype(float)
    return Take(name, np.array(times, float), positions, extras={k: np.array(v, float) for k, v in extras.items()})


def test_a_clean_take_is_returned_as_it_is(caplog):
    clean = take([0, 1, 2], [0, 1, 2], grip=[0, np.nan, 1])
    assert clean_takes([clean])[0] is clean
    assert not caplog.text


def test_missing_values_become_gaps_and_are_counted(caplog):
    (cleaned,) = clean_takes([take([0, 1, np.nan, 3, 4], [0, np.nan, 2, np.inf, 4])])
    assert cleaned.times.tolist() == cleaned.positions[:, 0].tolist() == [0, 4]
    assert "3 samples with a missing value, in take a" in caplog.text


def test_repeated_times_are_averaged_and_counted(caplog):
    (cleaned,) = clean_takes([take([0, 1, 1, 2], [0, 1, 3, 4], grip=[np.nan, np.nan, 5, 6])])
    assert cleaned.positions[:, 0].tolist() == [0, 2, 4]
    np.testing.assert_array_equal(cleaned.extras["grip"], [np.nan, 5, 6])
    assert "Merged 1 sample " in caplog.text


def test_times_out_of_order_are_sorted_and_counted(caplog):
    cleaned = clean_takes([take([0, 2, 1], [0, 2, 1]), take([1, 0], [1, 0], "b")])
    assert [each.positions[:, 0].tolist() for each in cleaned] == [[0, 1, 2], [0, 1]]
    assert "Sorted 2 samples out of order, in takes a, b" in caplog.text


def test_takes_too_short_are_skipped_and_named(caplog):
    takes = [take([], [], "empty"), take([0], [0], "lone"), take([0, 1], [np.nan] * 2, "blank"), take([0, 1], [0, 1])]
    assert [each.id for each in usable_takes(takes)] == ["a"]
    assert "Skipped takes empty, lone, blank" in caplog.text


def test_only_the_first_few_takes_are_named():
    assert name_takes(list("abcdefg")) == "takes a, b, c, d, e and 2 more"
