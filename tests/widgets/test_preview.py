from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rich.color import ColorSystem
from textual.screen import Screen

from aptui.core.capture.frame import Frame
from aptui.core.vision.objects import Box
from aptui.widgets import tiles
from aptui.widgets.preview import FRAME_INTERVAL, Preview, Spot
from tests.screens.driving import until
from tests.widgets.stage import staged

SETTLE = 3 * FRAME_INTERVAL


def table(seed=0, disk=(400, 200)):
    """Dark on the left and light on the right, with noise and a red disk narrower than a cell."""
    image = np.linspace(40, 200, 640)[None, :, None] + np.random.default_rng(seed).normal(0, 5, (480, 640, 3))
    return Frame.from_bgr(cv2.circle(image.clip(0, 255).astype(np.uint8), disk, 4, (30, 30, 220), -1))


def sent_lines(preview):
    return [line for tile in preview.query(tiles.Tile) for line in tile.lines]


def resent(before, preview):
    return [new for old, new in zip(before, sent_lines(preview), strict=True) if new is not old]


async def complete(preview, pilot):
    await until(pilot.app, lambda: not preview._behind)
    await pilot.pause()


async def shown(preview, pilot, *data):
    preview.show(*data)
    await complete(preview, pilot)


@pytest.mark.parametrize("ascii_only", [False, True])
async def test_a_small_disk_keeps_its_colour(ascii_only):
    preview = Preview()
    async with staged(preview, ascii_only=ascii_only) as (app, pilot):
        for disk in ((400, 200), (405, 205), (95, 313)):
            await shown(preview, pilot, table(disk=disk))
            assert any(red > 170 and green < 80 for red, green, _ in app.colours())


@pytest.mark.parametrize("colours", [None, ColorSystem.STANDARD])
async def test_the_scene_shows_without_colours(colours):
    preview = Preview()
    async with staged(preview, colours=colours) as (app, pilot):
        await shown(preview, pilot, table(), [Spot(400, 200, "[/]")])
        assert all(abs(x - 48) <= 1 and abs(y - 10) <= 1 for x, y in app.where("@")) and app.where("@")
        assert max(x for x, _ in app.where(".")) < min(x for x, _ in app.where("+"))
        assert ")[/]" in app.text


async def test_noise_sends_nothing_and_a_move_sends_little():
    preview = Preview(bytes_a_second=1e9)
    async with staged(preview) as (_, pilot):
        await shown(preview, pilot, table())
        before = sent_lines(preview)
        await shown(preview, pilot, table(seed=1))
        assert not resent(before, preview)
        await shown(preview, pilot, table(seed=2, disk=(100, 100)))
        assert 2 <= len(resent(before, preview)) <= 8


def confetti():
    return Frame.from_bgr(cv2.resize(np.random.default_rng(0).integers(90, 160, (12, 16, 3), np.uint8), (640, 480)))


async def test_a_new_scene_keeps_to_the_budget_markers_first_and_then_completes(monkeypatch):
    clock, burst = SimpleNamespace(now=0.0), tiles.BURST
    monkeypatch.setattr(tiles, "time", SimpleNamespace(monotonic=lambda: clock.now))
    preview = Preview(bytes_a_second=20_000)
    async with staged(preview) as (app, pilot):
        monkeypatch.setattr(tiles, "BURST", 100)
        clock.now = 100
        await shown(preview, pilot, table())
        before = sent_lines(preview)
        monkeypatch.setattr(tiles, "BURST", burst)
        preview.show(confetti(), [Spot(320, 240, "disk")])
        await until(app, lambda: "disk" in app.text)
        await pilot.pause(SETTLE)
        spent = sum(len(line.render(app.console).encode()) for line in resent(before, preview))
        assert 0.5 < spent / (burst * 20_000) < 1.25
        monkeypatch.setattr(tiles, "BURST", 100)
        clock.now = 200
        await complete(preview, pilot)
        whole, base = preview._drawn(), preview.visual_style.rich_style
        lefts = range(0, whole.size.width, tiles.TILE_WIDTH)
        wanted = [whole.strip(y, base, x, x + tiles.TILE_WIDTH) for x in lefts for y in range(whole.size.height)]
        assert [line.render(app.console) for line in sent_lines(preview)] == [w.render(app.console) for w in wanted]


async def test_a_picture_that_comes_back_into_view_starts_plain_with_its_markers(monkeypatch):
    preview = Preview(bytes_a_second=1e9)
    async with staged(preview) as (app, pilot):
        await shown(preview, pilot, confetti(), [Spot(320, 240, "disk")])
        whole = app.colours()
        await app.push_screen(Screen())
        with monkeypatch.context() as stopped:
            stopped.setattr(tiles, "time", SimpleNamespace(monotonic=lambda: 0.0))
            await app.pop_screen()
            await pilot.pause()
            assert "disk" in app.text and len(app.colours()) < 8 < len(whole)
        await complete(preview, pilot)
        assert app.colours() == whole


async def test_one_pixel_of_a_mask_shows_with_the_coverage():
    preview, mask = Preview(), np.zeros((480, 640), np.uint8)
    mask[100, 100] = 1
    async with staged(preview) as (app, pilot):
        await shown(preview, pilot, mask, (), np.array([[0, 2, 0]]))
        assert len(app.where("▀")) == 1
        assert (len(app.where("✓")), len(app.where("○"))) == (1, 2)


async def test_the_box_moves_finer_under_the_magnifier_and_stays_in_the_frame():
    preview = Preview()
    async with staged(preview) as (app, pilot):
        assert not preview.can_focus
        preview.set_box(Box(4, 200, 8, 8))
        await shown(preview, pilot, table())
        preview.focus()
        await pilot.press("H", "l", "m")
        assert preview.box == Box(10, 200, 8, 8)
        await complete(preview, pilot)
        await pilot.press("right", "j", "plus", "enter")
        assert [message.box for message in app.posted(Preview.BoxChosen)] == [Box(10, 200, 10, 10)]
