"""A program on the far side of a pseudo-terminal, and what the terminal shows. Needs a Unix."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress

import pyte

APTUI = (sys.executable, "-m", "aptui")
PATIENCE = 90


class Terminal:
    """`rate` is the most bytes a second that it reads, or None for no limit."""

    def __init__(self, command, size, environment):
        self._outside, inside = pty.openpty()
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.output, self.rate, self._fed = bytearray(), None, 0
        self.resize(*size)
        inherited = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES", "NO_COLOR")}
        environment = inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | environment
        self.process = subprocess.Popen(command, env=environment, preexec_fn=lambda: os.login_tty(inside))
        os.close(inside)

    @property
    def text(self):
        self._feed(len(self.output))
        return "\n".join(self._screen.display)

    def resize(self, columns, lines):
        self._feed(len(self.output))
        self._screen.resize(lines, columns)
        termios.tcsetwinsize(self._outside, (lines, columns))

    def press(self, keys):
        os.write(self._outside, keys.encode())

    def read(self, seconds):
        """Read for a while. Returns for each piece when it had arrived, and the length of `output` then."""
        began, pieces = time.monotonic(), []
        free_at = began
        while (left := began + seconds - time.monotonic()) > 0 and select.select([self._outside], [], [], left)[0]:
            try:
                piece = os.read(self._outside, 512 if self.rate else 65536)
            except OSError:  # the program has ended
                break
            self.output += piece
            if self.rate:
                free_at = max(free_at, time.monotonic() - 0.001) + len(piece) / self.rate
                time.sleep(max(0, free_at - time.monotonic()))
            pieces.append((time.monotonic() - began, len(self.output)))
        return pieces

    def seconds_until(self, texts, within):
        """When each of some texts was first shown, or infinity. Emulating is slow, so it is done afterwards."""
        self._feed(len(self.output))
        times = dict.fromkeys(texts, float("inf"))
        for seconds, end in self.read(within):
            self._feed(end)
            shown = "\n".join(self._screen.display) if max(times.values(), default=0) > seconds else ""
            times |= {text: min(times[text], seconds) for text in texts if text in shown}
        return list(times.values())

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.text:
            assert time.monotonic() < deadline and self.process.poll() is None, f"No {text!r} in:\n{self.text}"
            self.read(0.1)

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            self.read(0.1)
        self.read(0.1)
        return self.process.poll()

    def hang_up(self):
        outside, self._outside = self._outside, -1
        with suppress(OSError):
            os.close(outside)

    def _feed(self, end):
        self._stream.feed(bytes(self.output[self._fed : end]))
        self._fed = end


@contextmanager
def running(*command, size=(120, 40), **environment):
    terminal = Terminal([str(word) for word in command], size, environment)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        terminal.hang_up()
