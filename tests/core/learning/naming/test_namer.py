import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from aptui.core.errors import AptuiError
from aptui.core.learning.naming import namer as naming
from aptui.core.learning.naming.namer import Namer
from aptui.core.motion import Take

SHAPES = {
    "line": lambda u: (u, 0 * u),
    "back": lambda u: (1 - u, 0 * u),
    "arc": lambda u: (u, 0.4 * np.sin(np.pi * u)),
    "wave": lambda u: (u, 0.2 * np.sin(4 * np.pi * u)),
}


def gestures(count, seed, shapes=SHAPES):
    """Flat in 3D, so one column is constant."""
    rng, takes = np.random.default_rng(seed), []
    for label in list(shapes) * count:
        u = np.linspace(0, 1, rng.integers(20, 60))
        flat = np.column_stack(shapes[label](u)) * rng.uniform(0.9, 1.1) + rng.normal(0, 0.03, 2)
        positions = np.column_stack([flat + rng.normal(0, 0.004, flat.shape), 0 * u])
        takes.append(Take(str(len(takes)), np.arange(len(u)) / 30, positions, label))
    return takes


def labels(takes):
    return [take.label for take in takes]


def moved(takes, change):
    return [replace(take, positions=change(take.positions)) for take in takes]


@pytest.mark.parametrize("space", ["world", "object", "shape"])
@pytest.mark.parametrize("count", [1, 6])
def test_names_new_takes(space, count):
    test = gestures(10, seed=1)
    assert Namer.fit(gestures(count, seed=0), space).name_all(test) == labels(test)


def test_each_space_ignores_what_it_should():
    train, test = gestures(4, seed=0), gestures(3, seed=1)
    for space, change in (("object", lambda p: p + 9), ("shape", lambda p: 5 * p - 3)):
        namer = Namer.fit(train, space)
        assert namer.scores(moved(test, change)) == pytest.approx(namer.scores(test), abs=1e-3)
    lanes = {"near": lambda u: (u, 0 * u), "far": lambda u: (u, 0 * u + 0.3)}
    test = gestures(10, 1, lanes)
    assert Namer.fit(gestures(4, 0, lanes), "world").name_all(test) == labels(test)


@pytest.mark.parametrize("space", ["world", "object", "shape"])
def test_the_frame_and_the_unit_do_not_matter(space):
    turn = Rotation.from_rotvec([0.3, -1, 2]).as_matrix()

    def elsewhere(takes):
        return [replace(t, times=t.times + 1.7e9) for t in moved(takes, lambda p: 1000 * p @ turn + [5e5, 6e6, 0])]

    train, test = gestures(4, seed=0), gestures(3, seed=1)
    scores = Namer.fit(elsewhere(train), space).scores(elsewhere(test))
    assert scores == pytest.approx(Namer.fit(train, space).scores(test), abs=1e-3)


def test_a_long_pause_changes_no_name():
    rng = np.random.default_rng(2)

    def paused(take):
        positions = np.insert(take.positions, 8, take.positions[8] + rng.normal(0, [0.004, 0.004, 0], (300, 3)), axis=0)
        return replace(take, times=np.arange(len(positions)) / 30, positions=positions)

    test = gestures(5, seed=1)
    assert Namer.fit(gestures(4, seed=0), "world").name_all([paused(take) for take in test]) == labels(test)


def test_only_labelled_takes_count():
    takes = gestures(2, seed=0)
    unlabelled = [replace(take, label="") for take in takes]
    assert Namer.fit(unlabelled, "world") is None
    assert Namer.fit([*unlabelled, takes[0]], "world").name_all(takes) == ["line"] * len(takes)


def test_takes_that_never_move_get_finite_scores():
    still = Take("still", np.arange(100.0), np.ones((100, 3)), "still")
    for train in ([still], [still, *gestures(2, seed=0)]):
        namer = Namer.fit(train, "world")
        assert np.isfinite(namer.scores([still.select(slice(1)), *gestures(1, seed=1)])).all()
        assert namer.name_all([still]) == ["still"]
        assert namer.name_all([]) == []


def test_many_takes_give_a_bounded_namer_in_any_order_that_keeps_a_rare_action(monkeypatch):
    monkeypatch.setattr(naming, "MOST_LANDMARKS", 20)
    monkeypatch.setattr(naming, "MOST_EXAMPLES", 100)
    common = {name: shape for name, shape in SHAPES.items() if name != "arc"}
    train, test = gestures(60, 0, common) + gestures(2, 0, {"arc": SHAPES["arc"]}), gestures(10, seed=1)
    namer = Namer.fit(train, "world")
    assert len(namer.landmarks) == 20
    assert namer.name_all(test) == labels(test)
    assert Namer.fit(train[::-1], "world").to_json() == namer.to_json()
    assert np.array_equal(Namer.from_json(json.loads(json.dumps(namer.to_json()))).scores(test), namer.scores(test))


def test_a_label_for_every_take_of_a_large_file_is_refused():
    take = gestures(1, seed=0)[0]
    with pytest.raises(AptuiError, match="2,001 different labels"):
        Namer.fit([replace(take, label=str(number)) for number in range(2001)], "world")
