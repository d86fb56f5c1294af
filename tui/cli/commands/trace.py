"""`ctxtop trace`: a JSON line for each event that changes a figure."""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from meter_core import LogError, Session
from meter_core.session.session import read_once

from .. import stdin
from ..output.json import SCHEMA, Json, log_text, write_json
from ..output.report_json import figures
from .common import complain, damage, locate, options


def run(given: Namespace) -> int:
    piped = given.session == "-" and given.follow
    source = stdin.empty_copy(given.cleanup) if piped else locate(given, given.session)
    session = Session(source, **options(given))
    last: Json | None = None

    def trace(seq: int, kind: str) -> None:
        nonlocal last
        row = figures(session.snapshot())
        now = row | {"measure": row["measure"] | {"logRevision": None}}
        if now != last:
            last = now
            write_json({"schema": SCHEMA, "seq": seq, "type": log_text(kind), **row})

    def start_over() -> None:
        nonlocal last
        if last is not None:
            write_json({"schema": SCHEMA, "seq": -1, "type": "ctxtop/restart", **figures(session.snapshot())})
        last = None

    session.hooks.on_record, session.hooks.on_start = trace, start_over
    if piped:
        _follow(session, stdin.filling(source))
    elif given.follow:
        from ...live.changes import changes

        _follow(session, changes(lambda: Path(session.live_source.path), Event()))
    return damage(read_once(session))


def _follow(session: Session, looks: Iterator[None]) -> None:
    gc.enable()
    told, problems = "", 0
    for look, _ in enumerate(looks):
        try:
            snapshot = session.refresh()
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
