"""How everything looks on the terminal at hand: characters, colours and symbols."""

import re
import zlib

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.color import Color
from textual.dom import DOMNode
from textual.filter import LineFilter

from aptui.core.drawing.cells import to_ascii
from aptui.core.text import printable

# Neighbours differ in hue, the first five stay apart in 16 colours, and pure red is left for alarms.
_ON_DARK = (
    "#3fd7ff", "#ffd73f", "#5fe75f", "#ff6fff", "#6f8fff", "#ff9f3f",
    "#3fe7bf", "#bf8fff", "#bfe73f", "#ff9fbf", "#9fcfff", "#d7af87",
)  # fmt: skip
_ON_LIGHT = (
    "#007f9f", "#8f6f00", "#008700", "#af00af", "#1f3fdf", "#bf4f00",
    "#007f5f", "#6f2fcf", "#5f7700", "#bf2f6f", "#005f9f", "#7f4f2f",
)  # fmt: skip
_ROLES = {
    "good": ("#5fe75f", "#007700"),
    "notice": ("#ffd73f", "#8f5f00"),
    "bad": ("#ff4f4f", "#cf0000"),
    "accent": ("#3fd7ff", "#005fcf"),
    "strong": ("#ffffff", "#000000"),
    "muted": ("#a0a0a0", "#585858"),
    "faint": ("#6c6c6c", "#949494"),
}
VERDICTS = {"known": ("✓", "good"), "new": ("◆", "notice"), "invalid": ("✗", "bad")}


def ascii_only(node: DOMNode) -> bool:
    """Whether the app that shows `node` was asked to draw in ASCII."""
    return bool(getattr(node.app, "ascii_only", False))


def colourless(node: DOMNode) -> bool:
    """Whether colour must not be relied on, as with NO_COLOR."""
    return node.app.no_color or node.app.console.color_system is None


def colour(node: DOMNode, name: str) -> str:
    """A "#rrggbb" that reads well on the current theme.

    `name` is "good", "notice", "bad", "accent", "strong", "muted" or "faint"; or a primitive's id, which has the
    same colour everywhere; or a "#rrggbb" already.
    """
    dark = node.app.current_theme.dark
    if name in _ROLES:
        return _ROLES[name][not dark]
    if re.fullmatch(r"#[0-9a-fA-F]{6}", name):
        return name
    number = re.search(r"[0-9]{1,9}$", name)
    index = int(number[0]) - 1 if number else zlib.crc32(name.encode(errors="replace"))
    return (_ON_DARK if dark else _ON_LIGHT)[index % len(_ON_DARK)]


def plain(text: str, style: str | Style = "") -> Text:
    """A user's text, safe wherever Textual would read a string as markup."""
    return Text(printable(text), style)


class AsciiFilter(LineFilter):
    """Turns whatever a widget draws into ASCII of the same width. Add it in the app's `get_line_filters`."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]


def few_colours(node: DOMNode) -> bool:
    """Whether there are too few colours for shades: 16, or none."""
    return colourless(node) or node.app.console.color_system in ("standard", "windows")


def arrows(action: str, description: str) -> list[Binding]:
    """Bindings of the arrows and hjkl to `action(dx, dy)`. The description is completed with each direction."""
    ways = (("left", "h", -1, 0), ("down", "j", 0, 1), ("up", "k", 0, -1), ("right", "l", 1, 0))
    return [
        Binding(f"{way},{letter}", f"{action}({dx}, {dy})", f"{description} {way}", show=False)
        for way, letter, dx, dy in ways
    ]


def shifted_arrows(action: str, description: str) -> list[Binding]:
    """The same with shift, and HJKL."""
    return [
        Binding(f"shift+{binding.key[:-1]}{binding.key[-1].upper()}", binding.action, binding.description, show=False)
        for binding in arrows(action, description)
    ]
