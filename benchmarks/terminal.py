"""The app in a real pseudo-terminal of 120x40: its start, bytes, keys on a 1 Mbit/s link, lost frames and idle CPU.

The peer is the same app drawn by Textual alone, without `Link`. A wait of "inf" is one of over 0.9 s. Needs Linux.
"""

import os
import re
import statistics
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from tests.core.capture.stream_server import network_camera
from tests.screens.cameras.rooms import project_of, red_object
from tests.screens.terminals import APTUI, running

LINK, SLOW_LINK = 125_000, 4_000  # bytes a second
SECONDS = 2.5
ROUNDS = 7
HASTE = 0.25  # seconds between the keys of someone in a hurry
SCREENS = {"1": "Cameras", "2": "Objects", "3": "Recorder", "4": "Model", "5": "Evaluation"}
FOOTERS = {"1": "c Calibrate", "3": "f Force", "5": "t Page"}
PEER = "import sys, pathlib; from aptui.app import AptuiApp; AptuiApp(pathlib.Path(sys.argv[1])).run()"


def report(what, figure, unit):
    print(f"{what:66}{figure:8.{0 if unit in ('ms', 'frames') else 1 + (unit == 's')}f} {unit}", flush=True)


def cpu_seconds(terminal):
    threads = Path(f"/proc/{terminal.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, threads[11:15])) / os.sysconf("SC_CLK_TCK")


def steady(terminal, seconds=SECONDS):
    """Kilobytes a second, and the percentage of a core."""
    terminal.read(1)
    written, used = len(terminal.output), cpu_seconds(terminal)
    terminal.read(seconds)
    return (len(terminal.output) - written) / seconds / 1000, 100 * (cpu_seconds(terminal) - used) / seconds


def dropped(terminal):
    terminal.rate = None
    terminal.press("1")
    terminal.read(1.5)
    terminal.wait_for("dropped")
    return sum(int(count.replace(",", "")) for count in re.findall(r"([\d,]+) dropped", terminal.text))


def start(terminal, what, marks):
    began = time.monotonic()
    for name, mark in marks.items():
        while mark.encode() not in terminal.output:
            assert terminal.process.poll() is None, terminal.text
            terminal.read(0.01)
        report(f"{what}: {name} (CPU {cpu_seconds(terminal):.2f} s)", time.monotonic() - began, "s")


def keys(terminal, what, screens):
    """The median and the longest wait on the link for each kind of key. First visits to screens count too."""
    waits = defaultdict(list)

    def press(key, signs, within=0.9):
        """The link is never emptied, so a key waits behind whatever is still on its way."""
        terminal.press(key)
        for name, seconds in zip(signs, terminal.seconds_until([*signs.values()], within), strict=True):
            waits[name].append(seconds)

    terminal.rate = LINK
    for _ in range(ROUNDS):
        for key in screens:
            press(key, {"another screen's tab": f"[{key} ", f"{SCREENS[key]}, all its text": FOOTERS[key]})
        press("?", {"help begins": "Help: ", "help, all its text": "Esc closes"})
        press("\x1b", {"Esc begins to close it": "2 Objects"}, HASTE)
        press("2", {"a tab, while pictures fill in": "[2 "}, HASTE)
        press("3", {"a tab, while pictures fill in": "[3 "})
        press("/", {"a key within a screen": "/_"}, 0.2)
        press("\x1b", {}, 0.2)
        press("n", {"a dialog": "Esc cancels"}, 0.5)
        press("\x1b", {}, 0.2)
        press("4", {"another screen's tab": "[4 "}, 0.5)
    for name, seconds in waits.items():
        report(f"{what}, 1 Mbit/s: {name} (longest {1000 * max(seconds):.0f})", 1000 * statistics.median(seconds), "ms")
    terminal.rate = None


def demo():
    with running(*APTUI, "demo") as terminal:
        start(terminal, "demo", {"first screen": "Cameras", "first picture": "▀", "model": "primitives"})
        for key, name in SCREENS.items():
            terminal.press(key)
            rate, load = steady(terminal)
            report(f"demo: {name} ({load:.0f}% of a core, with the simulator)", rate, "kB/s")
        keys(terminal, "demo", "351")


def streams(folder):
    """The worst case for bytes: in both cameras, the whole picture moves."""
    table = cv2.resize(np.random.default_rng(0).integers(60, 190, (12, 24, 3), np.uint8), (960, 480))

    def picture(number):
        return table[:, int(160 + 150 * np.sin(number / 10)) :][:, :640]

    with network_camera(picture, 30) as left, network_camera(picture, 30) as right:
        project_of(folder, f"{left.url}/mjpeg", f"{right.url}/mjpeg", objects=[red_object()])
        for what, command in {"streams": (*APTUI, "open"), "streams, peer": (sys.executable, "-c", PEER)}.items():
            with running(*command, folder) as terminal:
                terminal.wait_for("dropped")
                report(f"{what}: Cameras, both panning", steady(terminal)[0], "kB/s")
                report(f"{what}: lost while starting", lost := dropped(terminal), "frames")
                terminal.rate = SLOW_LINK
                for name, wait in {"32 kbit/s": terminal.read, "a stalled terminal": time.sleep}.items():
                    wait(SECONDS)
                    report(f"{what}: lost to {name}", (now := dropped(terminal)) - lost, "frames")
                    lost = now
                keys(terminal, what, "351")


def idle(folder):
    with running(*APTUI, "open", folder) as terminal:
        start(terminal, "no project", {"first screen": "Create"})
    project_of(folder)
    with running(*APTUI, "open", folder) as terminal:
        start(terminal, "a project", {"first screen": "Cameras"})
        loads = [terminal.press(key) or steady(terminal, 2)[1] for key in "135"]
        report("nothing changes", max(loads), "% of a core")


def main():
    with TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        parts = {
            "idle": partial(idle, Path(folder, "idle")),
            "demo": demo,
            "streams": partial(streams, Path(folder, "streams")),
        }
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
