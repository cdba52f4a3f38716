"""Reading and writing takes, beside pandas and NumPy. Each peer also splits the rows into one array a take.

Every figure is from a fresh process, so that it includes the imports, and its peak memory is its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES_PER_TAKE = 80

MAKE = """
import numpy as np
from aptui.core.formats.takes import write_takes
from aptui.core.motion import Take
steps = np.random.default_rng(0).normal(0, 0.01, (count, samples, 3))
times = np.arange(samples) / 30
write_takes([Take(f"take{n}", times, path, f"action{n % 20}") for n, path in enumerate(steps.cumsum(axis=1))], path)
"""
MAKE_WITH_PANDAS = """
import numpy as np, pandas as pd
x, y, z = np.random.default_rng(0).normal(0, 0.01, (count, samples, 3)).cumsum(axis=1).reshape(-1, 3).T
ids = np.repeat([f"take{n}" for n in range(count)], samples)
labels = np.repeat([f"action{n % 20}" for n in range(count)], samples)
times = np.tile(np.arange(samples) / 30, count)
pd.DataFrame({"id": ids, "label": labels, "t": times, "x": x, "y": y, "z": z}).to_csv(path, index=False)
"""
SPLIT = """
takes = np.split(values, np.flatnonzero(ids[1:] != ids[:-1]) + 1)
assert len(takes) == count
"""
WITH_PANDAS = """
import numpy as np, pandas as pd
frame = pd.read_csv(path)
ids, values = pd.factorize(frame["id"])[0], frame[["t", "x", "y", "z"]].to_numpy()
"""
WITH_NUMPY = """
import numpy as np
rows = np.loadtxt(path, [("id", "S16"), ("label", "S16"), ("values", "f8", 4)], delimiter=",", skiprows=1)
ids, values = rows["id"], rows["values"]
"""
JOBS = {
    "write: pandas": MAKE_WITH_PANDAS,
    "write: aptui": MAKE,
    "read: aptui": "from aptui.core.formats.takes import read_takes\nassert len(read_takes(path)) == count",
    "read: pandas": WITH_PANDAS + SPLIT,
    "read: numpy.loadtxt": WITH_NUMPY + SPLIT,
}


def measure(code: str, path: Path, count: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a process that runs the code."""
    setup = f"path, count, samples = {str(path)!r}, {count}, {SAMPLES_PER_TAKE}\n"
    process = subprocess.Popen([sys.executable, "-c", setup + code])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("A job failed. The peers are installed with the 'benchmarks' extra.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100, 50_000], help="numbers of takes")
    print(f"{'takes':>8}  {'job':<30}{'CPU s':>8}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for count in parser.parse_args().counts:
            for name, code in JOBS.items():
                seconds, megabytes = measure(code, Path(folder) / "takes.csv", count)
                print(f"{count:>8,}  {name:<30}{seconds:>8.2f}{megabytes:>9.0f}", flush=True)


if __name__ == "__main__":
    main()
