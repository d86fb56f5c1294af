"""`ctxtop sessions`: what can be watched."""

import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterable
from functools import partial

from msgspec import to_builtins

from meter_core import OptionNames

from ...live.session_list import Listed, SessionList
from ...text.formats import homes
from ...text.safe import clean
from ..exit_codes import FINE
from ..output.json import SCHEMA, log_text, path_text, write_json
from .common import options

MOST_CORES = 8
PER_LOG, WORTH_SHARING = 20_000, 4_000_000  # Bytes.


def run(given: Namespace) -> int:
    sessions = SessionList(given.agent, options(given))
    sessions.scan()
    if given.limit is not None:
        sessions.identify(None)  # Which come first depends on whose children they are.
    for member in _measured(sessions.members()[: given.limit], options(given)):
        sessions.keep(member)
    members = sessions.members()[: given.limit]
    if given.json:
        write_json([partial(_as_json, member) for member in members], indent=sys.stdout.isatty())
    elif not sessions.members():
        print(clean(f"no sessions in {homes(sessions.index)}"))
    else:
        from ...views.sessions import sessions_table
        from ..output.text import print_lines, terminal_width

        width = max(80, terminal_width())
        grid = sessions_table(members, int(time.time() * 1000), width, with_id=True).grid(width)
        print_lines([grid.heading(), *map(grid.row, members)])
    return FINE


def _measured(members: list[Listed], options: OptionNames) -> Iterable[Listed]:
    """On every core, if there is enough to read."""
    cores = min(MOST_CORES, os.cpu_count() or 1)
    if cores < 2 or len(members) < 2 or sum(one.listing.size + PER_LOG for one in members) < WORTH_SHARING:
        return _measure(members, options)
    from concurrent.futures import ProcessPoolExecutor

    members, count = sorted(members, key=lambda one: -one.listing.size), min(len(members), 8 * cores)
    try:
        with ProcessPoolExecutor(
            cores, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
        ) as pool:
            shares = pool.map(partial(_measure, options=options), [members[at::count] for at in range(count)])
            return [member for share in shares for member in share]
    except (OSError, NotImplementedError):  # Some sandboxes allow no processes or no semaphores.
        return _measure(members, options)


def _measure(members: list[Listed], options: OptionNames) -> list[Listed]:
    return list(map(SessionList(None, options).measured, members))


def _as_json(member: Listed) -> dict[str, object]:
    identity, figures = member.identity, member.figures
    return {
        "schema": SCHEMA,
        "agent": member.listing.agent,
        "id": identity.id if identity else member.listing.id,
        "title": log_text(member.title),
        "cwd": identity and identity.cwd,
        "model": figures and figures.model,
        "parent": identity and identity.parent,
        "depth": member.depth,
        "path": path_text(member.listing.source),
        "modifiedAt": member.listing.modified,
        "state": figures and figures.activity.state,
        "totalTokens": figures and figures.gauge.tokens,
        "window": figures and figures.limits.window,
        "windowSource": figures and figures.limits.window_source,
        "compactAt": figures and figures.limits.compact_at,
        "billed": figures and to_builtins(figures.billed),
        "billedInFull": figures and figures.billed_in_full,
        "problemCount": figures and figures.problems,
        "error": log_text(member.error),
    }
