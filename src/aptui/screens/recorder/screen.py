"""Screen 3: recording takes, and sorting them out."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from aptui.core.errors import AptuiError
from aptui.core.project.take_store import Entry, Use
from aptui.core.recording.editing import join, split, trim
from aptui.core.text import counted
from aptui.screens.cameras.replay import REPLAY_BINDINGS, ReplayBar, ReplayScreen
from aptui.screens.recorder.cutting import CutDialog
from aptui.screens.recorder.monitor import RecorderSign, SpeedChart, TrailPlots
from aptui.screens.recorder.settings import recorder_settings
from aptui.screens.recorder.transfer import export_takes, import_takes
from aptui.screens.settings import SettingsDialog
from aptui.widgets.row_list import Row, RowList

if TYPE_CHECKING:
    from aptui.core.live.events import ObjectState
    from aptui.core.pipeline import Pipeline
    from aptui.core.session import Session

_NO_TAKES = "No takes yet. Press Space to arm, then move the object and let it rest. Or press i to import a file."
_USES: list[tuple[str, Use]] = [
    ("Training: the model learns from them", "train"),
    ("Testing: they are judged on screen 5", "test"),
    ("Set aside: kept, but not used", "aside"),
]
_COLOURS = {"train": "", "test": "accent", "aside": "faint"}
_EDITS = ("label", "mark", "delete", "trim", "split", "join", "export")


class RecorderScreen(ReplayScreen):
    """Arm the recorder and move the object. A take starts when it moves and ends when it rests or leaves the view;
    a bell and the sign say so. Every take is saved at once, and u undoes any edit."""

    POLLS_A_SECOND = 8
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "arm", "Arm", tooltip="Arm the recorder; a recording then plays"),
        Binding("space", "disarm", "Disarm", tooltip="Disarm the recorder; a recording then pauses"),
        Binding("f", "force", "Force", tooltip="Force a take to start, or to end"),
        Binding("X", "discard", "Discard the take in progress", show=False),
        Binding("n", "name_next", "Next label", tooltip="Set the label of the next takes"),
        Binding("e", "label", "Label", tooltip="Label the selected takes"),
        Binding("m", "mark", "Mark", tooltip="Mark takes for training or testing, set them aside or bring them back"),
        Binding("d,delete", "delete", "Delete", tooltip="Delete the selected takes"),
        Binding("t", "trim", "Trim the take", show=False),
        Binding("b", "split", "Break the take in two, or at its rests", show=False),
        Binding("J", "join", "Join the selected takes", show=False),
        Binding("i", "import", "Import takes from a file or folder", show=False),
        Binding("o", "export", "Export takes as CSV", show=False),
        Binding("w", "next_object", "Watch the next object", show=False),
        Binding("s", "settings", "Settings", tooltip="Triggers, zones and limits"),
        *(binding for binding in Binding.make_bindings(REPLAY_BINDINGS) if binding.key != "space"),
    ]
    DEFAULT_CSS = """
    RecorderScreen #left { width: 1fr; }
    RecorderScreen #right { width: 1fr; }
    RecorderScreen.-narrow #right { width: 36; }
    RecorderScreen RecorderSign { height: 9; }
    RecorderScreen.-low RecorderSign { height: 7; }
    RecorderScreen SpeedChart { height: 9; }
    RecorderScreen.-low SpeedChart { height: 6; }
    """

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._entries: dict[int, Entry] = {}
        self._replay_bar = ReplayBar()
        self._version, self._object = -1, 0
        self._list = RowList(("id", "label", "secs", "use", ""), _NO_TAKES, several=True, follow=True, classes="panel")

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            with Vertical(id="left"):
                yield RecorderSign()
                yield self._list
            with Vertical(id="right"):
                yield SpeedChart(classes="panel")
                yield TrailPlots()
        yield self._replay_bar

    def poll(self) -> None:
        store = self.session.project.takes
        if store.version != self._version:
            self._version = store.version
            self._show_entries(store.entries())
        name, state = self._watched()
        self._replay_bar.follow(self.session)
        self.query_one(RecorderSign).follow(self.session)
        self.query_one(SpeedChart).follow(name, state, self.session.pipeline.unit if self.session.pipeline else "")
        self.query_one(TrailPlots).follow(self.session, state, [entry.take for entry in self._chosen()])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("arm", "disarm"):
            return (action != "arm") == self.session.filing.armed
        return bool(self._entries) if action in _EDITS else super().check_action(action, parameters)

    def action_arm(self) -> None:
        self._pipeline()
        self.session.file(armed=True)
        if replay := self.session.replay:
            if replay.ended:
                replay.seek(0)
            replay.paused = False
        self.refresh_bindings()

    def action_disarm(self) -> None:
        self.session.file(armed=False)
        if replay := self.session.replay:
            replay.paused = True
        self.refresh_bindings()

    def action_force(self) -> None:
        pipeline = self._pipeline()
        self.session.file(armed=True)
        pipeline.force(self._watched()[0])
        self.refresh_bindings()

    def action_discard(self) -> None:
        self._pipeline().discard()

    def action_next_object(self) -> None:
        self._object += 1

    def action_name_next(self) -> None:
        hint = "Labels are optional. With them, the model also names actions."
        self.ask(
            "Label for the next takes", lambda text: self.session.update(label=text), self.session.filing.label, hint
        )

    def action_label(self) -> None:
        keys, first = self._keys(), self._chosen()[0].take
        store = self.session.project.takes
        self.ask(f"Label for {counted(len(keys), 'take')}", lambda text: store.label(keys, text), first.label)

    def action_mark(self) -> None:
        keys = self._keys()
        self.choose(
            f"Use {counted(len(keys), 'take')} for", _USES, lambda use: self.session.project.takes.mark(keys, use)
        )

    def action_delete(self) -> None:
        keys = self._keys()
        self.session.project.takes.delete(keys)
        self.shell.say(f"Deleted {counted(len(keys), 'take')}. Press u to undo.")

    def action_trim(self) -> None:
        key = self._keys()[0]
        take, store = self._entries[key].take, self.session.project.takes

        def then(times: list[float] | None) -> None:
            store.replace([key], [trim(take, *times or ())], f"trim take {take.id}")

        self.app.push_screen(CutDialog(f"Trim take {take.id}", take, 2, then, self.session.up))

    def action_split(self) -> None:
        key = self._keys()[0]
        take, store = self._entries[key].take, self.session.project.takes

        def then(times: list[float] | None) -> None:
            if len(pieces := split(take, times)) == 1:
                raise AptuiError(
                    f"Take {take.id} has no rest to break at." if times is None else "That is its very end."
                )
            store.replace([key], pieces, f"break take {take.id}")

        self.app.push_screen(CutDialog(f"Break take {take.id}", take, 1, then, self.session.up))

    def action_join(self) -> None:
        if len(keys := self._keys()) < 2:
            raise AptuiError("Select two or more takes with x, then join them.")
        joined = join([self._entries[key].take for key in keys])
        self.session.project.takes.replace(keys, [joined], f"join {counted(len(keys), 'take')}")

    def action_import(self) -> None:
        import_takes(self.shell, self.session.project.takes)

    def action_export(self) -> None:
        export_takes(self, [entry.take for entry in self._chosen()])

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog("Recorder", lambda: recorder_settings(self.session, self._watched()[1])))

    def _show_entries(self, entries: list[Entry]) -> None:
        several = len({entry.take.object for entry in entries}) > 1
        self._entries = {entry.key: entry for entry in entries}
        self._list.show([_row(entry, several) for entry in entries])
        counts = [(sum(entry.use == use for entry in entries), use) for _, use in _USES]
        self._list.border_title = "Takes" + "".join(f"  {count:,} {use}" for count, use in counts if count)
        self._list.border_subtitle = "x selects  / filters  ? more" if entries else ""
        self.refresh_bindings()

    def _chosen(self) -> list[Entry]:
        return [self._entries[key] for key in self._list.chosen if isinstance(key, int)]

    def _keys(self) -> list[int]:
        if not (chosen := self._chosen()):
            raise AptuiError("No take is shown. Esc clears the filter.")
        return [entry.key for entry in chosen]

    def _watched(self) -> "tuple[str, ObjectState | None]":
        objects = list(self.session.pipeline.objects.items()) if self.session.pipeline else []
        return objects[self._object % len(objects)] if objects else ("", None)

    def _pipeline(self) -> "Pipeline":
        if not (self.session.pipeline and self.session.pipeline.objects):
            raise AptuiError("There is nothing to record yet. Add cameras on screen 1, and an object on screen 2.")
        return self.session.pipeline


def _row(entry: Entry, with_object: bool) -> Row:
    take = entry.take
    note = f"{take.object if with_object else ''} {entry.note}".strip()
    return Row(entry.key, (take.id, take.label, f"{take.duration:.1f}", entry.use, note), _COLOURS[entry.use])
