"""The command line. Each command is imported only when it is run, and Textual only to watch."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import NoReturn

from ..text.safe import crash_report
from .exit_codes import CRASHED, INTERRUPTED, PIPE_CLOSED, UNABLE
from .parser import parse
from .start_up import import_libraries


def _on_terminal() -> bool:
    """Whether there is a screen to draw on, and keys to read."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def main(arguments: Sequence[str]) -> int:
    command, given = parse(arguments)
    if command == "watch" and not _on_terminal():
        command = "sessions" if given.all else "report"
        given = argparse.Namespace(**vars(parse([command])[1]) | vars(given))
    elif command == "demo" and not _on_terminal():
        print("ctxtop: the demo needs a terminal", file=sys.stderr)
        return UNABLE
    from meter_core import LogError

    from .commands.common import complain, prepare, save_last

    with ExitStack() as given.cleanup:
        try:
            prepare(given)
            code: int = import_module(f".commands.{command}", __package__).run(given)
        except LogError as error:
            complain(str(error))
            return UNABLE
        sys.stdout.flush()
        save_last()
    return code


def run() -> NoReturn:
    # The fold makes no cycles, so collecting only slows it. Commands that stay up turn this back on.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if sys.stdout is None:
            raise BrokenPipeError
        if {"-h", "--help", "--version"}.isdisjoint(sys.argv):
            import_libraries()
        try:
            code = main(sys.argv[1:])
        except SystemExit as leaving:
            code = leaving.code if isinstance(leaving.code, int) else UNABLE
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        code = PIPE_CLOSED
    except OSError as error:  # Errors in reading are LogErrors, so this is the output's.
        print(f"ctxtop: cannot write: {error.strerror}", file=sys.stderr)
        code = UNABLE
    except Exception as error:
        print(crash_report(error), file=sys.stderr)
        code = CRASHED
    os._exit(code)  # Freeing a long session's objects one by one would take longer than printing them did.
