"""Tracking recorded stereo video against its limit, decoding alone; and memory at ten times the length.

The command's start-up cancels out of the difference between the long and the short recording.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av

from aptui.core.capture.recording import VideoRecorder
from aptui.core.capture.sources import SourceSettings
from aptui.core.project.folder import Project
from aptui.core.tracking.offline import track
from aptui.sim.simulation import Simulation
from benchmarks.timing import cpu_seconds

FRAMES = 300
LONGER = 10
QUALITY = 23  # x264's default. Tracking adds a fixed time to each frame, so coarser video gives a higher ratio.


def repeat_video(source: Path, target: Path, times: int) -> None:
    """Copy the packets over and over, which takes no encoding."""
    with av.open(target, "w") as output:
        stream = None
        for lap in range(times):
            with av.open(source) as video:
                original = video.streams.video[0]
                stream = stream or output.add_stream_from_template(original)
                for packet in video.demux(original):
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + round(lap * FRAMES / 30 / original.time_base)
                        packet.stream = stream
                        output.mux(packet)


def make_projects(folder: Path) -> list[Project]:
    """A short recording of a disk that stays in view, and the same played ten times."""
    simulation = Simulation("pick-and-place", parts={"train": 4}, returns=True)
    names = [f"{source.name}.mp4" for source in simulation.sources]
    settings = {"objects": simulation.objects, "sources": [SourceSettings(location=f"videos/{name}") for name in names]}
    short, long = (Project.create(folder / name, **settings) for name in ("short", "long"))
    for source, name in zip(simulation.sources, names, strict=True):
        with VideoRecorder(short.videos / name, source.size, source.rate, QUALITY) as video:
            for frame in islice(source.frames(), FRAMES):
                video.write(frame)
        repeat_video(short.videos / name, long.videos / name, LONGER)
    for project in (short, long):
        project.set_rig(simulation.rig)
    return [short, long]


def decode(project: Project) -> None:
    for path in project.videos.iterdir():
        with av.open(path) as video:
            video.streams.video[0].codec_context.thread_count = 1
            for _ in video.decode(video=0):
                pass


def library(project: Project) -> None:
    track(project.open_sources(), project.settings.objects, project.rig)


def command(project: Project) -> tuple[float, float, float]:
    """CPU seconds, seconds on the clock, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "aptui", "track", project.folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit("aptui track failed.")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long = make_projects(Path(folder))
        # A child's peak memory counts from its parent's, so the commands run before anything is tracked here.
        (short_cpu, short_wall, short_mb), (long_cpu, long_wall, long_mb) = command(short), command(long)
        library(short)
        rows = [
            (laps, cpu_seconds(lambda p=project: decode(p), rounds), cpu_seconds(lambda p=project: library(p), rounds))
            for project, laps, rounds in ((short, 1, 3), (long, LONGER, 1))
        ]
    print("Two 640x480 H.264 videos, one object; CPU seconds over all threads")
    print(f"{'length':>8} {'decoding':>9} {'library':>8} {'ratio':>6} {'command':>8} {'peak MB':>8}")
    for (laps, decoding, tracking), cpu, peak in zip(rows, (short_cpu, long_cpu), (short_mb, long_mb), strict=True):
        times = f"{decoding:9.2f} {tracking:8.2f} {tracking / decoding:6.2f} {cpu:8.2f}"
        print(f"{laps * FRAMES / 30:6.0f} s {times} {peak:8.0f}")
    decoding_us, tracking_us = (1e6 * seconds / (2 * FRAMES * LONGER) for seconds in rows[1][1:])
    print(f"A frame takes {decoding_us:.0f} us to decode, and the library adds {tracking_us - decoding_us:.0f} us")
    extra = long_cpu - short_cpu
    print(f"Command without start-up: {extra / (rows[1][1] - rows[0][1]):.2f} times decoding, ", end="")
    print(f"on {extra / (long_wall - short_wall):.1f} cores")


if __name__ == "__main__":
    main()
