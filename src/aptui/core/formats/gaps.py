"""Where a motion lacks samples."""

import numpy as np

from aptui.core.arrays import Floats

GAP_INTERVALS = 1.75
"""One lost sample doubles an interval, and jitter seldom stretches one this far."""


def gap_lengths(times: Floats) -> list[float]:
    """The seconds from one sample to the next, wherever that is well over the usual."""
    intervals = times[1:] - times[:-1]
    if len(intervals) < 2 or intervals.max() <= GAP_INTERVALS * intervals.min():
        return []
    usual = np.sort(intervals)[(len(intervals) - 1) // 2]
    return [float(interval) for interval in intervals[intervals > GAP_INTERVALS * usual]]
