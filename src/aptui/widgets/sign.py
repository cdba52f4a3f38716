"""A word in letters as large as the widget allows, to be read from across the room."""

import numpy as np

from aptui.core.arrays import Bools
from aptui.core.drawing.cells import to_ascii
from aptui.widgets import look
from aptui.widgets.grid import Grid, Picture, packed

# Five rows a letter, top first. Each base-32 digit is one row's pixels, and a letter is as wide as its widest row.
_FONT = {
    "A": "69f99", "B": "e9e9e", "C": "78887", "D": "e999e", "E": "f8e8f", "F": "f8e88", "G": "78b97", "H": "99f99",
    "I": "72227", "J": "31196", "K": "9aca9", "L": "8888f", "M": "hrlhh", "N": "hpljh", "O": "69996", "P": "e9e88",
    "Q": "699a5", "R": "e9ea9", "S": "7861e", "T": "v4444", "U": "99996", "V": "hhha4", "W": "hhlrh", "X": "ha4ah",
    "Y": "ha444", "Z": "f168f", "0": "75557", "1": "26227", "2": "e168f", "3": "e161e", "4": "99f11", "5": "f8e1e",
    "6": "68e96", "7": "f1244", "8": "69696", "9": "69716", "!": "11101", "?": "e1604", ".": "00001", ":": "01010",
    "-": "00700", "_": "0000f", "+": "02720", "/": "11244", " ": "00000", "*": "evvve",
}  # fmt: skip
HEIGHT = 5


def _pixels(text: str) -> Bools:
    columns = []
    for letter in text:
        rows = np.array([int(digit, 32) for digit in _FONT[letter]])
        columns += [rows >> bit & 1 for bit in reversed(range(int(rows.max()).bit_length() or 1))] + [0 * rows]
    return np.array(columns[:-1], bool).T


class Sign(Picture):
    """A large word, such as REC, with a small caption under it. It needs 3 lines, or 5 in ASCII, else it is small."""

    DEFAULT_CSS = "Sign { width: 1fr; height: 7; }"
    _words = ("", "muted", "", False)

    def show(self, text: str, colour: str = "strong", caption: str = "", filled: bool = False) -> None:
        """A `filled` sign is a block of colour with the word cut out of it. "●" draws a large dot."""
        if (text, colour, caption, filled) != self._words:
            self._words = (text, colour, caption, filled)
            self.redraw()

    def draw(self, grid: Grid) -> None:
        text, name, caption, filled = self._words
        colour, plain = look.colour(self, name), look.ascii_only(self)
        if filled and not look.colourless(self):
            grid.paper[:] = packed(colour)
            colour = "#000000" if self.app.current_theme.dark else "#ffffff"
        width, lines = grid.size.width, grid.size.height - bool(caption)
        grid.centre(lines, caption, colour, bold=True)
        letters, split = to_ascii(text).upper(), 1 if plain else 2
        pixels = _pixels(letters) if letters and set(letters) <= set(_FONT) else np.zeros((HEIGHT, width + 1), bool)
        tall = min(lines * split // HEIGHT, width // pixels.shape[1])
        if not tall:
            grid.centre(lines // 2, text, colour, bold=True)
            return
        pixels = pixels.repeat(tall, axis=0).repeat(min(tall * 2 // split, width // pixels.shape[1]), axis=1)
        spare = np.subtract((lines * split, width), pixels.shape)
        pixels = np.pad(pixels, [((gap + 1) // 2, gap // 2) for gap in spare])
        shapes = np.array(list(" #"))[pixels * 1] if plain else np.array(list(" ▀▄█"))[pixels[::2] + 2 * pixels[1::2]]
        grid.characters[:lines], grid.ink[:lines] = shapes, packed(colour)
        if not look.colourless(self):
            # Many fonts leave seams between blocks.
            grid.paper[:lines][np.isin(shapes, ("#", "█"))] = packed(colour)
