"""`ctxtop`: the live screen."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable

from msgspec.structs import replace

from meter_core import Index, LogError, Session, Source

from ...live.setup import Setup
from ...settings import Alerts
from ..start_up import import_textual
from .common import options, working_folder


def run(given: Namespace) -> int:
    index, cwd, source = Index(given.agent), None, None
    if given.session == "-" or (given.all and given.session):
        raise LogError(
            "--all takes no SESSION" if given.all else "standard input cannot be watched; try ctxtop report -"
        )
    if given.session is not None:
        source = index.find(given.session)
    elif not given.all:
        listing = index.newest(cwd := working_folder())
        source = listing.source if listing else None
    return show(replace(setup_of(given, source), cwd=cwd, agent=given.agent, everything=given.all))


def setup_of(given: Namespace, source: Source | None) -> Setup:
    alerts = given.settings.alerts
    if given.alert:
        alerts = Alerts(
            command=alerts.command, **{name: value for one in given.alert for name, value in one.items()}
        )
    return Setup(source, options=options(given), alerts=alerts, theme=given.theme or given.settings.theme)


def show(setup: Setup) -> int:
    # Textual paints on a timer, which at its default adds up to 17 ms to every write.
    os.environ.setdefault("TEXTUAL_FPS", "1000")
    # Keys and paints wait this long for a busy thread, and so does the log's thread after each zstd frame.
    sys.setswitchinterval(0.0002)
    session = Session(setup.source, **setup.options) if setup.source else None
    if session:
        _begin(session, setup, until=lambda: True)  # A large log is read ahead while Textual is imported.
    import_textual()
    from ...app import Ctxtop

    if session:
        _begin(session, setup, until=lambda: session.snapshot().revision)
    app = Ctxtop(setup, session)
    gc.freeze()
    app.run()
    return app.return_code or 0


def _begin(session: Session, setup: Setup, until: Callable[[], object]) -> None:
    """A named log that can never be watched is refused in one line, before the screen is taken over."""
    try:
        any(until() for _ in session.read())
    except LogError:
        if setup.cwd is None:
            raise
