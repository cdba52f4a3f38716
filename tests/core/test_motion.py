import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.formats.takes import read_takes, write_takes
from aptui.core.motion import Take

TIMES, PATH = np.arange(4), np.arange(8).reshape(4, 2)


def test_a_take_may_be_made_of_lists_and_numbers(tmp_path):
    write_takes([Take(7, TIMES.tolist(), PATH.tolist(), label=0, extras={"grip": [0, 0, 1, 1]})], tmp_path / "a.csv")
    [take] = read_takes(tmp_path / "a.csv")
    assert (take.id, take.label, take.positions.tolist()) == ("7", "0", PATH.tolist())


@pytest.mark.parametrize(
    ("times", "positions", "extras"),
    [(TIMES, PATH.T, {}), (PATH, TIMES, {}), (TIMES[1:], PATH, {}), (TIMES, TIMES, {}), (TIMES, PATH, {"grip": [1]})],
)
def test_arrays_that_do_not_match_are_refused_at_once(times, positions, extras):
    with pytest.raises(AptuiError, match="take a do not match"):
        Take("a", times, positions, extras=extras)
