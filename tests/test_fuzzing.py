"""Whatever people type or a disk does to a file, it is either understood or refused with a message."""

import copy
import json
import shutil
import tomllib
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import tomlkit
from hypothesis import example, given
from hypothesis import strategies as st

from aptui.cli.shared.track_objects import objects_from
from aptui.core.errors import AptuiError
from aptui.core.learning.generation.motions import generate
from aptui.core.learning.model import Model
from aptui.core.project.folder import Project
from aptui.core.project.settings import changed
from aptui.core.project.take_store import TakeStore
from aptui.core.recording.recorder import record
from aptui.core.recording.settings import RecorderSettings, Zone
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.object_files import read_object
from aptui.sim.scenarios import scenario_names
from aptui.sim.takes import simulate_takes
from tests.core.live.scenes import small_simulation
from tests.core.recording.tracks import Script

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROJECT = FIXTURES / "project-format-1"
TRACK = Script().rest().move((0.3, 0, 0)).rest().track()
ODD = st.sampled_from([0, -1, 1, 2, 10**18, 1e308, -1e308, 1e-320, 0.5, float("nan"), "", "\0", "é", True, [], [0], {}])
NUMBER = st.sampled_from(["0", "-1", "7", "0,5", ".", "1e999", "1e-320", "nan", "٣", "9" * 30, "9" * 5000, " ", ""])
REMOVED = object()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


@pytest.fixture(scope="module")
def frame():
    return small_simulation(1).sources[0].frame(20)


@st.composite
def mutated(draw, document):
    """A copy with one value, at any depth, replaced by an odd one or removed."""
    holder = root = copy.deepcopy(document)
    while True:
        key = draw(st.sampled_from(list(holder)) if isinstance(holder, dict) else st.integers(0, len(holder) - 1))
        if not (isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 5))):
            break
        holder = holder[key]
    holder[key] = draw(st.just(REMOVED) | ODD | ODD)
    if holder[key] is REMOVED:
        del holder[key]
    return root


def toml_texts(document):
    return mutated(document).map(tomlkit.dumps) | st.sampled_from(["a = " + "[" * 5000, "a = " + "9" * 5000])


SETTINGS = tomllib.loads((PROJECT / "aptui.toml").read_text())


@given(toml_texts(SETTINGS))
def test_settings(folder, frame, text):
    (folder / "aptui.toml").write_text(text)
    with suppress(AptuiError):
        project = Project.open(folder)
        project.update(label="x")
        record([TRACK], project.settings.recorder)
        CameraTracker(project.settings.objects, 0).step(frame)
        project.open_sources()


@given(toml_texts({"format": 1, **SETTINGS["objects"][0]}))
def test_object_files(folder, frame, text):
    (folder / "cap.toml").write_text(text)
    with suppress(AptuiError):
        CameraTracker([read_object(folder / "cap.toml")], 0).step(frame)


@given(st.data(), st.sampled_from(scenario_names()))
def test_scenario_files(folder, data, name):
    original = tomllib.loads((files("aptui.sim") / "builtin" / f"{name}.toml").read_text())
    (folder / "scenario.toml").write_text(data.draw(toml_texts(original)))
    with suppress(AptuiError):
        assert all(np.isfinite(take.positions).all() for take in simulate_takes(folder / "scenario.toml", count=3))


@given(mutated(json.loads((FIXTURES / "model-format-1.json").read_text())))
def test_model_files(folder, document):
    (folder / "model.json").write_text(json.dumps(document))
    with suppress(AptuiError):
        model = Model.load(folder / "model.json")
        motion = generate(model, route=model.routes[0].route if model.routes else None)
        json.dumps(model.evaluate(motion.take).to_json(), allow_nan=False)


@given(st.tuples(st.sampled_from(["z", " Speed ", "", "<", " " * 5000]), st.sampled_from("<>="), NUMBER).map("".join))
def test_triggers(text):
    with suppress(AptuiError):
        record([TRACK], changed(RecorderSettings(), start=text, stop=text))


@pytest.mark.filterwarnings("error")
@given(st.lists(NUMBER, max_size=5).map(",".join))
@example("0,0,1e-320")
def test_zones(text):
    with suppress(AptuiError):
        zone = Zone.parse(text)
        assert Zone.parse(str(zone)).radius == pytest.approx(zone.radius, rel=0.01)
        record([TRACK], RecorderSettings(zones=(zone,), cut_at="home"))


@given(st.sampled_from(["cap", "", " ", "a=b", "\0"]), st.lists(NUMBER, min_size=4, max_size=4), NUMBER)
@example("cap", ["7", "7", "7", "9" * 5000], "0")
def test_boxes(frame, name, numbers, index):
    with suppress(AptuiError):
        (thing,) = objects_from([f"{name}={','.join(numbers)}@{index}"])
        thing.appearance(0).with_sample(frame, thing.appearance(0).samples[0].box)


def paths_in(store):
    with closing(store):
        return {take.positions.tobytes() for take in store.takes("train", "test", "aside")}


DATABASE = (PROJECT / "takes.sqlite").read_bytes()
USED_BYTES = st.sampled_from(np.flatnonzero(np.frombuffer(DATABASE, np.uint8)).tolist())


@given(st.dictionaries(USED_BYTES, st.integers(0, 255), min_size=1, max_size=8))
def test_a_corrupted_database_never_gives_wrong_samples(folder, damage):
    path = Path(shutil.copy(PROJECT / "takes.sqlite", folder))
    with closing(TakeStore(path)) as store:
        store.recover(), store.undo()
    true = paths_in(TakeStore(path))
    path.write_bytes(bytes(damage.get(index, byte) for index, byte in enumerate(DATABASE)))
    with suppress(AptuiError), closing(TakeStore(path)) as store:
        assert paths_in(store) <= true
        store.recover(), store.undo()
        store.label([entry.key for entry in store.entries()], "x")
        store.add_recorded(TRACK.as_take(""))
        store.add([TRACK.as_take("")])
