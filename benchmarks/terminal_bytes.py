"""What two live previews cost in a real pseudo-terminal of 120x40, against repainting them whole.

The link is read at 1 Mbit/s while keys are timed, and without limit while bytes are counted. Needs a Unix.
"""

import fcntl
import itertools
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time

import cv2
import numpy as np
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.containers import Horizontal
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from aptui.core.capture.frame import Frame
from aptui.widgets.preview import Preview, Spot

LINK = 125_000
SECONDS = 4
SCENES = {"disk": "a disk moves over a noisy table", "pan": "the whole picture moves"}


def film(scene):
    rng = np.random.default_rng(0)
    table = cv2.resize(rng.integers(60, 190, (12, 24, 3), np.uint8), (960, 480), interpolation=cv2.INTER_CUBIC)
    for angle in np.linspace(0, 2 * np.pi, 60, endpoint=False):
        left = int(160 + 150 * np.sin(angle)) if scene == "pan" else 0
        image = cv2.add(table[:, left : left + 640], rng.integers(0, 14, (480, 640, 3), np.uint8))
        x, y = int(320 + 200 * np.cos(angle)), int(240 + 150 * np.sin(angle))
        cv2.circle(image, (x, y), 8, (30, 30, 220), -1)
        yield Frame.from_bgr(image), [Spot(x, y, "disk")]


class Whole(Widget):
    """Half blocks as they are usually drawn, at the preview's size and greatest rate."""

    image = np.zeros((0, 0, 3), np.uint8)

    def show(self, frame, spots):
        if time.monotonic() - getattr(self, "shown_at", 0) > 1 / 16:
            self.image, self.shown_at = frame.to_bgr((60, 44))[..., ::-1], time.monotonic()
            self.refresh()

    def render_line(self, y):
        pairs = zip(*self.image[2 * y : 2 * y + 2].tolist(), strict=True)
        return Strip(Segment("▀", Style.from_color(Color.from_rgb(*a), Color.from_rgb(*b))) for a, b in pairs)


class Cameras(App):
    CSS = ".camera { width: 1fr; height: 1fr; }"

    def __init__(self, kind, scene):
        super().__init__()
        self.kind, self.film = {"aptui": Preview, "whole": Whole}[kind], itertools.cycle(list(film(scene)))

    def compose(self):
        yield Static("ready")
        yield Horizontal(self.kind(classes="camera"), self.kind(classes="camera"))

    def on_mount(self):
        self.set_interval(1 / 30, self.advance)

    def advance(self):
        shot = next(self.film)
        for camera in self.query(".camera"):
            camera.show(*shot)

    def on_key(self, event):
        self.query_one(Static).update(f"key-{event.key}", layout=False)


def read(terminal, seconds, until=None, rate=None):
    data, start = b"", time.monotonic()
    while time.monotonic() - start < seconds and not (until and until in data):
        if select.select([terminal], [], [], 0.005)[0]:
            chunk = os.read(terminal, 1024 if rate else 65536)
            data += chunk
            time.sleep(len(chunk) / rate if rate else 0)
    return len(data), time.monotonic() - start


def measure(kind, scene):
    terminal, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    environment = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES", "NO_COLOR")}
    environment |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    command = [sys.executable, "-m", "benchmarks.terminal_bytes", kind, scene]
    with subprocess.Popen(command, stdin=inside, stdout=inside, stderr=inside, env=environment) as app:
        try:
            read(terminal, 30, until=b"ready")
            read(terminal, 2)
            count, seconds = read(terminal, SECONDS)
            waits = []
            for key in (b"a", b"b", b"c", b"d", b"e"):
                read(terminal, 0.3, rate=LINK)
                os.write(terminal, key)
                waits.append(read(terminal, 2, until=b"key-" + key, rate=LINK)[1])
        finally:
            app.kill()
    os.close(terminal)
    os.close(inside)
    return count / seconds, statistics.median(waits)


def main():
    print(f"{'scene':34}{'drawing':9}{'kB/s':>7}{'key, ms (2000 at most)':>25}")
    for (scene, description), kind in itertools.product(SCENES.items(), ("aptui", "whole")):
        rate, wait = measure(kind, scene)
        print(f"{description:34}{kind:9}{rate / 1000:7.1f}{wait * 1000:25.0f}", flush=True)


if __name__ == "__main__":
    Cameras(*sys.argv[1:]).run() if sys.argv[1:] else main()
