"""Go past each stated limit through the command, under a cap on memory and CPU time. Each must give one message."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.memory import peak_megabytes

MOST_BYTES, MOST_SECONDS = 2 * 10**9, 20
MODEL = Path(__file__).parents[1] / "fixtures" / "model-format-1.json"


def many_states() -> str:
    model = json.loads(MODEL.read_text())
    model["states"] = {name: values[:1] * 20_001 for name, values in model["states"].items()}
    return json.dumps(model)


def rows(header: str, row: str, count: int) -> str:
    return header + "".join(row.format(number) for number in range(count))


OBJECT = "[[objects]]\nname = '{0}'\nappearances = [{{}}]\n"
# For each limit: the command, its input's name, and that file's text or else its size.
CASES = {
    "table of 2 GB": ("convert a.csv -o b.csv", "a.csv", lambda: 2 * 10**9 + 1),
    "30 million rows": ("convert a.csv -o b.csv", "a.csv", lambda: "x,y\n" + "1,2\n" * 30_000_001),
    "20,000 columns": ("convert a.csv -o b.csv", "a.csv", lambda: rows("x,y", ",c{}", 20_000) + "\n1" + ",1" * 20_001),
    "1 million takes": ("convert a.csv -o b.csv", "a.csv", lambda: rows("id,t,x,y\n", "{},0,1,2\n", 1_000_001)),
    "2,000 labels": (
        "learn a.csv -o b.json",
        "a.csv",
        lambda: rows("id,label,t,x,y\n", "{0},a{0},0,0,0\n{0},a{0},1,1,1\n{0},a{0},2,2,1\n", 2001),
    ),
    "model of 500 MB": ("graph a.json", "a.json", lambda: 5 * 10**8 + 1),
    "20,000 states": ("graph a.json", "a.json", many_states),
    "1 million generated samples": ("generate a.json --rate 1e9 -o b.csv", "a.json", MODEL.read_text),
    "settings of 4 MB": ("watch .", "aptui.toml", lambda: 4 * 10**6 + 1),
    "32 sources": ("watch .", "aptui.toml", lambda: "[[sources]]\nlocation = 'a.mp4'\n" * 33),
    "64 objects": ("watch .", "aptui.toml", lambda: rows("", OBJECT, 65)),
    "200 zones": ("record a.csv -o b.csv" + " --zone 0,0,1" * 201, "a.csv", lambda: "t,x,y\n0,0,0\n"),
    "rig of 4 MB": ("watch a.mp4 b.mp4 --calibration a.toml", "a.toml", lambda: 4 * 10**6 + 1),
    "object of 4 MB": ("track a.mp4 --object a.toml -o b.csv", "a.toml", lambda: 4 * 10**6 + 1),
    "scenario of 4 MB": ("simulate a.toml b", "a.toml", lambda: 4 * 10**6 + 1),
    "16,384 pixels a side": ("track a.pgm -o b.csv", "a.pgm", lambda: "P5 16385 2 255\n" + "ab" * 16_385),
    "board of 40 corners": ("board --board 41x6 -o b.pdf", "unused", str),
}


def _capped() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def refusal(command: str, path: Path, content: str | int) -> str:
    path.write_text(content if isinstance(content, str) else "")
    if isinstance(content, int):
        os.truncate(path, content)
    del content  # or the command would start with this much memory counted
    arguments = [sys.executable, "-m", "aptui", *command.split()]
    with subprocess.Popen(arguments, cwd=path.parent, stderr=subprocess.PIPE, text=True, preexec_fn=_capped) as child:
        message = child.stderr.read().strip()
        _, status, usage = os.wait4(child.pid, 0)
    clean = os.waitstatus_to_exitcode(status) == 1 and "\n" not in message and len(list(path.parent.iterdir())) == 1
    seconds = usage.ru_utime + usage.ru_stime
    return f"{seconds:5.1f}  {peak_megabytes(usage):7.0f}  {'' if clean else 'FAULT: '}{message[-150:]}"


def main() -> None:
    print(f"{'limit':28} CPU s  peak MB  message")
    for name, (command, file, content) in CASES.items():
        with TemporaryDirectory() as folder:
            print(f"{name:28}", refusal(command, Path(folder) / file, content()), flush=True)


if __name__ == "__main__":
    main()
