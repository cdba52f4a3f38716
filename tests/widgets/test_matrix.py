import numpy as np

from aptui.widgets.matrix import Matrix
from tests.widgets.stage import staged


async def test_mistakes_are_marked_and_can_be_stepped_through():
    matrix, labels = Matrix(), ["[/]left", "right"]
    async with staged(matrix) as (app, pilot):
        matrix.show(np.array([[12, 0], [3, 40]]), labels, labels, ("label", "named"), confusion=True)
        await pilot.pause()
        assert "3!" in app.text and app.text.count("!") == 1
        await pilot.press("n")
        assert "label right, named [/]left: 3" in app.text
        assert [(message.row, message.column) for message in app.posted(Matrix.Selected)] == [(1, 0)]


async def test_hundreds_of_states_open_as_a_map_that_loses_no_transition():
    matrix, labels, values = Matrix(), [f"S{state}" for state in range(400)], np.eye(400)
    values[390, 7] = 0.01
    async with staged(matrix, ascii_only=True) as (app, pilot):
        matrix.show(values, labels, labels)
        await pilot.pause()
        assert {y for _, y in app.where("+")} == {21}
        matrix.select(390, 7)
        await pilot.press("z")
        assert "[0.01]" in app.text and "S390" in app.text
