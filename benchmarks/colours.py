"""The default colour model beside the thesis's classifiers, on simulated frames with changing light and blur."""

from typing import get_args

import cv2
import numpy as np

from aptui.core.capture.frame import Frame
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.classifiers import Classifier
from aptui.core.vision.objects import ColouredObject, learn_object
from aptui.core.vision.spaces import ColourSpace
from aptui.sim.faults import Faults
from aptui.sim.simulation import Simulation

FRAMES = 200
NEAR = 1.5  # pixels
SIMILAR = (200, 68, 42)  # a blue about 14 degrees of hue from the disk's


def on_a_similar_mat(frame: Frame) -> Frame:
    """The frame with the grey and brown in its right half replaced by a colour near the disk's."""
    image = frame.to_bgr().astype(np.float32)
    half = image[:, image.shape[1] // 2 :]
    disk = np.clip((half[..., :1] - half[..., 2:]) / (half[..., :1] + 1) * 2 - 0.6, 0, 1)
    half += (1 - disk) * (np.float32(SIMILAR) - half)
    return Frame.from_bgr(image.astype(np.uint8), frame.index, frame.time)


def share_near(thing: ColouredObject, frames: list[Frame], truth: np.ndarray) -> float:
    tracker = CameraTracker([thing])
    seen = [tracker.step(frame).get(thing.name) for frame in frames]
    return float(
        np.mean([bool(at) and np.hypot(at.x - x, at.y - y) < NEAR for at, (x, y) in zip(seen, truth, strict=True)])
    )


def main() -> None:
    cv2.setNumThreads(1)
    scenes = []
    for faults, mat in ((Faults(light=True, shadows=True, blur=True), False), (Faults(), True)):
        simulation = Simulation("intersection", parts={"train": 4}, faults=faults, returns=True)
        frames = [simulation.sources[0].frame(index) for index in range(FRAMES)]
        frames = [on_a_similar_mat(frame) for frame in frames] if mat else frames
        truth = simulation.rig.cameras[0].project(simulation.truth.positions(np.array([f.time for f in frames])))
        scenes.append((learn_object("disk", [(frames[0], simulation.boxes["disk"][0])]), frames, truth))
    print(f"Frames within {NEAR} px: in changing light, shadow and blur / on a mat of a similar colour")
    print(f"{'classifier':<13}" + "".join(f"{space:>12}" for space in get_args(ColourSpace)))
    for classifier in get_args(Classifier):
        cells = []
        for space in get_args(ColourSpace):
            # Only the default adapts, as the thesis's did not.
            choices = {"space": space, "classifier": classifier, "adapt": classifier == "contrast"}
            shares = [
                share_near(thing.with_appearance(0, thing.appearance(0).model_copy(update=choices)), frames, truth)
                for thing, frames, truth in scenes
            ]
            cells.append("/".join(f"{share:.0%}" for share in shares))
        print(f"{classifier:<13}" + "".join(f"{cell:>12}" for cell in cells))


if __name__ == "__main__":
    main()
