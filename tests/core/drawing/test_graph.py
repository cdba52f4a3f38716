"""The drawing is read back from its characters alone, as a person would trace it."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aptui.core.drawing.cells import cells, to_ascii
from aptui.core.drawing.channels import BOTTOM, TOP, route
from aptui.core.drawing.graph import draw_grammar
from tests.core.drawing.grammars import chessboard, grammar_of, intersection, sprawling

UP, DOWN, LEFT, RIGHT = (0, -1), (0, 1), (-1, 0), (1, 0)
TURNS = {"╰": (UP, RIGHT), "╯": (UP, LEFT), "╭": (DOWN, RIGHT), "╮": (DOWN, LEFT)}
ARROWS = {"▼": DOWN, "v": DOWN, "▲": UP, "^": UP, "▶": RIGHT, ">": RIGHT}


class Reader:
    def __init__(self, text):
        self.lines = ["".join(cell[:1] or " " for cell in cells(line)) for line in text.split("\n")]
        self.owner, self.traced, self.boxes = {}, set(), {}
        for y, line in enumerate(self.lines):
            for title in re.finditer(r"[│|▶>] +(P\d+) [×x](\d+) +(?=[│|├+])", line):  # noqa: RUF001
                self.add_box(title[1], int(title[2]), title.start(), title.end(), y - 1)

    def at(self, x, y):
        assert x >= 0 and y >= 0, "a line leaves the drawing"
        return self.lines[y][x : x + 1] or " "

    def add_box(self, name, count, left, right, top):
        bottom = next(y for y in range(top + 2, len(self.lines)) if self.at(left, y) in "└+")
        self.boxes[name] = (count, self.lines[top][left:right], self.lines[bottom][left:right])
        for x in range(left, right + 1):
            for y in range(top, bottom + 1):
                assert self.owner.setdefault((x, y), name) == name

    def source(self, x, y, step):
        """Follow a line backwards from its arrowhead to the box that it leaves."""
        while True:
            x, y = x + step[0], y + step[1]
            character, back = self.at(x, y), (-step[0], -step[1])
            if (x, y) in self.owner:
                assert character in "+" + {UP: "┬", DOWN: "┴", LEFT: "├"}[step]
                return self.owner[x, y]
            if character in "│|" and step in (LEFT, RIGHT):
                assert self.at(x - 1, y) in "─-" and self.at(x + 1, y) in "─-", "a crossing looks like a join"
                continue
            assert (x, y) not in self.traced, "two edges share a cell"
            self.traced.add((x, y))
            if character in ".'":
                (side,) = (side for side in (LEFT, RIGHT) if x + side[0] >= 0 and self.at(x + side[0], y) == "-")
                arms = (DOWN if character == "." else UP, side)
            else:
                assert character in "│|─-╰╯╭╮0123456789"
                arms = TURNS.get(character, (UP, DOWN) if character in "│|" else (LEFT, RIGHT))
            assert back in arms
            (step,) = set(arms) - {back}

    def edges(self):
        found = []
        for (x, y), target in self.owner.items():
            way = ARROWS.get(self.at(x, y))
            if way and self.owner.get((x - way[0], y - way[1])) is None:
                line = self.lines[y]
                count = re.search(r"(\d+).$", line[:x])[1] if way == RIGHT else re.match(r"\d+", line[x + 1 :])[0]
                found.append(((self.source(x, y, (-way[0], -way[1])), target), int(count)))
        ink = {(x, y) for y, line in enumerate(self.lines) for x, character in enumerate(line) if character != " "}
        assert ink <= self.traced | set(self.owner), "a line belongs to no edge"
        return sorted(found)

    def tags(self, word, side):
        matches = {name: re.search(rf"{word} (\d+)", box[side]) for name, box in self.boxes.items()}
        return {name: int(match[1]) for name, match in matches.items() if match}


def assert_reads_back(grammar, room=78):
    drawing = draw_grammar(grammar, room)
    assert drawing.text(ascii_only=True).isascii()
    for ascii_only in (False, True):
        reader = Reader(drawing.text(ascii_only))
        assert {name: box[0] for name, box in reader.boxes.items()} == {p.id: p.count for p in grammar.primitives}
        assert reader.edges() == sorted(grammar.edges.items())
        assert (reader.tags("start", 1), reader.tags("end", 2)) == (grammar.starts, grammar.ends)
    return drawing


@st.composite
def grammars(draw):
    size = draw(st.integers(1, 14))
    numbers, counts = st.integers(1, size), st.integers(1, 20) | st.integers(1, 20000)
    edges = draw(st.dictionaries(st.tuples(numbers, numbers), counts, min_size=size // 2, max_size=3 * size))
    names = draw(st.dictionaries(numbers, st.text("av^>|+-─│▼[/]é抓 \n\x1b", max_size=30)))
    return grammar_of(size, edges, *(draw(st.dictionaries(numbers, counts)) for _ in range(2)), names)


@settings(max_examples=120)
@given(grammars(), st.integers(10, 200))
def test_any_graph_reads_back(grammar, room):
    assert_reads_back(grammar, room)


def test_large_and_complete_graphs_read_back():
    assert_reads_back(sprawling(200))
    for size in (5, 7):
        numbers = range(1, size + 1)
        assert_reads_back(grammar_of(size, {(a, b): a * b for a in numbers for b in numbers}, {1: 1}, {size: 1}))


@pytest.mark.parametrize("seed", range(8))
def test_the_intersection_fits_a_small_terminal_however_it_is_numbered(seed):
    drawing = assert_reads_back(intersection(random.Random(seed).sample(range(1, 13), 12), {1: "from the far north"}))
    assert drawing.width <= 78 and drawing.height <= 17


def test_the_chessboard_fits_a_small_terminal():
    drawing = assert_reads_back(chessboard())
    assert drawing.width <= 78 and drawing.height <= 17


def test_names_are_cut_only_to_fit():
    grammar = intersection(names=dict.fromkeys(range(1, 13), "reach for the cup"))
    assert "reach for the cup" in draw_grammar(grammar, 200).text()
    assert "reach f…" in draw_grammar(grammar, 78).text()


def test_an_empty_grammar_draws_nothing():
    assert draw_grammar(grammar_of(0, {}, {}, {})).text() == ""


def test_wires_that_swap_columns_step_aside():
    height, (stepping, plain) = route([((0, TOP), (1, BOTTOM)), ((1, TOP), (0, BOTTOM))])
    assert stepping == [(0, -1), (0, 0), (2, 0), (2, 2), (1, 2), (1, height)]
    assert plain == [(1, -1), (1, 1), (0, 1), (0, height)]


def test_ascii_keeps_the_width():
    assert to_ascii("╭─ Café\u0301 抓 ✓⠉") == "+- Cafe ?? +'"
