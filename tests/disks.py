"""Disks that refuse to be written on, for this process alone."""

import os
import resource
from contextlib import contextmanager

NOBODY = 65534


@contextmanager
def full_disk():
    """No file may be written past its first few bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    """Root may write anywhere, so it acts as nobody meanwhile, and the folder must be within nobody's reach."""
    modes, user = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}, os.geteuid()
    for path in modes:
        path.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        for path, mode in modes.items():
            path.chmod(mode)
