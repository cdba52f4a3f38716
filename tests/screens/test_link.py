import os
import pty
import termios
import threading
import tty
from contextlib import suppress

import pyte
from hypothesis import given
from hypothesis import strategies as st

from aptui.screens.link import Link

ENTER, LEAVE = "\x1b[?1049h", "\x1b[?1049l"
STYLES = ["", "1", "7;31", "4;92;104", "38;5;4;48;5;38", "1;38;2;1;2;3;48;2;48;5;0", "38;2;9;9;9;48;2;48;5;0"]
WORDS = ["ab", "  ", "▀▀", "漢", "a ", "⣿─"]  # each two cells wide
strokes = st.tuples(st.integers(1, 3), st.integers(0, 3), st.sampled_from(STYLES), st.sampled_from(WORDS))


def small_terminal():
    outside, inside = pty.openpty()
    tty.setraw(inside)
    termios.tcsetwinsize(inside, (3, 10))
    return outside, inside


def sent(*steps):
    """What reaches the terminal. A step is a text, or a function of the link; each is awaited before the next."""
    outside, inside = small_terminal()
    link, received = Link(inside), b""
    for step in steps:
        step(link) if callable(step) else link.write(step)
        for _ in range(2):  # cells follow the commands that they leave with
            link.write("\x00")
            marks = received.count(0)
            while received.count(0) == marks:
                received += os.read(outside, 65536)
    link.close()
    os.close(outside)
    os.close(inside)
    return received.replace(b"\0", b"").decode()


def looks(output):
    screen = pyte.Screen(10, 3)
    pyte.Stream(screen).feed(output)
    cells = [screen.buffer[y][x] for y in range(3) for x in range(10)]
    return [c._replace(fg="") if c.data == " " and not (c.reverse or c.underscore) else c for c in cells]


@given(st.lists(st.lists(strokes, max_size=6), max_size=6))
def test_the_terminal_looks_as_if_it_had_been_sent_everything(updates):
    texts = ["".join(f"\x1b[{y};{2 * x + 1}H\x1b[{s}m{word}\x1b[0m" for y, x, s, word in each) for each in updates]
    assert looks(sent(ENTER, *texts)) == looks("".join(texts))


def test_only_changes_are_sent_until_a_repaint_is_asked_for():
    steps = [ENTER, "\x1b[1;1Hhello", "\x1b[1;1Hhello", "\x1b[1;1Hhellq\x1b[9;1Houtside"]
    assert sent(*steps).count("hell") == 1
    assert "outside" not in sent(*steps)
    assert "hellq" in sent(*steps, Link.repaint)


def test_text_outside_the_app_passes_unchanged():
    assert sent(ENTER, LEAVE + "\x1b[31mError\n") == ENTER + LEAVE + "\x1b[31mError\n"


def test_a_stalled_terminal_holds_nothing_up_and_then_gets_the_latest():
    outside, inside = small_terminal()
    link = Link(inside)
    link.write("x" * 200_000 + ENTER)
    for number in range(5000):
        link.write(f"\x1b[1;1H{number}\a")
    threading.Thread(target=lambda: (link.close(), os.close(inside))).start()
    received = b""
    with suppress(OSError):
        while chunk := os.read(outside, 65536):
            received += chunk
    os.close(outside)
    assert len(received) < 200_200
    assert "".join(cell.data for cell in looks(received.decode().lstrip("x"))).strip() == "4999"


def test_a_lost_terminal_is_reported():
    outside, inside = small_terminal()
    link, lost = Link(inside), threading.Event()
    link.when_lost = lost.set
    os.close(outside)
    link.write("anyone?")
    assert lost.wait(30)
    link.close()
    os.close(inside)
