"""A log on standard input. Logs are read by offset, so it is copied to a private file for the while."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from meter_core import LogError, Source

NAME = "standard input"
_FOLDER = "ctxtop-stdin-"


def empty_copy(cleanup: ExitStack) -> Source:
    import signal
    from tempfile import TemporaryDirectory

    if sys.stdin is None or sys.stdin.isatty():
        raise LogError("- reads a log from standard input, but nothing is piped in")
    for name in ("SIGTERM", "SIGHUP"):  # So that the copy goes then too.
        if number := getattr(signal, name, None):
            cleanup.callback(signal.signal, number, signal.signal(number, lambda got, _: sys.exit(128 + got)))
    path = Path(cleanup.enter_context(TemporaryDirectory(prefix=_FOLDER))) / NAME
    path.touch()
    return Source(str(path))


def filling(copy: Source) -> Iterator[None]:
    """Yields as each piece has been copied."""
    with Path(copy.path).open("ab") as file:
        while piece := sys.stdin.buffer.read1(1 << 20):  # type: ignore[union-attr]
            file.write(piece)
            file.flush()
            yield


def named(text: str) -> str:
    """With standard input for the path of its copy."""
    return re.sub(rf"\S*{_FOLDER}\w+[/\\]{NAME}", NAME, text) if _FOLDER in text else text
