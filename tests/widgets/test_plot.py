import re

import numpy as np
import pytest

from aptui.widgets.plot import Plot
from aptui.widgets.shapes import Gaussians, Marker, Spread, Trails
from aptui.widgets.strip_chart import StripChart
from tests.widgets.stage import count_refreshes, staged

DOTS = {chr(0x2800 + pattern) for pattern in range(1, 256)}
ANGLES = np.linspace(0, 2 * np.pi, 90)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


async def test_a_circle_is_round_and_the_scale_is_true():
    plot = Plot()
    async with staged(plot) as (app, pilot):
        plot.show(Trails([CIRCLE]), unit="m")
        await pilot.pause()
        width, height = np.ptp(app.where(DOTS), axis=0) + 1
        assert width == pytest.approx(2 * height, abs=2)
        bar, length = re.search(r"(├─*)┤ ([\d.]+) m", app.text).groups()
        assert len(bar) / float(length) == pytest.approx(width / 2, rel=0.1)


@pytest.mark.parametrize(("unit", "higher"), [("m", "B"), ("px", "A")])
async def test_y_runs_up_except_in_pixels(unit, higher):
    plot = Plot()
    async with staged(plot) as (app, pilot):
        plot.show(Marker(np.zeros(2), label="A"), Marker(np.ones(2), label="B"), unit=unit)
        await pilot.pause()
        assert re.search("[AB]", app.text)[0] == higher


async def test_the_side_view_shows_height():
    plot = Plot()
    async with staged(plot) as (app, pilot):
        plot.show(Marker(np.array([0.0, 0, 1]), label="A"), Marker(np.array([1.0, 1, 0]), label="B"))
        await pilot.press("v")
        assert app.text.index("A") < app.text.index("B") and "side" in app.text


async def test_an_ellipse_reaches_two_deviations():
    plot = Plot()
    async with staged(plot) as (app, pilot):
        plot.show(Trails([CIRCLE * (2, 1)]))
        await pilot.pause()
        expected = app.where(DOTS)
        for kind in (Gaussians, Spread):
            plot.show(kind(np.zeros((1, 2)), np.diag([1, 0.25])[None]))
            await pilot.pause()
            assert np.ptp(app.where(DOTS), axis=0) == pytest.approx(np.ptp(expected, axis=0), abs=1)
            assert not any(abs(x - 40) < 20 and abs(y - 11) < 4 for x, y in app.where(DOTS))


async def test_a_gap_is_not_bridged_and_odd_data_draws():
    plot = Plot(empty="No takes")
    async with staged(plot) as (app, pilot):
        plot.show(Trails([np.array([[0, 0], [1, 0], [np.nan, np.nan], [9, 0], [10, 0]])]))
        await pilot.pause()
        assert app.where(DOTS) and not any(15 < x < 65 for x, _ in app.where(DOTS))
        plot.show(Trails([np.ones((1, 3))], label="P1", arrow=True))
        await pilot.pause()
        assert "P1" in app.text
        plot.show(Trails([np.empty((0, 3)), np.full((2, 3), np.nan)], label="P1"), Marker(np.full(3, np.nan)))
        await pilot.pause()
        assert "No takes" in app.text


async def test_a_selection_lies_on_top_without_colour_and_equal_data_is_free(monkeypatch):
    plot = Plot()
    async with staged(plot, ascii_only=True) as (app, pilot):
        plot.show(Trails([CIRCLE]))
        await pilot.pause()
        before = app.text
        plot.highlight(Trails([CIRCLE[:20]], "P1"))
        await pilot.pause()
        assert app.where("#") and all(x >= 40 and y <= 11 for x, y in app.where("#"))
        refreshes = count_refreshes(plot, monkeypatch)
        plot.show(Trails([CIRCLE.copy()]))
        plot.highlight(Trails([CIRCLE[:20]], "P1"))
        assert not refreshes
        plot.highlight()
        await pilot.press("plus", "left")
        assert app.text != before
        await pilot.press("0")
        assert app.text == before


async def test_the_chart_puts_speed_against_its_levels():
    chart = StripChart()
    async with staged(chart) as (app, pilot):
        times = np.arange(0, 10, 0.05)
        speeds = np.where(times < 5, 0.0, 0.25)
        chart.show(times, speeds, {"start": 0.1, "stop": 0.09}, speeds > 0, "m/s")
        await pilot.pause()
        assert all(text in app.text for text in ("start 0.1", "stop 0.09", "0.250 m/s"))
        level = app.where("╌")[0][1]
        assert all(y > level for x, y in app.where(DOTS) if x < 30)
        assert any(y < level for x, y in app.where("⣿") if x > 40)
