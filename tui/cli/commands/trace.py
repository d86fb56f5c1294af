"""`ctxtop trace`: a JSON line for each event that changes a figure."""

import gc
import sys
from argparse import Namespace
from pathlib import Path
from threading import Event

from meter_core import LogError, Session
from meter_core.session.session import read_once

from ...text.safe import clean
from ..output.json import write_json
from ..output.report_json import figures
from .common import damage, locate, options


def run(given: Namespace) -> int:
    session = Session(locate(given), **options(given))
    last = None

    def trace(seq: int, kind: str) -> None:
        nonlocal last
        row = figures(session.snapshot())
        now = row | {"measure": row["measure"] | {"logRevision": None}}
        if now != last:
            last = now
            write_json({"seq": seq, "type": kind, **row})

    session.hooks.on_record = trace
    if given.follow:
        _follow(session)
    return damage(read_once(session))


def _follow(session: Session) -> None:
    from ...live.changes import changes

    gc.enable()
    told, problems = "", 0
    for look, _ in enumerate(changes(lambda: Path(session.live_source.path), Event())):
        try:
            snapshot = session.refresh()
        except LogError as error:
            if not look:
                raise  # What cannot be read at the start is an error, not a pause.
            if str(error) != told:
                told = str(error)
                print(f"ctxtop: {clean(told)}", file=sys.stderr)
        else:
            for problem in snapshot.problems[problems:]:
                print(f"ctxtop: {clean(str(problem))}", file=sys.stderr)
            told, problems = "", len(snapshot.problems)
        sys.stdout.flush()
