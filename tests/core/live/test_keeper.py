import numpy as np
import pytest

from aptui.core.live.events import TakeFinished, Trouble
from aptui.core.live.keeper import Filing, Keeper
from aptui.core.motion import Take
from aptui.core.project.take_store import TakeStore
from aptui.core.recording.cuts import Cut
from tests.disks import full_disk


@pytest.fixture
def store(tmp_path):
    store = TakeStore(tmp_path / "takes.sqlite")
    store.recover()
    yield store
    store.close()


def finish(keeper, start, end, aside="", name="cap"):
    times = np.arange(start, end, 0.1)
    keeper.finish(Take("", times, np.column_stack([times, times]), object=name), Cut(start, end, aside))


def stored(store):
    return [(entry.take.times[0], entry.use, entry.take.label) for entry in store.entries()]


def test_takes_wait_out_a_full_disk_and_are_stored_once_and_in_order(store):
    events = []
    keeper = Keeper(store, events.append)
    keeper.filing = Filing(armed=True)
    finish(keeper, 0, 1)
    with full_disk():
        finish(keeper, 2, 3)
        finish(keeper, 0, 3)  # a habit joins the stored take and the waiting one
        finish(keeper, 4, 5)
    assert [event.stored for event in events if isinstance(event, TakeFinished)] == [True, False, False, False]
    assert "held in memory" in next(event.message for event in events if isinstance(event, Trouble))
    finish(keeper, 6, 7)
    assert [(take.times[0], len(take)) for take in store.takes()] == [(0, 30), (4, 10), (6, 10)]
    assert not keeper.unsaved


def test_a_take_that_is_cut_again_is_filed_as_it_was(store):
    keeper = Keeper(store, lambda event: None)
    for start, filing in ((0, Filing()), (2, Filing(True, "test", "pour")), (4, Filing(True))):
        keeper.filing = filing
        finish(keeper, start, start + 1)
    keeper.filing = Filing(False, "train", "stir")
    finish(keeper, 0, 0.9)
    finish(keeper, 2, 2.9)
    finish(keeper, 4, 5, "it is a return trip")
    assert stored(store) == [(2, "test", "pour"), (4, "aside", "")]


def test_a_busy_object_does_not_make_it_forget_the_takes_of_another(store):
    keeper = Keeper(store, lambda event: None)
    keeper.filing = Filing(armed=True)
    finish(keeper, 0, 1)
    with store.transaction():
        for start in range(100):
            finish(keeper, start, start + 0.5, name="ball")
    finish(keeper, 0, 3)
    assert [len(take) for take in store.takes() if take.object == "cap"] == [30]
