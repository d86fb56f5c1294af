"""`ctxtop report`: the figures now."""

import os
import sys
from argparse import Namespace
from collections import deque
from contextlib import suppress

from meter_core import Family, Session, Snapshot, Source, open_log
from meter_core.session.session import read_once

from ..output.json import write_json
from .common import damage, locate, options, redactor

LARGE = 30_000  # Records.


def run(given: Namespace) -> int:
    source, redact = locate(given, given.session), redactor(given)
    read = _read(given, source) if given.at is None else open_log(source, at=given.at, **options(given))
    snapshot = redact(read)
    if given.csv:
        from ..output.report_csv import write_csv

        write_csv(snapshot, given.cost)
        return damage(snapshot)
    past = given.at is not None and given.at < snapshot.revision
    until = snapshot.activity.since if past else None
    relatives = redact(Family(source, until=until, **options(given)).refresh(read.session))
    if given.json:
        from ..output.report_json import report

        write_json(
            report(snapshot, None if given.redact else source, relatives, given.cost),
            indent=sys.stdout.isatty(),
        )
    else:
        from ..output.report_text import print_report

        print_report(snapshot, relatives, given.cost, past)
    return damage(snapshot, relatives)


def _read(given: Namespace, source: Source) -> Snapshot:
    session = Session(source, **options(given))
    snapshot = read_once(session, save=False)
    given.cleanup.callback(_save, session)
    return snapshot


def _save(session: Session) -> None:
    """Nobody should wait for a large checkpoint once the report is out, so a child process stores it."""
    if session.unsaved < LARGE or sys.platform != "linux":
        deque(session.saving(), maxlen=0)
        return
    with suppress(OSError):
        if os.fork() == 0:
            try:
                os.closerange(0, 3)  # Whoever reads the output waits for its end.
                deque(session.saving(), maxlen=0)
            finally:
                os._exit(0)
