"""Running long work in a process of its own, which can be cancelled and never slows a camera."""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from logging.handlers import QueueHandler
from time import monotonic
from typing import IO, Any, TypeVar

from aptui.core.errors import AptuiError
from aptui.core.progress import Progress, silent

Result = TypeVar("Result")
_Message = tuple[str, Any]
_REPORT_INTERVAL = 0.1  # seconds, and so also how soon a cancellation is noticed


def in_process(work: Callable[..., Result], progress: Progress = silent, stage: str = "Working") -> Result:
    """Return `work(progress=...)`, which must be picklable, such as a `functools.partial` of a library function.

    Its notices are logged here and its errors raised here. If `progress` raises, the process is killed.
    """
    # Not multiprocessing: it cannot start while a terminal interface has replaced the standard streams.
    command = [sys.executable, "-P", "-m", __name__]  # -P: a user's `queue.py` in the present folder is not ours
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    messages = queue.SimpleQueue[_Message]()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child:
        talker = threading.Thread(target=_converse, args=(work, child.stdin, child.stdout, messages), daemon=True)
        talker.start()
        latest = (stage, 0.0, None)
        try:
            while True:
                progress(*latest)
                try:
                    kind, content = messages.get(timeout=_REPORT_INTERVAL)
                except queue.Empty:
                    continue
                if kind == "progress":
                    latest = content
                elif kind == "notice":
                    logging.getLogger(content.name).handle(content)
                elif kind == "error":
                    raise content
                else:
                    result: Result = content
                    return result
        finally:
            child.kill()
            talker.join()


class _Snapshots(pickle.Pickler):
    """Another thread may fill a cached property of a model while the model is on its way to the child."""

    def reducer_override(self, thing: Any) -> Any:
        if is_dataclass(type(thing)) and hasattr(thing, "__dict__"):
            return object.__new__, (type(thing),), vars(thing).copy()
        return NotImplemented


def _converse(
    work: object, to_child: IO[bytes], from_child: IO[bytes], messages: "queue.SimpleQueue[_Message]"
) -> None:
    try:
        with to_child:
            _Snapshots(to_child).dump(work)
        while True:
            messages.put(pickle.load(from_child))
    except (EOFError, OSError, pickle.UnpicklingError):
        messages.put(("error", AptuiError("The work stopped without an answer. It may have run out of memory.")))
    except Exception as error:
        messages.put(("error", error))


class _Sender:
    """The child's side. It stands in for the queue of a logging handler too."""

    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever the work prints must not land among the messages
        self._reported = 0.0

    def send(self, kind: str, content: object) -> None:
        self._pipe.write(pickle.dumps((kind, content)))
        self._pipe.flush()

    def put_nowait(self, record: logging.LogRecord) -> None:
        self.send("notice", record)

    def progress(self, stage: str, done: float, total: float | None) -> None:
        if monotonic() - self._reported > _REPORT_INTERVAL:
            self._reported = monotonic()
            self.send("progress", (stage, done, total))


def _serve() -> None:
    sender, log = _Sender(), logging.getLogger("aptui")
    log.setLevel(logging.INFO)
    log.addHandler(QueueHandler(sender))  # type: ignore[arg-type]
    try:
        sender.send("result", pickle.load(sys.stdin.buffer)(progress=sender.progress))
    except AptuiError as error:
        sender.send("error", AptuiError(str(error)))
    except MemoryError:
        sender.send("error", AptuiError("The work ran out of memory. Give it fewer takes or frames."))
    except BrokenPipeError:
        raise
    except Exception as error:
        traceback.print_exc()
        sender.send("error", RuntimeError(repr(error)))


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt):  # the parent has gone
        _serve()
