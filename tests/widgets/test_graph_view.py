import pytest

from aptui.widgets.graph_view import GraphView
from tests.core.drawing.grammars import grammar_of, intersection, sprawling
from tests.widgets.stage import count_refreshes, staged


async def test_keys_reach_every_primitive_and_post_it():
    view = GraphView()
    async with staged(view) as (app, pilot):
        view.show(intersection())
        await pilot.press(*"l" * 12, "k", "enter")
        assert len({message.primitive for message in app.posted(GraphView.Selected)}) == 12
        assert app.posted(GraphView.Chosen)[0].primitive in ("P5", "P6", "P7", "P8")
        assert app.text.count("┏") == 1


async def test_a_click_selects():
    view = GraphView()
    async with staged(view) as (app, pilot):
        view.show(intersection())
        await pilot.pause()
        ((y, line),) = ((y, line) for y, line in enumerate(app.text.split("\n")) if "P7" in line)
        await pilot.click(offset=(line.index("P7"), y))
        assert view.selected == "P7"


@pytest.mark.parametrize(("ascii_only", "now", "alarm"), [(False, "●", "✗"), (True, "*", "x")])
async def test_lights_show_as_symbols(ascii_only, now, alarm, monkeypatch):
    view = GraphView()
    async with staged(view, ascii_only=ascii_only) as (app, pilot):
        view.show(intersection())
        await pilot.pause()
        unlit = app.text
        view.light("P6", ["P7"], ("P1", "P5", "P6"), alarm="P9")
        await pilot.pause()
        text = app.text.replace(" ", "")
        assert all(mark in text for mark in (f"{now}P6", "?P7", "+P5", f"{alarm}P9"))
        refreshes = count_refreshes(view, monkeypatch)
        view.show(intersection())
        view.light("P6", ["P7"], ("P1", "P5", "P6"), alarm="P9")
        assert not refreshes
        view.light()
        await pilot.pause()
        assert app.text == unlit


async def test_a_large_graph_scrolls_to_the_selection_without_posting_it():
    view = GraphView()
    async with staged(view) as (app, pilot):
        view.show(sprawling(60))
        await pilot.pause()
        assert "P60" not in app.text
        view.select("P60")
        await pilot.pause()
        assert "P60" in app.text and not app.posted(GraphView.Selected)


async def test_counts_give_way_in_a_narrow_window():
    view = GraphView()
    async with staged(view) as (app, pilot):
        view.show(intersection())
        await pilot.resize_terminal(52, 20)
        await pilot.pause()
        assert "start 30" not in app.text and all(f"P{number} " in app.text for number in range(1, 13))
        await pilot.press("c")
        assert "start 30" in app.text


async def test_names_are_text_and_wide_ones_keep_lines_straight():
    view = GraphView("Press L to learn")
    async with staged(view) as (app, pilot):
        assert "Press L to learn" in app.text
        view.show(grammar_of(2, {(1, 2): 3}, {1: 3}, {2: 3}, {1: "[/][b]\x1b", 2: "抓取"}))
        await pilot.pause()
        assert "[/][b]" in app.text and "抓取" in app.text and "\x1b" not in app.text
        assert {strip.cell_length for strip in app.strips} == {80}
