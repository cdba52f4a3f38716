"""One camera's settings."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from aptui.core.errors import AptuiError
from aptui.core.project.settings import changed
from aptui.core.setup.sources import SourceList, change_view
from aptui.core.vision.objects import PictureFilter
from aptui.screens.settings import Setting
from aptui.screens.shell import Shell

if TYPE_CHECKING:
    from aptui.core.capture.devices import Mode
    from aptui.core.session import Session

_FILTERS = get_args(PictureFilter)
_MOST_SIZES = 7  # named in the help


def camera_settings(
    shell: Shell, session: "Session", sources: SourceList, camera: int, modes: "Sequence[Mode]"
) -> list[Setting]:
    """`modes` are those that the camera offers, if known."""
    return [*_source_settings(shell, session, sources, camera, modes), *_view_settings(session, camera)]


def _source_settings(
    shell: Shell, session: "Session", sources: SourceList, camera: int, modes: "Sequence[Mode]"
) -> list[Setting]:
    if camera >= len(session.project.settings.sources):
        return []
    source = session.project.settings.sources[camera]

    def setting(title: str, field: str, about: str, advanced: bool = False, value: object = None) -> Setting:
        def apply(text: str | None) -> None:
            fields = {field: _size(text) if field == "size" and text else text}
            changed(source, **fields)  # refused now, while the question can be put again
            shell.start_change(f"Setting the {title.lower()}", lambda _: sources.change(camera, **fields))

        return Setting(title, value or getattr(source, field), apply, about, advanced=advanced)

    name = setting("Name", "name", "A rig's cameras are matched with the sources by name, or else in order.", True)
    if not source.is_camera:
        about = "Frames a second, for images or a video whose own times are wrong. Empty keeps its own."
        return [name] if source.is_stream else [setting("Rate", "rate", about, advanced=True), name]
    sizes = sorted({mode.size for mode in modes}, reverse=True)[:_MOST_SIZES]
    offered = "It offers " + " ".join(f"{w}x{h}" for w, h in sizes) if sizes else "Such as 640x480"
    size = "{}x{}".format(*source.size) if source.size else None
    return [
        setting("Size", "size", f"{offered}. Empty asks for 1280x720.", value=size),
        setting("Rate", "rate", "Frames a second. Empty asks for 30."),
        setting("Exposure", "exposure", "Milliseconds. About 10 keeps a quick object sharp. Empty is automatic."),
        setting("White balance", "white_balance", "Kelvin, such as 4500. Fixing it keeps colours steady."),
        name,
    ]


def _view_settings(session: "Session", camera: int) -> list[Setting]:
    settings = session.project.settings
    view = settings.view(camera)

    def setter(field: str) -> Callable[[Any], None]:
        def apply(value: Any) -> None:
            change_view(session, camera, **{field: getattr(type(view)(), field) if value is None else value})

        return apply

    def undistort(on: bool) -> None:
        if on and not (session.pipeline and session.pipeline.rig):
            raise AptuiError("Straightening the picture needs a rig. Calibrate first.")
        change_view(session, camera, undistort=on)

    def keep_video(on: bool) -> None:
        session.update("the change to saving video", keep_video=on)

    advanced = partial(Setting, advanced=True)
    about_video = "Keep every camera's pictures in the project's videos folder, to replay later."
    about_filters = f"Applied in order, before objects are sought: any of {', '.join(_FILTERS)}."
    about_background = "Look for objects only where the picture changes. It is learned from now, and shown black."
    about_gate = "Standard deviations by which a pixel must differ from the background."
    return [
        *([] if session.replay else [Setting("Save raw video", settings.keep_video, keep_video, about_video)]),
        Setting("Undistorted view", view.undistort, undistort, "Straighten the preview. Tracking is the same."),
        Setting("Remove background", view.background, setter("background"), about_background),
        Setting("Filters", " ".join(view.filters), partial(_set_filters, session, camera), about_filters, unset="none"),
        advanced("Filter size", view.filter_size, setter("filter_size"), "Pixels across.", (3, 5, 7, 9)),
        advanced("Background gate", view.background_gate, setter("background_gate"), about_gate),
        advanced("Background memory", view.background_seconds, setter("background_seconds"), "In seconds."),
    ]


def _set_filters(session: "Session", camera: int, text: str | None) -> None:
    names = [name for name in re.findall(r"[^\s,]+", (text or "").lower()) if name != "none"]
    if unknown := [name for name in names if name not in _FILTERS]:
        raise AptuiError(f"There is no filter '{unknown[0]}'. Choose from {', '.join(_FILTERS)}.")
    change_view(session, camera, filters=names)


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"([0-9]{1,5}) *[xX*, ] *([0-9]{1,5})", text)
    if not sides:
        raise AptuiError("Give a width and a height, such as 1280x720.")
    return int(sides[1]), int(sides[2])
