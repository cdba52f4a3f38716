"""Screen 2: which coloured things are followed, and how."""

import math
import re
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal, Vertical

from aptui.core.project.settings import changed
from aptui.core.setup import objects
from aptui.core.setup.finding import colour_of, propose_objects
from aptui.core.setup.tap import running
from aptui.core.text import counted
from aptui.core.vision.object_files import read_object, write_object
from aptui.core.vision.objects import ColouredObject
from aptui.screens.cameras.parts import PICTURE_BYTES, Line, Lines, LiveSettings
from aptui.screens.cameras.replay import REPLAY_BINDINGS, ReplayBar, ReplayScreen
from aptui.screens.files import ask_input, ask_output
from aptui.screens.objects.choosing import Choosing, Reviewing, Sampling
from aptui.screens.objects.pair import Pair
from aptui.screens.objects.settings import ObjectSettings
from aptui.widgets.preview import Preview
from aptui.widgets.row_list import Row, RowList

if TYPE_CHECKING:
    from aptui.core.session import Session

_EMPTY = "No object yet. Press f and move a brightly coloured thing about. Or press n to point at one with a box."
_TEXT_INTERVAL = 0.4  # seconds: a figure that flickers cannot be read
_CAMERAS_A_COLUMN = 3
_WHILE_CHOOSING = ("accept", "skip", "abandon")
_ON_AN_OBJECT = ("sample", "rename", "delete", "save", "settings")
_ADDING = ("find", "new", "load")


