"""What the demo adds to this screen: troubles to switch on, and a simulated board."""

from functools import partial
from typing import TYPE_CHECKING

from aptui.screens.settings import Setting

if TYPE_CHECKING:
    from aptui.core.session import Session
    from aptui.sim.live import LiveSimulation

_FAULTS = {
    "hand": ("A hand", "A hand holds the disk, and now and then hides nearly all of it."),
    "shadows": ("Shadows", "The disk casts a shadow, and a large one drifts over the table."),
    "light": ("Changing light", "The room's light swells and fades."),
    "lookalike": ("A look-alike", "A second disk of the same colour lies on the table."),
    "late": ("A late camera", "The last camera lags. Watch aptui find the offset, under its picture."),
    "blur": ("Motion blur", "A slow shutter smears the disk."),
}


def simulation_of(session: "Session") -> "LiveSimulation | None":
    """Asked by attribute, so that a real project does not load the simulator."""
    return getattr(session, "simulation", None)


def fault_settings(simulation: "LiveSimulation") -> list[Setting]:
    faults = simulation.faults
    return [
        Setting(title, getattr(faults, name), partial(setattr, faults, name), about)
        for name, (title, about) in _FAULTS.items()
    ]
