import os
from dataclasses import replace
from functools import partial

import pytest

from aptui.core.errors import AptuiError, Cancelled
from aptui.core.jobs import in_process
from aptui.core.learning.learner import learn
from aptui.sim.takes import simulate_takes


def test_the_result_and_the_notices_come_back(caplog):
    takes = simulate_takes("intersection")
    model = in_process(partial(learn, [*takes, takes[0].select(slice(1))]))
    assert model.grammar == learn(takes).grammar
    assert any(record.process != os.getpid() for record in caplog.records)


def test_a_model_may_be_used_while_it_is_sent():
    class UsesTheModel:
        def __reduce__(self):
            assert model.hmm is not None
            return str, ()

    takes = simulate_takes("chessboard", count=6)
    model = replace(learn(takes), method=UsesTheModel())
    assert in_process(partial(learn, takes, previous=model)).grammar == model.grammar


def test_a_mistake_comes_back_as_a_message():
    with pytest.raises(AptuiError, match="nothing to learn"):
        in_process(partial(learn, []))


def test_it_can_be_cancelled():
    def cancel(stage, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        in_process(partial(learn, simulate_takes("intersection")), cancel)
