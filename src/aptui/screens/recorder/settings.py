"""The recorder's settings."""

from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from aptui.core.errors import AptuiError
from aptui.core.project.settings import changed
from aptui.core.recording.settings import CutAt, RecorderSettings, Zone
from aptui.screens.settings import Setting

if TYPE_CHECKING:
    from aptui.core.live.events import ObjectState
    from aptui.core.session import Session

_ZONE_SIZE = 4  # times the smallest move, which makes it about a third of the usual one
_CUT_AT = (
    "What separates takes: a rest, leaving the view, or coming back to the zone. With auto, your habit is noticed."
)
_ZONES = "Keep only takes that begin here, with their stops. Type 'here' for where the object is, or X,Y[,Z],RADIUS."
_TRIGGER = "Such as z > 0.05. Features: x, y, z, speed, acceleration, size, or another object's NAME.x."


def recorder_settings(session: "Session", watched: "ObjectState | None") -> list[Setting]:
    now = session.project.settings.recorder

    def save(field: str, value: Any) -> None:
        value = RecorderSettings.model_fields[field].default if value is None else value
        session.update("the recorder's settings", recorder=changed(session.project.settings.recorder, **{field: value}))

    def zone(text: str) -> Zone:
        if text.casefold() != "here":
            return Zone.parse(text)
        if watched is None or watched.position is None:
            raise AptuiError("The object is not seen. Put it at its start, and try again.")
        return Zone(centre=tuple(watched.position.tolist()), radius=_ZONE_SIZE * watched.levels.smallest)

    def save_zones(text: str | None) -> None:
        save("zones", [zone(word) for word in (text or "").split()])

    def setting(name: str, field: str, words: str = "", advanced: bool = True, **more: Any) -> Setting:
        words = f"{RecorderSettings.model_fields[field].description or ''} {words}".strip()
        return Setting(name, getattr(now, field), partial(save, field), words, advanced=advanced, **more)

    return [
        Setting(
            "Next takes are for",
            session.filing.use,
            lambda use: session.file(use=use),
            "Training or testing.",
            ("train", "test"),
        ),
        setting("Cut at", "cut_at", _CUT_AT, advanced=False, choices=get_args(CutAt)),
        Setting("Start zones", " ".join(map(str, now.zones)), save_zones, _ZONES, unset="anywhere"),
        setting("Pause (s)", "pause", advanced=False),
        setting("Keep return trips", "keep_returns"),
        setting("Start when", "start", _TRIGGER, unset="it moves"),
        setting("Stop when", "stop", _TRIGGER, unset="it rests"),
        setting("Shortest take (s)", "shortest"),
        setting("Longest take (s)", "longest", unset="no limit"),
        setting("Wait between (s)", "wait"),
    ]
