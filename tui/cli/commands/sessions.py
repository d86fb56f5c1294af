"""`ctxtop sessions`: what can be watched."""

import shutil
import sys
import time
from argparse import Namespace

from msgspec import to_builtins

from ...live.session_list import Listed, SessionList
from ...text.formats import homes
from ...text.safe import clean
from ..exit_codes import FINE
from ..output.json import SCHEMA, log_text, path_text, write_json
from .common import options


def run(given: Namespace) -> int:
    sessions = SessionList(given.agent, options(given))
    sessions.scan()
    sessions.identify(None)
    everyone = sessions.members()
    members = everyone[: given.limit]
    if given.json:
        write_json([_as_json(sessions.measured(member)) for member in members], indent=sys.stdout.isatty())
    elif not everyone:
        print(clean(f"no sessions in {homes(sessions.index)}"))
    else:
        from ...text.lines import plain
        from ...views.sessions import sessions_table

        width = max(80, shutil.get_terminal_size((140, 24)).columns)
        grid = sessions_table(members, int(time.time() * 1000), width, with_id=True).grid(width)
        print(plain(grid.heading()).rstrip())
        for member in members:
            print(plain(grid.row(sessions.measured(member))).rstrip())
    return FINE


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
