"""`ctxtop sessions`: what can be watched."""

import sys
import time
from argparse import Namespace
from itertools import chain, islice

from msgspec import to_builtins

from meter_core import Index, Listing
from meter_core.model.tree import in_families

from ...live.session_list import Listed
from ...text.formats import homes
from ...text.safe import clean
from ..exit_codes import FINE
from ..measuring import measured, shared_out
from ..output.json import SCHEMA, log_text, path_text, write_json_array
from .common import options


def run(given: Namespace) -> int:
    shares = shared_out(_listings(given))
    members = measured(shares, options(given))
    if given.json:
        write_json_array(map(_as_json, members), indent=sys.stdout.isatty())
    elif shares or given.limit == 0:
        from ...views.sessions import sessions_table
        from ..output.text import print_lines, terminal_width

        width = max(80, terminal_width())
        grid = sessions_table((), int(time.time() * 1000), width, with_id=True).grid(width)
        print_lines(chain([grid.heading()], map(grid.row, members)))
    else:
        print(clean(f"no sessions in {homes(Index(given.agent))}"))
    return FINE


def _listings(given: Namespace) -> list[Listing]:
    listings = (index := Index(given.agent)).listings()
    if given.limit is None:
        return listings
    # Which come first depends on whose children they are.
    order = in_families([Listed(one, index.identity(one)).link for one in listings])
    return [listings[at] for at, _ in islice(order, min(given.limit, len(listings)))]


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
