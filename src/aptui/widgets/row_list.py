"""A table that draws only the lines in view, so that any number of rows scrolls and filters at once."""

from collections.abc import Hashable, Sequence
from textwrap import wrap
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from aptui.core.text import printable
from aptui.widgets.look import colour

_WIDEST_COLUMN = 22  # but for the last, which takes what is left


class Row(NamedTuple):
    """`colour` is a name that `look.colour` knows, or empty."""

    key: Hashable
    cells: tuple[str, ...]
    colour: str = ""


class RowList(ScrollView, can_focus=True):
    """A list. Filtering keeps the rows that hold every word typed. Keys act on the selected rows, or else this one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "page(-1)", "A page up", show=False),
        Binding("pagedown", "page(1)", "A page down", show=False),
        Binding("home,g", "move(-1000000000)", "First", show=False),
        Binding("end,G", "move(1000000000)", "Last", show=False),
        Binding("enter", "choose", "Choose", show=False),
        Binding("x", "pick(1)", "Select or deselect", show=False),
        Binding("A", "pick_all", "Select all that are shown", show=False),
        Binding("slash", "filter", "Filter", show=False),
        Binding("escape", "clear", "Clear the selection, then the filter", show=False),
    ]
    DEFAULT_CSS = "RowList { height: 1fr; overflow-x: hidden; }"

    class Changed(Message):
        """The cursor or the selection has moved."""

        def __init__(self, rows: "RowList") -> None:
            super().__init__()
            self.rows = rows

        @property
        def control(self) -> "RowList":
            return self.rows

    class Chosen(Changed):
        """Enter was pressed on a row."""

    def __init__(
        self,
        header: Sequence[str],
        empty: str = "",
        *,
        several: bool = False,
        follow: bool = False,
        id: str | None = None,  # noqa: A002
        classes: str | None = None,
    ) -> None:
        """With `several`, rows can be selected. With `follow`, a cursor on the last row moves on to new ones."""
        super().__init__(id=id, classes=classes)
        self._header, self._empty, self._several, self._follow = tuple(header), empty, several, follow
        self._rows: Sequence[Row] = ()
        self._matching: list[Row] = []
        self._widths: list[int] = []
        self._picked: set[Hashable] = set()
        self._cursor, self._filter, self._typing = 0, "", False

    @property
    def current(self) -> Hashable | None:
        return self._matching[self._cursor].key if self._matching else None

    @property
    def chosen(self) -> list[Hashable]:
        """The keys of the selected rows that the filter shows or, if there are none, of the row under the cursor."""
        picked = [row.key for row in self._matching if row.key in self._picked]
        return picked or [row.key for row in self._matching[self._cursor : self._cursor + 1]]

    def show(self, rows: Sequence[Row]) -> None:
        if rows == self._rows:
            return
        self._rows = rows
        columns = zip(self._header, *(row.cells for row in rows), strict=True)
        self._widths = [min(max(map(cell_len, set(column))), _WIDEST_COLUMN) for column in columns]
        self._picked &= {row.key for row in rows}
        self._match(self._follow and self._cursor >= len(self._matching) - 1)

    def select(self, key: Hashable) -> None:
        """Put the cursor on a row, without posting a message."""
        self._place(next((index for index, row in enumerate(self._matching) if row.key == key), self._cursor))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            return bool(self._picked or self._filter)
        return self._several or not action.startswith("pick")

    def action_move(self, rows: int) -> None:
        self._place(self._cursor + rows)
        self.post_message(self.Changed(self))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_choose(self) -> None:
        if self._matching:
            self.post_message(self.Chosen(self))

    def action_pick(self, step: int) -> None:
        if self._matching:
            self._picked ^= {self.current}
            self.action_move(step)

    def action_pick_all(self) -> None:
        shown = {row.key for row in self._matching}
        self._picked = set() if shown <= self._picked else shown
        self.action_move(0)

    def action_filter(self) -> None:
        self._typing = True
        self.refresh()

    def action_clear(self) -> None:
        self._filter, self._picked = self._filter if self._picked else "", set()
        self._match()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self._typing and character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        if not self._typing or not (event.is_printable or event.key in ("enter", "escape", "backspace")):
            return
        event.stop()
        event.prevent_default()
        self._typing = event.key not in ("enter", "escape")
        edited = {"enter": self._filter, "escape": "", "backspace": self._filter[:-1]}
        self._filter = edited.get(event.key, self._filter + (event.character or ""))
        self._match()

    def on_blur(self) -> None:
        self._typing = False

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y:
            self.action_move(self.scroll_offset.y + offset.y - 1 - self._cursor)

    def on_resize(self) -> None:
        self._place(self._cursor)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y - 1
        if y == 0:
            return self._line(self._heading(), Style(bold=True, color=colour(self, "muted")))
        if index >= len(self._matching):
            return self._line(self._note(y - 1) if not self._matching else "", Style(color=colour(self, "muted")))
        row, here = self._matching[index], index == self._cursor
        mark = "*" if row.key in self._picked else ">" if here else " "
        tint = colour(self, row.colour) if row.colour else None
        return self._line(mark + self._joined(row.cells), Style(color=tint, reverse=here and self.has_focus, bold=here))

    def _heading(self) -> str:
        if self._typing or self._filter:
            return f"/{self._filter}{'_' * self._typing}   {len(self._matching):,} of {len(self._rows):,}"
        return " " + self._joined(self._header) if self._rows else ""

    def _note(self, line: int) -> str:
        lines = wrap(
            "No row matches. Esc clears the filter." if self._rows else self._empty, max(self.size.width - 2, 1)
        )
        return f" {lines[line]}" if line < len(lines) else ""

    def _joined(self, cells: Sequence[str]) -> str:
        fitted = (set_cell_size(printable(cell), width) for cell, width in zip(cells[:-1], self._widths, strict=False))
        return "  ".join([*fitted, printable(cells[-1])])

    def _line(self, text: str, style: Style) -> Strip:
        return Strip(
            [Segment(set_cell_size(text, self.scrollable_content_region.width), self.visual_style.rich_style + style)]
        )

    def _match(self, to_end: bool = False) -> None:
        key, words = self.current, self._filter.casefold().split()
        self._matching = [row for row in self._rows if all(word in " ".join(row.cells).casefold() for word in words)]
        self.virtual_size = Size(0, len(self._matching) + 1)
        self._cursor = len(self._matching) if to_end else self._cursor
        self.select(None if to_end else key)
        self.call_after_refresh(lambda: self._place(self._cursor))
        self.post_message(self.Changed(self))

    def _place(self, index: int) -> None:
        self._cursor = max(0, min(index, len(self._matching) - 1))
        self.scroll_to_region(Region(0, self._cursor, 1, 2), animate=False, immediate=True)
        self.refresh()
