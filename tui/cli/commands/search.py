"""`ctxtop search`: where a text was, and what became of it."""

import sys
from argparse import Namespace

from meter_core import Hit, Search, Snapshot
from meter_core.session.session import read_once

from ...text.lines import Line
from ..exit_codes import BROKEN
from ..output.json import SCHEMA, Json, log_text, session_json, write_json
from .common import damage, locate, options


def run(given: Namespace) -> int:
    source = locate(given, given.session)
    search = Search(given.text, source, **options(given))
    snapshot, hits = read_once(search.session), search.hits()
    if given.json:
        document = {
            "schema": SCHEMA,
            "session": session_json(snapshot, source),
            "hits": list(map(_as_json, hits)),
        }
        write_json(document, indent=sys.stdout.isatty())
    else:
        _print(hits, given.text, snapshot)
    return damage(snapshot) or (0 if hits else BROKEN)


def _as_json(hit: Hit) -> Json:
    return {
        "seq": hit.part.place.seq,
        "kind": hit.part.kind,
        "label": log_text(hit.part.label),
        "tokens": hit.part.tokens,
        "excerpt": str(hit.excerpt),
        "matches": hit.matches,
        "inWindow": hit.in_window,
        "leftBy": hit.left_by,
        "leftAtSeq": hit.went,
        "inSummary": hit.in_summary,
    }


def _print(hits: list[Hit], text: str, snapshot: Snapshot) -> None:
    from ...views.hits import hits_table, tally, verdict
    from ...views.scene import Scene
    from ..output.text import print_lines, terminal_width

    scene, width = Scene(snapshot, 0), terminal_width()
    grid = hits_table(hits, text, scene, width, "").grid(width)
    by_summary = {hit.went: hit for hit in reversed(hits) if hit.exit == "summary"}
    lines: list[Line] = [grid.heading(), *map(grid.row, hits), []] if hits else []
    lines += [verdict(hit, scene)[1:] for hit in reversed(by_summary.values())]
    print_lines([*lines, [(tally(hits, sum([hit.in_window for hit in hits])), "")]])
