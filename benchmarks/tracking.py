"""Following one object in one camera, beside the usual full-frame OpenCV recipe. Decoding is excluded from both."""

import cv2
import numpy as np

from aptui.core.arrays import Image
from aptui.core.capture.frame import Frame, Size
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.objects import Box
from aptui.sim.simulation import Simulation
from benchmarks.timing import cpu_seconds

FRAMES = 150
ROUNDS = 5


class Recipe:
    """What the tutorials do: threshold in HSV, open and close, take the largest contour, and filter its centroid."""

    def __init__(self, image: Image, box: Box) -> None:
        sample = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)[box.y : box.y + box.height, box.x : box.x + box.width]
        hue, saturation, value = np.median(sample, axis=(0, 1))
        self.range = (hue - 10, saturation / 2, value / 4), (hue + 10, 255, 255)
        self.element = np.ones((3, 3), np.uint8)
        self.kalman = cv2.KalmanFilter(4, 2)
        self.kalman.transitionMatrix = (np.eye(4) + np.eye(4, k=2)).astype(np.float32)
        self.kalman.measurementMatrix = np.eye(2, 4, dtype=np.float32)

    def step(self, image: Image) -> None:
        mask = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_BGR2HSV), *self.range)
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
            mask = cv2.morphologyEx(mask, operation, self.element)
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        self.kalman.predict()
        if contours and (moments := cv2.moments(max(contours, key=cv2.contourArea)))["m00"]:
            self.kalman.correct(np.array([[moments["m10"]], [moments["m01"]]], np.float32) / moments["m00"])


def compare(size: Size, returns: bool) -> tuple[float, float, float]:
    """Microseconds a frame for aptui and for the recipe, and the share of frames in which the disk was seen."""
    simulation = Simulation("intersection", parts={"train": 4}, size=size, returns=returns)
    frames = [simulation.sources[0].frame(index) for index in range(FRAMES)]
    images = [frame.to_bgr() for frame in frames[::5]]
    recipe = Recipe(images[0], simulation.boxes["disk"][0])
    ours, theirs, seen = [], [], []

    def follow(tracker: CameraTracker, rest: list[Frame]) -> None:
        seen[:] = [bool(tracker.step(frame)) for frame in rest]

    for _ in range(ROUNDS):
        tracker = CameraTracker(simulation.objects)
        tracker.step(frames[0])  # compiles the colour table, once for a whole recording
        ours.append(cpu_seconds(lambda tracker=tracker: follow(tracker, frames[1:]), 1) / (FRAMES - 1))
        theirs.append(cpu_seconds(lambda: [recipe.step(image) for image in images], 1) / len(images))
    return 1e6 * min(ours), 1e6 * min(theirs), float(np.mean(seen))


def main() -> None:
    cv2.setNumThreads(1)
    print(f"{'picture':<11}{'in view':>8}{'aptui, us':>11}{'recipe, us':>12}{'times faster':>14}")
    for size in ((640, 480), (1920, 1080)):
        for returns in (True, False):
            ours, theirs, seen = compare(size, returns)
            print(f"{f'{size[0]}x{size[1]}':<11}{seen:>8.0%}{ours:>11.0f}{theirs:>12.0f}{theirs / ours:>14.1f}")


if __name__ == "__main__":
    main()
