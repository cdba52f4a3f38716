"""A camera's picture as its view settings make it, for display."""

from math import sqrt

import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.geometry.rig import Camera
from aptui.core.live.feed import Look
from aptui.core.vision.objects import ViewSettings
from aptui.core.vision.view import Background, filtered, undistorted

Places = dict[str, tuple[float, float]]
"""Where each object is in a picture, by name."""


def places_in(look: Look) -> Places:
    return {name: (seen.x, seen.y) for name, seen in look.detections.items()}


class Viewer:
    """For one camera, with a background of its own. It takes milliseconds, so an interface calls it on a thread."""

    def __init__(self) -> None:
        self._background: Background | None = None
        self._made_for: object = None

    def picture(self, look: Look, view: ViewSettings, camera: Camera | None) -> tuple[Frame, Places]:
        """Filtered, with the background black, and straightened if there is a `camera`: each as `view` asks."""
        frame, places = filtered(look.frame, view), places_in(look)
        if self._made_for != (view, frame.size):
            self._background, self._made_for = Background(frame, view) if view.background else None, (view, frame.size)
        if self._background:
            reaches = [(complex(d.x, d.y), sqrt(d.area) * (1 + 1j)) for d in look.detections.values()]
            frame = self._background.remove(frame, [(centre - reach, centre + reach) for centre, reach in reaches])
        if view.undistort and camera:
            frame = undistorted(frame, camera)
            rays = camera.undistort(np.reshape(list(places.values()), (-1, 2)))
            pixels = rays @ camera.matrix[:2, :2].T + camera.matrix[:2, 2]
            places = {name: (x, y) for name, (x, y) in zip(places, pixels.tolist(), strict=True)}
        return frame, places
