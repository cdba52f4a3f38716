"""The lines above and below every screen."""

from time import monotonic
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.widgets import Static

from aptui.core.text import printable
from aptui.screens.shell import Shell
from aptui.widgets.look import colour

if TYPE_CHECKING:
    from aptui.core.session import Session, Step

TITLES = ("Cameras", "Objects", "Recorder", "Model", "Evaluation")

_NEXT_STEPS: "dict[Step, tuple[str, str]]" = {
    "add sources": ("1", "a to add a camera or video"),
    "connect": ("1", "r to connect again"),
    "calibrate": ("1", "c to calibrate"),
    "choose object": ("2", "f to find the object"),
    "record": ("3", "Space to arm, and move the object"),
    "learn": ("4", "L to learn"),
    "evaluate": ("5", "move the object for a verdict"),
}
_KEY_IN_ADVICE = r"\d(?=, then)|Space|\b\w(?= to )"
_RATE_INTERVAL = 1.0  # seconds: a figure that flickers cannot be read, and costs bandwidth


class Tabs(Static):
    DEFAULT_CSS = "Tabs { height: 1; background: $panel; text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session, self._coming = session, ""

    async def announce(self, mode: str) -> None:
        """Light another screen's tab at once, since building that screen may take a moment."""
        self._coming = mode
        self.refresh()
        await self.screen.refresh(self.region).wait_for_refresh()
        self._coming = ""
        self.refresh()

    def render(self) -> Text:
        line = Text()
        for number, title in enumerate(TITLES, 1):
            here = title.lower() == (self._coming or self.app.current_mode)
            line.append(f"[{number} {title}]" if here else f" {number} {title} ", "bold reverse" if here else "")
        name = Text(f" {printable(self._session.name)}  ? help ", "dim")
        if line.cell_len + name.cell_len > self.size.width:
            name = Text(" ? help ", "dim")
        name.align("right", max(0, self.size.width - line.cell_len))
        return line + name


class Keys(Static):
    """The keys that matter now. Textual's footer has a widget for each, which made every change of screen slow."""

    DEFAULT_CSS = "Keys { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: clip; }"
    _keys: dict[str, str] | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._show())
        self._show()

    def render(self) -> Text:
        bold = f"bold {colour(self, 'notice')}"
        keys = [Text.assemble((key, bold), f" {words}") for words, key in (self._keys or {}).items()]
        roomy = Text("  ").join(keys)
        return roomy if roomy.cell_len <= self.size.width else Text(" ").join(keys)

    def _show(self) -> None:
        keys: dict[str, str] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled:
                keys.setdefault(binding.description, self.app.get_key_display(binding))
        if keys != self._keys:
            self._keys = keys
            self.refresh()


class StatusLine(Static):
    """The frame rate, each object, the recorder, and then running work or the next step."""

    DEFAULT_CSS = "StatusLine { height: 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session = session
        self._parts: list[tuple[str, str]] = []
        self._rate, self._rate_at = "", -_RATE_INTERVAL

    def poll(self) -> None:
        parts = [*self._tracking(), self._advice()]
        if parts != self._parts:
            self._parts = parts
            texts = [Text(printable(text), colour(self, role)) for text, role in parts]
            if texts[-1].plain.startswith("Next: "):
                texts[-1].highlight_regex(_KEY_IN_ADVICE, f"bold {colour(self, 'notice')}")
            self.update(Text(" ") + Text.assemble((" │ ", "dim")).join(texts), layout=False)

    def _tracking(self) -> list[tuple[str, str]]:
        pipeline = self._session.pipeline
        if pipeline is None:
            return [("no cameras", "muted")]
        if monotonic() - self._rate_at > _RATE_INTERVAL:
            self._rate, self._rate_at = f"{min(feed.rate for feed in pipeline.feeds):.0f} fps", monotonic()
        objects = pipeline.objects
        parts = [(self._rate, "muted")]
        parts += [
            (f"○ {name} lost", "notice") if state.position is None else (f"● {name} seen", "good")
            for name, state in objects.items()
        ]
        moving = any(state.recording_since is not None for state in objects.values())
        if self._session.filing.armed:
            return [*parts, ("● REC", "bad") if moving else ("armed", "accent")]
        return [*parts, ("not armed", "muted")]

    def _advice(self) -> tuple[str, str]:
        session, jobs = self._session, cast(Shell, self.app).jobs
        if jobs:
            job = jobs[-1]
            share = "..." if job.share is None else f" {job.share:.0%}"
            return f"{job.stage or job.title}{share}  Esc cancels", "accent"
        if trouble := session.trouble:
            return f"! {trouble}", "bad"
        if session.advice:
            return session.advice, "strong"
        screen, text = _NEXT_STEPS[session.next_step]
        if session.next_step == "evaluate" and hasattr(session, "simulation"):
            text = "steer with the arrow keys"
        elif session.next_step == "record" and session.filing.armed:
            text = "let the video play" if session.replay else "move the object, rest, and repeat"
        elif session.replay and session.next_step in ("record", "evaluate"):
            text = "Space to cut the video into takes" if session.next_step == "record" else "Space plays the video"
        here = TITLES[int(screen) - 1].lower() == self.app.current_mode
        return f"Next: {text}" if here else f"Next: {screen}, then {text}", "strong"
