"""Calibration beside the usual OpenCV recipe, and reading video beside decoding alone.

The recipe is findChessboardCorners, cornerSubPix, calibrateCamera for each side and stereoCalibrate, with pictures
paired by their numbers. The error is that of points over the table, after the best rigid fit to the truth.
Give a folder with `left` and `right` photographs of a 9x6 board to add a comparison on real pictures.
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import frame_at, open_source
from aptui.core.geometry.boards.board import Board
from aptui.core.geometry.boards.poses import rigid_fit
from aptui.core.geometry.calibration.solving import calibrate
from aptui.core.geometry.rig import Camera, Rig
from aptui.sim.board import BOARD, BoardSimulation
from benchmarks.timing import cpu_seconds

VOLUME = np.mgrid[-0.2:0.2:7j, -0.15:0.15:7j, 0:0.1:2j].reshape(3, -1).T
RECIPE_VIEWS = 40


def recipe(sources, board):
    """Returns the rig and its reprojection error. Of a video it takes 40 frames, evenly spaced."""
    step, found = max(1, sources[0].frame_count // RECIPE_VIEWS), []
    stop = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 1e-3)
    for pair in zip(*(source.frames() for source in sources), strict=False):
        if pair[0].index % step == 0:
            rough = [cv2.findChessboardCorners(frame.y, (board.columns, board.rows)) for frame in pair]
            if all(seen for seen, _ in rough):
                found.append(
                    [cv2.cornerSubPix(f.y, c, (11, 11), (-1, -1), stop) for f, (_, c) in zip(pair, rough, strict=True)]
                )
    points, sides, size = (
        [board.points.astype(np.float32)] * len(found),
        list(zip(*found, strict=True)),
        sources[0].size,
    )
    lenses = [cv2.calibrateCamera(points, side, size, None, None)[1:3] for side in sides]
    error, *_, rotation, translation, _, _ = cv2.stereoCalibrate(points, *sides, *lenses[0], *lenses[1], size)
    return Rig((Camera("", *lenses[0]), Camera("", *lenses[1], rotation, translation.ravel()))), error


def ours(sources, board):
    result = calibrate(sources, board)
    return result.rig, result.rms_px


def error_mm(rig, true_rig):
    rays = [c.undistort(true.project(VOLUME)).T for c, true in zip(rig.cameras, true_rig.cameras, strict=True)]
    found = cv2.triangulatePoints(*(np.c_[c.rotation, c.translation] for c in rig.cameras), *rays)
    points = (found[:3] / found[3]).T
    return 1000 * np.sqrt(np.mean(np.sum((rigid_fit(points, VOLUME).apply(points) - VOLUME) ** 2, axis=1)))


def compare(name, paths, board, true_rig=None):
    for method, work in (("OpenCV", recipe), ("aptui", ours)):
        start = time.process_time()
        rig, pixels = work([open_source(path) for path in paths], board)
        seconds, error = time.process_time() - start, f"{error_mm(rig, true_rig):.2f}" if true_rig else "-"
        print(f"{name:34}{method:8}{seconds:7.2f}{pixels:10.3f}{error:>10}")


def photographs(folder, size):
    simulation = BoardSimulation(0, poses=15, size=size)
    paths = [folder / f"{source.name}-{size[0]}" for source in simulation.sources]
    for source, path in zip(simulation.sources, paths, strict=True):
        path.mkdir()
        for index in range(0, source.frame_count, source.frame_count // 15):
            cv2.imwrite(str(path / f"{index}.jpg"), source.frame(index).y)
    return paths, BOARD, simulation.rig


def videos(folder, late_frames):
    simulation = BoardSimulation(0, poses=15, pause=0.4)
    paths = [folder / f"{source.name}-{late_frames}.mp4" for source in simulation.sources]
    for source, path, start in zip(simulation.sources, paths, (0, late_frames), strict=True):
        with VideoRecorder(path, source.size, source.rate, 23, "ultrafast") as recorder:
            for frame in source.frames(start):
                recorder.write(frame)
    return paths, BOARD, simulation.rig


def reading(path):
    def decode():
        with av.open(path) as container:
            container.streams.video[0].codec_context.thread_count = 1
            return sum(1 for _ in container.decode(video=0))

    source, count = open_source(path), decode()
    alone, read = (1000 * cpu_seconds(work) / count for work in (decode, lambda: sum(1 for _ in source.frames())))
    seek = 1000 * cpu_seconds(lambda: frame_at(source, count - 10))
    print(f"\nA 640x480 frame: {alone:.3f} ms to decode, {read:.3f} ms to read. An exact seek: {seek:.0f} ms.")


def main():
    cv2.setNumThreads(1)
    print(f"{'input':34}{'method':8}{'CPU s':>7}{'error px':>10}{'error mm':>10}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in ((640, 480), (1920, 1080)):
            compare(f"15 pairs of photographs, {size[1]}p", *photographs(folder, size))
        compare("18 s of video, in step", *videos(folder, 0))
        compare("18 s of video, 0.1 s apart", *videos(folder, 3))
        for real in map(Path, sys.argv[1:]):
            compare(real.name, [real / "left", real / "right"], Board())
        reading(folder / "left-0.mp4")


if __name__ == "__main__":
    main()
