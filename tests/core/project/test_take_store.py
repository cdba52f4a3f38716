import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from aptui.core.errors import AptuiError
from aptui.core.motion import Take
from aptui.core.project.take_store import INTERRUPTED, TakeStore
from aptui.core.recording.editing import split


def line(name="a", label="", start=0):
    times = 1.7e9 + start + np.arange(10) / 30
    return Take(name, times, np.column_stack([times, -times]), label, "cap", "day 1", "mm", {"tilt": np.arange(10.0)})


def summary(store):
    return [(entry.take.id, entry.take.label, entry.use, len(entry.take)) for entry in store.entries()]


@pytest.fixture
def store(tmp_path):
    store = TakeStore(tmp_path / "takes.sqlite")
    yield store
    store.close()


def test_a_take_comes_back_exactly_whatever_its_text(store):
    take = line("'; DROP TABLE takes; --", '=crème "x"')
    store.add([take])
    (back,) = TakeStore(store.path).takes()
    assert (back.id, back.label, back.object, back.origin, back.unit) == (take.id, take.label, "cap", "day 1", "mm")
    assert np.array_equal(back.positions, take.positions)
    assert np.array_equal(back.extras["tilt"], take.extras["tilt"])


def test_every_edit_is_undone_in_turn_even_after_reopening(store):
    edits = [
        lambda _: store.add([line("a"), line("b"), line("a")]),
        lambda keys: store.label(keys[:2], "pour"),
        lambda keys: store.mark(keys[1:], "test"),
        lambda keys: store.replace(keys[:1], split(store.takes()[0], [1.7e9 + 0.15]), "break"),
        lambda keys: store.delete(keys[2:]),
    ]
    before = []
    for edit in edits:
        before.append(summary(store))
        edit([entry.key for entry in store.entries()])
    assert before[-1] == [
        ("a.1", "pour", "train", 5),
        ("a.2", "pour", "train", 5),
        ("b", "pour", "test", 10),
        ("a-2", "", "test", 10),
    ]
    reopened = TakeStore(store.path)
    for expected in reversed(before):
        assert reopened.undo()
        assert summary(reopened) == expected
    assert reopened.undo() is None


def test_progress_is_hidden_until_recovered_and_gives_way_to_the_finished_take(store):
    store.keep_progress(line(""))
    store.add_recorded(line())
    store.keep_progress(line("", start=5).select(slice(3)))
    store.keep_progress(line("", start=5).select(slice(4)))
    assert summary(store) == [("1", "", "train", 10)]
    assert store.recover() == 1
    assert summary(store)[1:] == [("2", "", "aside", 4)]
    assert store.entries()[1].note == INTERRUPTED


def test_a_deleted_take_keeps_its_number(store):
    store.delete([store.add_recorded(line()).key])
    store.add_recorded(replace(line(), label="second"))
    store.undo()
    assert [take.id for take in store.takes()] == ["1", "2"]


def test_a_newer_or_damaged_store_is_refused_by_name(store):
    store.add([line()])
    store.close()
    with sqlite3.connect(store.path) as database:
        database.execute("PRAGMA user_version = 7")
    with pytest.raises(AptuiError, match=r"takes\.sqlite has format 7"):
        TakeStore(store.path).entries()
    store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(AptuiError, match=r"takes\.sqlite is damaged"):
        TakeStore(store.path).entries()


def test_a_motion_that_is_recorded_again_is_stored_once_and_whole(store):
    whole = line()
    store.add_recorded(whole.select(slice(4)), "aside", INTERRUPTED)
    store.label([store.add_recorded(whole).key], "pour")
    store.add_recorded(whole.select(slice(6)), "aside", INTERRUPTED)
    assert store.add_recorded(replace(whole, positions=whole.positions + 1e-4)).take.label == "pour"
    assert summary(store) == [("2", "pour", "train", 10)]


def test_another_motion_at_the_same_time_in_a_video_of_the_same_name_is_kept(store):
    store.add_recorded(line())
    store.add_recorded(replace(line(), positions=line().positions + 0.02))
    assert len(store.takes()) == 2


def test_a_new_take_costs_the_same_steps_however_many_there_are(store):
    def steps(start):
        counted = []
        with store.transaction() as database:
            store.entries()
            database.set_progress_handler(lambda: counted.append(1), 1)
            store.keep_progress(line(start=start))
            store.add_recorded(line(start=start))
            assert store.entries()[-1].take.times[0] == 1.7e9 + start
            database.set_progress_handler(None, 1)
        return len(counted)

    few = steps(0)
    store.add([line(str(number), start=number) for number in range(2, 1000)])
    assert steps(2000) < 1.5 * few


def test_what_is_rolled_back_is_not_listed(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        store.entries()
        store.add_recorded(line(label="gone"))
        raise KeyboardInterrupt
    store.add_recorded(line(start=5))
    assert [take.times[0] for take in store.takes()] == [1.7e9 + 5]


def test_a_take_with_a_changed_sample_is_named_and_the_rest_is_used(store, caplog):
    store.add([line("a"), line("b", start=5)])
    sample = np.float64(1.7e9 + 5.1).tobytes()
    store.path.write_bytes(store.path.read_bytes().replace(sample, bytes(8)))
    assert [take.id for take in TakeStore(store.path).takes()] == ["a"]
    assert "Take b in" in caplog.text


def test_another_programs_database_is_left_alone(store):
    with sqlite3.connect(store.path) as database:
        database.execute("CREATE TABLE addresses (name)")
    before = store.path.read_bytes()
    with pytest.raises(AptuiError, match="not a store of takes"):
        store.add([line()])
    assert store.path.read_bytes() == before


def test_takes_past_the_limit_are_refused_until_some_are_deleted(store, monkeypatch):
    with pytest.raises(AptuiError, match="100,000 takes"):
        store.add([line()] * 100_001)
    monkeypatch.setattr("aptui.core.project.take_store.MOST_TAKES", 1)
    first = store.add_recorded(line())
    with pytest.raises(AptuiError, match="Delete some"):
        store.add_recorded(line(start=5))
    store.delete([first.key])
    assert store.add_recorded(line(start=5)).take.id == "2"
