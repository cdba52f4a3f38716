"""`aptui cameras`."""

from aptui.cli.shared.output import JsonOption, say, show, show_json


def command(as_json: JsonOption = False) -> None:
    """List the cameras that are plugged in, with their sizes and rates.

    A camera can be given to other commands by its number or, to survive a reboot, by its path.

    Example: aptui cameras
    """
    from aptui.core.capture.devices import list_cameras

    cameras = list_cameras()
    if as_json:
        show_json({"cameras": [vars(c) | {"modes": [mode._asdict() for mode in c.modes]} for c in cameras]})
        return
    if not cameras:
        say("No camera is plugged in. A video file, an image folder or a stream's URL can stand in for one.")
    for camera in cameras:
        show(f"{camera.number}  {camera.title}\n   {camera.location}")
        if camera.problem:
            show(f"   {camera.problem}")
        for name in dict.fromkeys(mode.format for mode in camera.modes):
            modes = [f"{m.size[0]}x{m.size[1]}@{m.rate:.3g}" for m in camera.modes if m.format == name]
            show(f"   {name}: {' '.join(modes)}")
