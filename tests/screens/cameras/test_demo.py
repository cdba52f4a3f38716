from aptui.app import AptuiApp
from aptui.screens.shell import DemoChoice
from aptui.sim import demo_session
from tests.screens.cameras.rooms import pictures
from tests.screens.driving import pick, until


async def test_disturbances_reach_the_simulated_cameras(tmp_path, monkeypatch):
    def without_the_race(folder, scenario, seed, _):
        return demo_session.SimulatedSession(folder, scenario, seed)

    monkeypatch.setattr(demo_session, "DemoSession", without_the_race)
    app = AptuiApp(DemoChoice("intersection", folder=tmp_path))
    async with app.run_test(size=(80, 24)) as pilot:
        pipeline = (await pictures(app, 2)).pipeline
        usual = pipeline.feeds[0].latest.frame.y.mean()
        await pilot.press("D")
        await pick(pilot, "Changing light")
        await pick(pilot, "A late camera")
        await until(app, lambda: pipeline.feeds[0].latest.frame.y.mean() < 0.9 * usual)
        await until(app, lambda: abs(pipeline.offsets[1] + 0.12) < 0.02)
