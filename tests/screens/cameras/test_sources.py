import threading

import numpy as np

from aptui.app import AptuiApp
from aptui.core.capture import devices
from aptui.core.capture.streams import stream_frames
from aptui.core.project.folder import Project
from tests.core.capture.clips import number_of, write_clip
from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import pictures, project_of, type_in
from tests.screens.driving import messages, pick, shown, until


def locations(app):
    return [source.location for source in Project.open(app.session.project.folder).settings.sources]


async def test_recordings_are_added_swapped_removed_and_brought_back(tmp_path):
    project = Project.create(tmp_path)
    for name in ("one", "[two]"):
        write_clip(tmp_path / f"{name}.mp4", np.arange(5) / 30)
    (tmp_path / "notes.mp4").write_text("not a video")
    app = AptuiApp(project.folder, ascii_only=True)
    async with app.run_test(size=(80, 24)) as pilot:
        await until(app, "No cameras yet")
        for name, outcome in (("one", "1 recording"), ("notes", "notes.mp4"), ("[two]", "2 recordings")):
            await pilot.press("a")
            await pick(pilot, "A video file")
            await type_in(pilot, tmp_path / f"{name}.mp4")
            await until(app, lambda: not app.jobs)
            await until(app, outcome)
        assert locations(app) == ["one.mp4", "[two].mp4"]
        await until(app, lambda: "[two]" in shown(app))

        await pilot.press("s")
        await pick(pilot, "Filters")
        await type_in(pilot, "blur")
        await until(app, "There is no filter 'blur'")
        await type_in(pilot, "Median, erode")
        await pick(pilot, "Remove background")
        await pilot.press("escape", "w")
        await until(app, lambda: locations(app) == ["[two].mp4", "one.mp4"])
        settings = (await pictures(app, 2)).project.settings
        assert [(view.filters, view.background) for view in settings.views] == [
            ((), False),
            (("median", "erode"), True),
        ]

        await until(app, "> one")
        await pilot.press("d")
        await pictures(app, 1)
        assert locations(app) == ["[two].mp4"]
        await pilot.press("u")
        assert (await pictures(app, 2)).project.settings == settings


async def test_a_source_that_is_removed_twice_in_haste_is_removed_once(tmp_path):
    clips = [write_clip(tmp_path / f"{name}.mp4", np.arange(5) / 30) for name in ("one", "two")]
    app = AptuiApp(project_of(tmp_path, *clips).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        await pictures(app, 2)
        released = threading.Event()
        app.start_change("Connecting", lambda _: released.wait())
        await pilot.press("right", "d", "d", "s")
        released.set()
        await until(app, "removed meanwhile")
        await until(app, "not connected")
        assert locations(app) == [str(clips[0])]
        assert "bug" not in messages(app)


async def test_a_replay_is_paused_stepped_and_sought_exactly(tmp_path):
    app = AptuiApp(project_of(tmp_path, write_clip(tmp_path / "clip.mp4", np.arange(200) / 30)).folder)
    async with app.run_test(size=(80, 24)) as pilot:
        session = await pictures(app, 1)

        async def reaches(index):
            await until(app, f"frame {index} of 199")
            assert number_of(session.pipeline.feeds[0].latest.frame) == index

        await pilot.press("F")
        await type_in(pilot, "soon")
        await until(app, "Give a frame's number")
        await type_in(pilot, "17")
        await reaches(17)
        for key, index in ((".", 18), (",", 17), ("]", 167), ("]", 199), ("[", 49)):
            await pilot.press(key)
            await reaches(index)
        await pilot.press("F")
        await type_in(pilot, "6.5s")
        await reaches(195)
        await pilot.press(">", "space")
        await until(app, "ended")
        assert "2x" in shown(app)
        await pilot.press("R")
        await until(app, lambda: session.replay.index < 195)


async def test_a_stream_is_added_saved_lost_and_found_again(tmp_path):
    app = AptuiApp(Project.create(tmp_path).folder)
    with network_camera(rate=10) as camera:
        async with app.run_test(size=(80, 24)) as pilot:
            await until(app, "No cameras yet")
            await pilot.press("a")
            await pick(pilot, "URL")
            await type_in(pilot, "camera one")
            await until(app, "Give an address")
            await type_in(pilot, f"{camera.url}/mjpeg")
            await pictures(app, 1)
            await pilot.press("s")
            await pick(pilot, "Save raw video")
            await until(app, lambda: any(tmp_path.glob("videos/*/*.mp4")))
            await pilot.press("escape")
            camera.plugged = False
            await until(app, "lost, reconnecting")
            camera.plugged = True
            await until(app, "64x48")


async def test_a_listed_camera_is_added_and_opened_with_its_settings(tmp_path, monkeypatch):
    device = devices.CameraDevice(
        "/dev/v4l/by-id/usb-Eye-video-index0", "Eye", 0, (devices.Mode("MJPG", (64, 48), 30),)
    )
    opened = []
    app = AptuiApp(Project.create(tmp_path).folder)
    with network_camera(rate=10) as camera:
        monkeypatch.setattr(devices, "list_cameras", lambda: [device])
        monkeypatch.setattr(
            devices, "camera_frames", lambda s: opened.append(s) or stream_frames(f"{camera.url}/mjpeg")
        )
        async with app.run_test(size=(80, 24)) as pilot:
            await until(app, "No cameras yet")
            await pilot.press("a")
            await pick(pilot, "Camera 0: Eye")
            await pictures(app, 1)
            await pilot.press("s")
            await until(app, "It offers 64x48")
            await pick(pilot, "Size")
            await type_in(pilot, "64x48")
            await pick(pilot, "Exposure")
            await type_in(pilot, "-3")
            await until(app, "exposure is wrong")
            await type_in(pilot, "8")
            await until(app, lambda: opened[-1].exposure == 8)
            assert (opened[-1].location, opened[-1].size) == (device.location, (64, 48))


async def test_a_missing_source_is_named_and_can_be_removed(tmp_path):
    app = AptuiApp(project_of(tmp_path, "gone.mp4").folder)
    async with app.run_test(size=(80, 24)) as pilot:
        await until(app, "r tries again")
        await until(app, "▸ gone.mp4")
        await pilot.press("d")
        await until(app, "No cameras yet")
        assert locations(app) == []