class ObjectsScreen(ReplayScreen):
    """An object is a thing of one colour that differs from its surroundings. Beside each camera's picture is the
    selected object's mask, in which it should be the only large white patch. If it is lost in some place or light,
    add a sample there. Everything is saved at once, and u undoes it."""

    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "find", "Find", tooltip="Find the coloured things that move"),
        Binding("n", "new", "New by box", tooltip="Point at a new object with a box"),
        Binding("a", "sample", "Add sample", tooltip="Add a sample of this object, in another place or light"),
        Binding("e", "rename", "Rename", tooltip="Rename this object"),
        Binding("d,delete", "delete", "Delete", tooltip="Delete this object"),
        Binding("s", "settings", "Settings", tooltip="Tolerance, colour space, classifier, blob limits, motion filter"),
        Binding("o", "save", "Save this object to a file", show=False),
        Binding("i", "load", "Load an object from a file", show=False),
        Binding("enter", "accept", "Accept", tooltip="Accept the proposed object"),
        Binding("x", "skip", "Skip", tooltip="Reject the proposed object, or skip this camera"),
        Binding("escape", "abandon", "Cancel", tooltip="Give up choosing an object"),
        Binding("space", "hold", "Freeze the picture, or let it run", show=False),
        *REPLAY_BINDINGS,
    ]
    DEFAULT_CSS = """
    ObjectsScreen #side { width: 32; }
    ObjectsScreen.-narrow #side { width: 26; }
    ObjectsScreen Grid { width: 1fr; }
    ObjectsScreen .details { height: auto; max-height: 60%; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    ObjectsScreen .guide.panel {
        display: none; height: 4; padding: 0 1; border: round $primary; border-subtitle-color: $foreground;
    }
    ObjectsScreen.-reviewing #side, ObjectsScreen.-sampling #side { display: none; }
    ObjectsScreen.-reviewing .guide.panel, ObjectsScreen.-sampling .guide.panel { display: block; }
    ObjectsScreen.-reviewing Pair { layout: vertical; }
    ObjectsScreen.-reviewing .picture { height: 2fr; }
    ObjectsScreen.-sampling .picture { width: 2fr; }
    """

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.pairs: list[Pair] = []
        self.choosing: Choosing | None = None
        self._list = RowList(("name", "colour"), _EMPTY, classes="panel")
        self._grid, self._details, self._guide = Grid(), Lines("details panel"), Lines("guide panel")
        self._list.border_title, self._details.border_title = "Objects", "In each camera"
        self._replay_bar = ReplayBar()
        self._listed: object = None
        self._tracked = session.project.settings.objects
        self._written_at = -_TEXT_INTERVAL

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            with Vertical(id="side"):
                yield from (self._list, self._details)
            yield self._grid
        yield from (self._replay_bar, self._guide)

    def poll(self) -> None:
        pipeline = self.session.pipeline
        if self.choosing and self.choosing.pipeline is not pipeline:
            self.begin(None)
        self._arrange(
            [feed.source.name for feed in pipeline.feeds] if pipeline else ["No cameras: add one on screen 1"]
        )
        self._list_objects()
        self._track_again()
        self._replay_bar.follow(self.session)
        if self.choosing:
            self._guide.show(*self.choosing.lines())
            for pair in self.pairs:
                self.choosing.draw(pair)
            return
        thing = objects.object_called(self.session, self._list.current) if self._list.current else None
        for pair in self.pairs:
            pair.follow(pipeline, thing)
        if monotonic() - self._written_at > _TEXT_INTERVAL:
            self._written_at, self._details.display = monotonic(), bool(thing and pipeline)
            self._details.show(*(self._describe(thing) if thing else ()))

    def begin(self, choosing: Choosing | None) -> None:
        """Give the screen to a way of choosing an object; with None, take it back."""
        self.choosing = choosing
        for kind in (Reviewing, Sampling):
            self.set_class(isinstance(choosing, kind), kind.STYLE)
        for pair in self.pairs:
            pair.display = True
            pair.picture.set_box(None)
        self._set_columns()
        self.set_focus(None if choosing else self._list)
        self.refresh_bindings()
        if choosing:
            self._guide.border_subtitle = choosing.KEYS
            choosing.start()

    def adopt(self, thing: ColouredObject) -> None:
        objects.add_object(self.session, thing)
        self._list_objects()
        self._list.select(thing.name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "hold":
            return isinstance(self.choosing, Sampling) and self.session.replay is None
        if action in (*_WHILE_CHOOSING, *_ADDING):
            return (action in _WHILE_CHOOSING) == (self.choosing is not None)
        if action in _ON_AN_OBJECT:
            return self.choosing is None and bool(self.session.project.settings.objects)
        return super().check_action(action, parameters)

    def action_find(self) -> None:
        if running(self.session) and not self.session.replay:
            self.shell.say("Watching. Move the object about, where every camera sees it.")
        self.shell.start_job(
            "Finding objects",
            partial(propose_objects, self.session),
            lambda proposals: None if self.choosing else self.begin(Reviewing(self, proposals)),
        )

    def action_new(self) -> None:
        self.begin(Sampling(self))

    def action_sample(self) -> None:
        self.begin(Sampling(self, self._selected().name))

    def action_rename(self) -> None:
        name = self._selected().name
        self.ask("The object's name", partial(objects.rename_object, self.session, name), name)

    def action_delete(self) -> None:
        name = self._selected().name
        objects.delete_object(self.session, name)
        self.shell.say(f"Deleted {name}. u brings it back.")

    def action_settings(self) -> None:
        name, cameras = self._selected().name, [pair.source_name for pair in self.pairs if self.session.pipeline]
        pairs = _pairs(cameras)

        def follow() -> None:
            self._track_again()
            for pair in pairs:
                pair.follow(self.session.pipeline, objects.object_called(self.session, name))

        self.app.push_screen(LiveSettings(name, ObjectSettings(self.session, name, cameras), pairs, follow))

    def action_save(self) -> None:
        thing = self._selected()

        def write(path: Path) -> None:
            write_object(thing, path)
            self.shell.say(f"Wrote {path}.")

        default = re.sub(r"[^\w-]+", "-", thing.name) + ".object.toml"
        ask_output(self.shell, f"Save {thing.name} to", default, write, "For other projects and for 'aptui track'.")

    def action_load(self) -> None:
        def read(path: Path) -> None:
            thing = read_object(path)
            self.adopt(changed(thing, name=objects.free_name(thing.name, objects.object_names(self.session))))

        ask_input(self.shell, "The object's file", read)

    def action_accept(self) -> None:
        if self.choosing:
            self.choosing.accept()

    def action_skip(self) -> None:
        if self.choosing:
            self.choosing.skip()

    def action_hold(self) -> None:
        if isinstance(self.choosing, Sampling):
            self.choosing.toggle_hold()

    def action_abandon(self) -> None:
        self.begin(None)

    def on_preview_box_chosen(self, _: Preview.BoxChosen) -> None:
        with self.shell.explaining():
            self.action_accept()

    def _selected(self) -> ColouredObject:
        self._list_objects()
        return objects.object_called(self.session, self._list.current)

    def _list_objects(self) -> None:
        things = self.session.project.settings.objects
        if things is not self._listed:
            self._listed = things
            self._list.show([Row(thing.name, (thing.name, colour_of(thing.appearances)[0])) for thing in things])
            self.refresh_bindings()

    def _track_again(self) -> None:
        """In a replay that stands still, no new frame would come to show what a change to the objects does."""
        before, self._tracked = self._tracked, self.session.project.settings.objects
        if before is not self._tracked and (replay := self.session.replay) and (replay.paused or replay.ended):
            replay.seek(replay.index)

    def _describe(self, thing: ColouredObject) -> list[Line]:
        lines: list[Line] = []
        feeds = self.session.pipeline.feeds if self.session.pipeline else []
        for feed, own in zip(feeds, thing.appearances, strict=False):
            seen = feed.latest.detections.get(thing.name) if feed.latest else None
            where = f"● {seen.x:.0f},{seen.y:.0f} area {seen.area:.0f}" if seen else "○ not seen"
            samples = counted(len(own.samples), "sample") if own.samples else "no sample of its own"
            lines += [
                [(feed.source.name, "strong")],
                [(where, "good" if seen else "notice")],
                [("██ ", colour_of([own])[1] or "faint"), (samples, "muted")],
            ]
        return lines

    def _arrange(self, names: list[str]) -> None:
        if names != [pair.source_name for pair in self.pairs]:
            self.pairs = _pairs(names)
            self._grid.remove_children()
            self._set_columns()
            self._grid.mount_all(self.pairs)

    def _set_columns(self) -> None:
        columns = math.ceil(len(self.pairs) / _CAMERAS_A_COLUMN)
        if self.choosing:
            columns = len(self.pairs) if isinstance(self.choosing, Reviewing) else 1
        self._grid.styles.grid_size_columns = columns


def _pairs(names: list[str]) -> list[Pair]:
    return [Pair(camera, name, PICTURE_BYTES / len(names)) for camera, name in enumerate(names)]
