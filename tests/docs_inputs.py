"""The files that the manual's examples take for granted, made small by the simulator."""

from contextlib import closing
from dataclasses import replace

import cv2

import aptui
from aptui.core.capture.recording import VideoRecorder

SCENARIO = "pick-and-place"


def write_inputs(folder):
    takes = aptui.simulate_takes(SCENARIO)
    aptui.write_takes(takes, folder / "takes.csv")
    today = [*aptui.simulate_takes(SCENARIO, "legal", 5), *aptui.simulate_takes(SCENARIO, "illegal", 2)]
    aptui.write_takes([replace(take, id=str(number)) for number, take in enumerate(today, 1)], folder / "today.csv")
    aptui.learn(takes).save(folder / "model.json")
    aptui.write_tracks(aptui.simulate_activity(SCENARIO, seconds=30, misfits=0).tracks, folder / "tracks.csv")
    aptui.write_tracks(aptui.read_tracks(folder / "tracks.csv"), folder / "session.trc")
    _write_recordings(folder)
    _write_foreign_tables(takes, folder)


def _write_recordings(folder):
    moves, board = aptui.Simulation("intersection", parts={"train": 3}), aptui.BoardSimulation(poses=8, pause=0.3)
    aptui.write_rig(moves.rig, folder / "rig.toml")
    for moving, waved, laid in zip(moves.sources, board.sources, board.table_sources, strict=True):
        _write_video(moving, folder / f"{moving.name}.mp4")
        (photographs := folder / "board" / waved.name).mkdir(parents=True)
        for pose in range(8):
            frame = waved.frame(round(pose * waved.frame_count / 8) + 4)
            cv2.imwrite(str(photographs / f"{pose}.png"), frame.to_bgr())
        cv2.imwrite(str(folder / f"table-{laid.name}.png"), laid.frame(0).to_bgr())


def _write_video(source, path):
    with closing(VideoRecorder(path, source.size, source.rate, crf=23, preset="ultrafast")) as video:
        for frame in source.frames():
            video.write(frame)


def _write_foreign_tables(takes, folder):
    for take in takes:
        (action := folder / "trials" / take.label).mkdir(parents=True, exist_ok=True)
        _write_rows(action / f"{take.id}.csv", [("time", "x", "y", "z"), *_samples(take)])
    log = [("s1", take.id, x, y, t) for take in takes for t, x, y, _ in _samples(take)]
    _write_rows(folder / "log.csv", [("subject", "trial", "Ost", "Nord", "Zeit"), *log])
    pixels = takes[0].positions[:, :2] * 500 + 300
    header = [("scorer", *["net"] * 6), ("bodyparts", *["wrist"] * 3, *["elbow"] * 3)]
    rows = [(frame, *pixel, 0.99, *pixel / 2, 0.99) for frame, pixel in enumerate(pixels)]
    _write_rows(folder / "reach_DLC.csv", [*header, ("coords", *("x", "y", "likelihood") * 2), *rows])


def _samples(take):
    return zip(take.times, *take.positions.T, strict=True)


def _write_rows(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
