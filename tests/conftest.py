import asyncio
import json
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from aptui.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path_factory):
    """Keep the tests' recent projects and theme out of the developer's."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(autouse=True)
def steady_pilot(monkeypatch):
    """After a key or a pause, the pilot waits for the event loop to run dry. Textual's own waits for the process to
    use little CPU, which comes too soon on a busy machine and a second late beside a camera's thread."""

    async def run_dry(*_):
        await asyncio.sleep(0.02)  # Textual lays out and repaints on a timer
        while asyncio.get_running_loop()._ready:
            await asyncio.sleep(0)

    for module in ("app", "pilot"):
        monkeypatch.setattr(f"textual.{module}.wait_for_idle", run_dry)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys):
    """Run an aptui command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
