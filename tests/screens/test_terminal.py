"""The app as a process in a pseudo-terminal."""

import math
import signal
import sys
import time

import pytest

from aptui.core.project.folder import Project
from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import RED, project_of, red_object, table
from tests.screens.recorder.test_screen import project_with, stroke
from tests.screens.terminals import APTUI, PATIENCE, running

NOISY = """
import os, sys, warnings
from aptui.app import AptuiApp
from aptui.cli.main import main
AptuiApp.action_undo = lambda app: (os.write(2, b"NOISE"), print("NOISE"), warnings.warn("NOISE"), 1 / 0)
main(sys.argv[1:])
"""


def restored(terminal):
    return terminal.output.rfind(b"\x1b[?1049l") > terminal.output.rfind(b"\x1b[?1049h") >= 0


@pytest.mark.parametrize("ending", ["hang-up", "SIGTERM", "SIGTERM while stalled"])
def test_an_ending_keeps_the_take_in_progress_and_frees_the_project(tmp_path, ending):
    with network_camera(lambda n: table((80 + 40 * math.cos(n / 9), 60 + 40 * math.sin(n / 9), RED)), 20) as camera:
        project = project_of(tmp_path, f"{camera.url}/mjpeg", objects=[red_object(1)])
        with running(*APTUI, "open", tmp_path, size=(80, 24)) as terminal:
            terminal.wait_for("red seen")
            terminal.press("3")
            terminal.wait_for("Space arms")
            terminal.press(" ")
            terminal.wait_for("X discards")
            terminal.read(1)
            if ending == "SIGTERM while stalled":
                terminal.press("12" * 10)
                time.sleep(2)
            terminal.hang_up() if ending == "hang-up" else terminal.process.send_signal(signal.SIGTERM)
            if ending == "SIGTERM":
                assert terminal.exit_code() == 0 and restored(terminal)
            assert terminal.process.wait(PATIENCE) == 0
    assert Project.open(tmp_path).takes.entries()  # the disk never rests, so only the ending can have stored it
    with project.writing():
        pass


def test_keys_that_arrive_together_act_in_turn(tmp_path):
    project_with(tmp_path, [stroke(number) for number in (1, 2, 3)])
    with running(*APTUI, "open", tmp_path) as terminal:
        terminal.wait_for("No cameras yet")
        terminal.press("3gegrid\rjewrong\x15pour\r\r/pour")
        terminal.wait_for("/pour_   1 of 3")
    assert [take.label for take in Project.open(tmp_path).takes.takes()] == ["grid", "pour", ""]


def test_it_follows_a_resize_and_keeps_other_output_off_the_screen(tmp_path):
    project_of(tmp_path / "project")
    with running(sys.executable, "-c", NOISY, "open", tmp_path / "project", TMPDIR=str(tmp_path)) as terminal:
        terminal.wait_for("No cameras yet")
        for size in ((20, 5), (80, 24)):
            terminal.resize(*size)
            terminal.read(0.3)
        terminal.wait_for("q Quit")
        terminal.press("u")
        terminal.wait_for("That failed")
        terminal.press("q")
        assert terminal.exit_code() == 0 and restored(terminal)
    assert b"NOISE" not in terminal.output and b"Traceback" not in terminal.output
    (log,) = tmp_path.glob("aptui-*.log")
    assert "NOISE" in log.read_text() and "ZeroDivisionError" in log.read_text()
    assert log.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("environment", "absent"),
    [({"TERM": "xterm-256color"}, b"8;2;"), ({"TERM": "xterm"}, b"8;5;")],
)
def test_it_keeps_to_the_terminals_colours(tmp_path, environment, absent):
    with running(*APTUI, "open", tmp_path, "--ascii", size=(80, 24), COLORTERM="", **environment) as terminal:
        terminal.wait_for("q Quit")
    assert terminal.output.isascii() and absent not in terminal.output
