import subprocess
import sys

import aptui


def test_every_public_name_exists():
    assert [name for name in aptui.__all__ if getattr(aptui, name).__name__ != name] == []


def test_help_loads_no_slow_library():
    program = """
import contextlib, sys
from aptui.cli.main import main
with contextlib.suppress(SystemExit):
    main(["--help"])
print("loaded:", *sorted({"numpy", "cv2", "av", "polars", "pydantic", "textual"} & set(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "Examples" in printed
    assert printed.splitlines()[-1] == "loaded:"
