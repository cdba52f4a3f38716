"""What must hold for every widget on every terminal."""

import numpy as np
import pytest
from rich.color import ColorSystem
from textual.color import Color
from textual.widgets import Button, Checkbox, Input, ProgressBar, Static

from aptui.core.vision.objects import Box
from aptui.widgets import look
from aptui.widgets.graph_view import GraphView
from aptui.widgets.matrix import Matrix
from aptui.widgets.plot import Plot
from aptui.widgets.preview import Preview, Spot
from aptui.widgets.shapes import Trails
from aptui.widgets.sign import Sign
from aptui.widgets.strip_chart import StripChart
from tests.core.drawing.grammars import chessboard
from tests.widgets.stage import staged
from tests.widgets.test_preview import table

LABELS = [f"抓{number}é" for number in range(70)]


@pytest.mark.parametrize(("ascii_only", "colours"), [(False, ColorSystem.EIGHT_BIT), (True, None)])
async def test_every_widget_draws_at_any_size(ascii_only, colours):
    graph, plot, matrix, preview, sign, chart = widgets = GraphView(), Plot(), Matrix(), Preview(), Sign(), StripChart()
    for widget in widgets:
        widget.styles.height = "1fr"
    async with staged(*widgets, ascii_only=ascii_only, colours=colours) as (app, pilot):
        graph.show(chessboard())
        plot.show(Trails([np.eye(3)], "P1", "抓取", arrow=True))
        matrix.show(np.eye(70), LABELS, LABELS)
        preview.show(table(), [Spot(639, 479, "抓取")], np.ones((3, 4), int))
        preview.set_box(Box(0, 0, 600, 3), magnified=True)
        sign.show("● REC", "bad", "抓取", filled=True)
        chart.show(np.arange(3.0), np.array([1, np.nan, 2]), {"start": 1})
        for width, height in ((1, 6), (3, 18), (9, 12), (121, 41), (80, 24)):
            await pilot.resize_terminal(width, height)
            await pilot.pause()
            matrix.action_toggle_map()
            assert {strip.cell_length for strip in app.strips} == {width}
            assert app.text.isascii() or not ascii_only


async def test_the_filter_makes_textuals_own_widgets_ascii():
    label = Static(look.plain("[b]Zoë's café\x07"))
    async with staged(label, Checkbox("on", True), Button("go"), Input(), ProgressBar(5), ascii_only=True) as (
        app,
        _,
    ):
        assert app.text.isascii() and "?" not in app.text and "[b]Zoe's cafe" in app.text


async def test_colours_follow_the_theme():
    sign = Sign()
    async with staged(sign) as (app, pilot):
        sign.show("REC", "P2")
        for theme in ("textual-dark", "textual-light"):
            app.theme = theme
            await pilot.pause()
            palette = {Color.parse(look.colour(sign, f"P{number}")) for number in range(1, 13)}
            assert len(palette) == 12
            assert all(abs(each.brightness - sign.background_colors[1].brightness) > 0.35 for each in palette)
            assert Color.parse(look.colour(sign, "P2")).rgb in app.colours()
        assert len({look.VERDICTS[verdict][0] for verdict in ("known", "new", "invalid")}) == 3


async def test_a_sign_grows_with_its_room_or_falls_back_to_text():
    sign = Sign()
    sign.styles.height = "1fr"
    async with staged(sign) as (app, pilot):
        sign.show("REC", caption="take 3")
        await pilot.pause()
        assert (np.ptp(app.where("█"), axis=0) > (60, 10)).all() and "take 3" in app.text
        await pilot.resize_terminal(12, 24)
        await pilot.pause()
        assert "REC" in app.text


def test_every_key_is_described():
    assert all(binding.description for kind in (GraphView, Plot, Matrix, Preview) for binding in kind.BINDINGS)
