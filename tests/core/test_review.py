from dataclasses import replace

import numpy as np

from aptui.core.learning.digest import digest
from aptui.core.learning.learner import LearnerSettings, learn
from aptui.core.live.events import TakeFinished
from aptui.core.review import leads_to_known, placed, route_line, standing
from aptui.sim.takes import simulate_takes


def test_a_take_that_joins_earlier_ones_stands_in_their_place():
    take = simulate_takes("cup", count=1)[0]
    events = [
        TakeFinished(replace(take, id=name), True, "", None, replaces)
        for name, replaces in (("1", ()), ("2", ()), ("3", ()), ("2", ("2", "3")))
    ]
    assert standing(events) == [events[0], events[3]]


def test_takes_are_placed_where_a_relative_model_has_its_primitives():
    takes = simulate_takes("cup")
    model = learn(takes, relative_to="cup")
    for take in takes[:5]:
        line = route_line(model, model.evaluate(take).route)
        assert np.linalg.norm(placed(model, take).positions[-1] - line[-1]) < 0.02
    for other in ({"unit": "mm"}, {"object": "ball"}, {"extras": {}}, {"positions": takes[0].positions[:, :2]}):
        assert placed(model, replace(takes[0], **other)) is None


def test_the_digest_follows_takes_and_settings_but_not_their_order():
    takes, settings = simulate_takes("cup", count=3), LearnerSettings()
    assert digest(takes, settings) == digest(takes[::-1], settings)
    changed = [
        digest(takes[1:], settings),
        digest([replace(takes[0], label="other"), *takes[1:]], settings),
        digest([takes[0].select(slice(5)), *takes[1:]], settings),
        digest(takes, LearnerSettings(detail=2)),
    ]
    assert digest(takes, settings) not in changed


def test_only_the_beginning_of_a_learned_route_leads_to_a_known_one():
    model = learn(simulate_takes("intersection"))
    unseen = model.evaluate(simulate_takes("intersection", "unseen", 1)[0]).route
    assert leads_to_known(model, unseen[:2])
    assert not leads_to_known(model, unseen)
    assert not leads_to_known(model, unseen[1:2])
