"""An app that shows one widget, and what a terminal would get from it."""

from contextlib import asynccontextmanager

from rich.color import ColorSystem
from textual.app import App

from aptui.widgets.look import AsciiFilter


class Stage(App):
    def __init__(self, widgets, ascii_only, colours):
        super().__init__()
        self.widgets, self.ascii_only, self.messages = widgets, ascii_only, []
        self.console._color_system = colours
        self.filters = [AsciiFilter()] if ascii_only else []

    def compose(self):
        yield from self.widgets

    def get_line_filters(self):
        return [*super().get_line_filters(), *self.filters]

    @property
    def strips(self):
        return self.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    def where(self, characters):
        lines = enumerate(self.text.split("\n"))
        return [(x, y) for y, line in lines for x, character in enumerate(line) if character in characters]

    def colours(self):
        styles = [segment.style for strip in self.strips for segment in strip if segment.style]
        return {tuple(c.get_truecolor()) for style in styles for c in (style.color, style.bgcolor) if c}

    def posted(self, kind):
        return list({id(message): message for message in self.messages if isinstance(message, kind)}.values())


@asynccontextmanager
async def staged(*widgets, size=(80, 24), ascii_only=False, colours=ColorSystem.TRUECOLOR):
    app = Stage(widgets, ascii_only, colours)
    async with app.run_test(size=size, message_hook=app.messages.append) as pilot:
        await pilot.pause()
        yield app, pilot


def count_refreshes(widget, monkeypatch):
    calls, refresh = [], widget.refresh
    monkeypatch.setattr(widget, "refresh", lambda *regions, **options: calls.append(refresh(*regions, **options)))
    return calls
