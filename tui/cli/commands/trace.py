"""`ctxtop trace`: a JSON line for each event that changes a figure."""

import gc
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event

from meter_core import LogError, Session
from meter_core.fold.trace import Traced, metered
from meter_core.session.session import last_snapshot

from .. import stdin
from ..output.json import SCHEMA, log_text, write_json
from ..output.report_json import figures
from .common import begin, complain, copy_of_stdin, damage, locate


class _Printer:
    """A session that starts again may give the same rows again. Only other ones make the trace start over."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._printed: Sequence[Traced] = ()
        self._restart: Traced | None = None
        session.hooks.traced, session.hooks.on_start = True, self._started

    def read(self, last: bool = False) -> None:
        try:
            for _ in self._session.read(last):
                if self._restart is None:
                    self._print()
        except LogError:
            self._print()  # What came before the trouble stands.
            raise
        self._print()

    def _started(self) -> None:
        if self._printed:
            self._restart = Traced(-1, "ctxtop/restart", metered(self._session.snapshot()))

    def _print(self) -> None:
        rows, count = self._session.trace, len(self._printed)
        new = rows[count:]
        if self._restart and rows[:count] != self._printed[:count]:
            new = (self._restart, *rows)
        for row in new:
            write_json({"schema": SCHEMA, "seq": row.seq, "type": log_text(row.type), **figures(row.figures)})
        self._printed, self._restart = rows, None


def run(given: Namespace) -> int:
    piped = given.session == "-" and given.follow
    source = copy_of_stdin(given) if piped else locate(given, given.session)
    printer = _Printer(session := begin(given, source))
    if piped:
        _follow(session, printer, stdin.filling(source))
    elif given.follow:
        from ...live.changes import changes

        _follow(session, printer, changes(lambda: Path(session.live_source.path), Event()))
    printer.read(last=True)
    return damage(last_snapshot(session))


def _follow(session: Session, printer: _Printer, looks: Iterator[None]) -> None:
    gc.enable()
    told, problems = "", 0
    for look, _ in enumerate(looks):
        try:
            printer.read()
            snapshot = session.snapshot()
        except LogError as error:
            if not look:
                raise  # What cannot be read at the start is an error, not a pause.
            if str(error) != told:
                told = str(error)
                complain(told)
        else:
            for problem in snapshot.problems[problems:]:
                complain(str(problem))
            told, problems = "", len(snapshot.problems)
        sys.stdout.flush()
        deque(session.saving(), maxlen=0)
