"""A video frame to draw takes over."""

from dataclasses import dataclass, replace

import numpy as np

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import Source
from aptui.core.capture.sources import frame_at
from aptui.core.errors import AptuiError
from aptui.core.geometry.matching import match_rig
from aptui.core.geometry.rig import Camera, Rig


@dataclass(frozen=True, eq=False)
class Still:
    """An upright RGB picture, and the camera that took it. With no camera, positions are its pixels."""

    name: str
    picture: Image
    camera: Camera | None = None
    unit: str = "px"

    def check(self, dimensions: int, unit: str) -> None:
        """Refuse positions that cannot be placed in the picture."""
        if self.camera is None and (dimensions == 3 or unit not in ("", "px")):
            raise AptuiError(f"The takes are not in the pixels of {self.name}. Give --calibration, or use --plain.")
        if self.camera is not None and unit and self.unit and unit != self.unit:
            raise AptuiError(
                f"The takes are in {unit}, but the calibration of {self.name} is in {self.unit}. "
                "Give the calibration that they were tracked with."
            )

    def pixels(self, positions: Floats) -> Floats:
        """Where positions appear: NaN behind the camera. 2D positions lie on the plane z = 0."""
        if self.camera is None:
            return positions
        points = np.pad(positions, ((0, 0), (0, 3 - positions.shape[1])))
        ahead = points @ self.camera.rotation[2] + self.camera.translation[2] > 0
        return np.where(ahead[:, None], self.camera.project(points), np.nan)


def still_of(source: Source, rig: Rig | None = None, camera: int | None = None, frame: int = 0) -> Still:
    """One frame of a source. `camera` counts the rig's from 0; by default it is the source's namesake, or the first."""
    picture = frame_at(source, frame).to_bgr()[:, :, ::-1]
    if rig is None:
        return Still(source.name, picture)
    if camera is None:
        named = [n for n, each in enumerate(rig.cameras) if each.name and each.name in source.name]
        camera = max(named, key=lambda n: len(rig.cameras[n].name), default=0)
    if not 0 <= camera < len(rig.cameras):
        raise AptuiError(f"The calibration has no camera {camera + 1}. Choose one from 1 to {len(rig.cameras)}.")
    alone = replace(rig, cameras=(rig.cameras[camera],), world="ground")
    return Still(source.name, picture, match_rig(alone, [source]).cameras[0], rig.unit)
