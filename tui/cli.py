"""The command line. Each command is imported only when it is run, and Textual only to watch."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .parser import COMMANDS, parser_for

USAGE_ERROR, CRASHED, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141


def main(arguments: Sequence[str]) -> int:
    command = arguments[0] if arguments and arguments[0] in COMMANDS else None
    given = parser_for(command or "watch").parse_args(arguments[1:] if command else arguments)
    if command in (None, "watch") and not sys.stdout.isatty():
        command, given = "report", parser_for("report").parse_args([], given)
    from meter_core import LogError

    from .safe import clean

    try:
        code: int = import_module(f".commands.{command or 'watch'}", __package__).run(given)
    except LogError as error:
        print(f"ctxtop: {clean(str(error))}", file=sys.stderr)
        return USAGE_ERROR
    return code


def run() -> NoReturn:
    # The fold makes no cycles, so collecting only slows it. Commands that stay up turn this back on.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            code = main(sys.argv[1:])
        except SystemExit as leaving:
            code = leaving.code if isinstance(leaving.code, int) else USAGE_ERROR
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        code = PIPE_CLOSED
    except Exception as error:
        from .safe import crash_report

        print(crash_report(error), file=sys.stderr)
        code = CRASHED
    os._exit(code)  # Freeing a long session's objects one by one would take longer than printing them did.
