"""The `aptui` command: finds the subcommand's module, and turns errors into one message."""

import gc
import logging
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from aptui.cli.shared.output import NoticeHandler, say, show
from aptui.core.errors import AptuiError

COMMANDS = (
    "demo", "open", "simulate", "cameras", "board", "calibrate", "world", "track", "record", "takes", "convert",
    "learn", "evaluate", "graph", "routes", "generate", "plot", "watch", "inspect",
)  # fmt: skip


class LazyCommands(TyperGroup):
    """Loads `command` from `aptui.cli.NAME` only when it is asked for."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not ctx.resilient_parsing and (near := get_close_matches(args[0], COMMANDS, 1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name)(import_module(f"aptui.cli.{cmd_name}").command)
        return typer.main.get_command(single)


cli = typer.Typer(cls=LazyCommands, rich_markup_mode=None, pretty_exceptions_enable=False)


@cli.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    ascii_only: Annotated[bool, typer.Option("--ascii", help="Draw with ASCII characters only.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Track coloured objects in 3D, and learn the action primitives of their motions.

    With no command, it opens the app on the project in the present folder.

    \b
    Examples:
      aptui demo
      aptui track left.mp4 right.mp4 --calibration rig.toml -o tracks.csv
      aptui record tracks.csv -o takes.csv
      aptui learn takes.csv -o model.json
      aptui evaluate model.json today.csv
    """
    if version:
        show(f"aptui {import_module('importlib.metadata').version('aptui')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        import_module("aptui.cli.open").command(ascii_only=ascii_only)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    # Collecting stops every camera thread, so young objects go in short passes and the whole heap seldom.
    gc.set_threshold(20_000, 2, 100)
    log, notices = logging.getLogger("aptui"), NoticeHandler()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        try:
            cli(arguments, prog_name="aptui")
        finally:
            sys.stdout.flush()
    except AptuiError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory for this. Give it a part of the input, or close other programs.")
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        _drop_output()
        sys.exit(1)
    except OSError as error:
        _drop_output()
        _fail(f"Cannot use {error.filename or 'the input or output'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        log.removeHandler(notices)


def _fail(message: str) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(1)


def _drop_output() -> None:
    """Python would try again at exit to write what could not be written, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
