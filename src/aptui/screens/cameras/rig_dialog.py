"""A rig's numbers."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from aptui.core.arrays import Floats
from aptui.core.geometry.rig import Rig
from aptui.screens.dialogs import Dialog
from aptui.widgets.look import plain


class RigDialog(Dialog):
    DEFAULT_CSS = "RigDialog VerticalScroll { height: auto; max-height: 18; }"

    def __init__(self, rig: Rig) -> None:
        super().__init__("The rig")
        self._rig = rig

    def compose_box(self) -> ComposeResult:
        with VerticalScroll():
            for number, camera in enumerate(self._rig.cameras, 1):
                size = " {}x{}".format(*camera.size) if camera.size else ""
                facts = {
                    "focal length": f"{_numbers(camera.matrix.diagonal()[:2], '.1f')} px",
                    "centre": f"{_numbers(camera.matrix[:2, 2], '.1f')} px",
                    "fisheye" if camera.fisheye else "distortion": _numbers(camera.distortion, ".3g"),
                    "stands at": f"{_numbers(camera.centre, '.3f')} {self._rig.unit}",
                    "looks along": _numbers(camera.rotation[2], ".2f"),
                }
                yield Static(plain(f"{camera.name or f'camera {number}'}{size}", "bold"))
                yield Static("\n".join(f"  {name:<14}{text}" for name, text in facts.items()), markup=False)


def _numbers(values: Floats, form: str) -> str:
    return ", ".join(format(value, f"z{form}") for value in values.ravel().tolist())
