"""How much memory a benchmark has needed."""

import resource
import sys


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """The most that a process, by default this one, has held at once."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
