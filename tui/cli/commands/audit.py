"""`ctxtop audit`: the prompt bill by source, and what to change."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator

from msgspec import to_builtins

from meter_core import Audit, Family, Relatives, Snapshot, Source, audit, cache_expiry

from ...text.formats import plural
from ...text.lines import Line, fit
from ..output.json import SCHEMA, Json, log_text, session_json, usd, write_json
from .common import damage, locate, options, read, redactor

MOST_PRINTED = 30


def run(given: Namespace) -> int:
    source, redact = locate(given, given.session), redactor(given)
    snapshot = read(given, source)
    relatives = Family(source, **options(given)).refresh(snapshot.session)
    found, snapshot = redact(audit(snapshot, relatives.snapshots)), redact(snapshot)
    if given.json:
        write_json(_as_json(found, snapshot, None if given.redact else source), indent=sys.stdout.isatty())
    else:
        from ..output.text import print_lines, terminal_width

        print_lines(_lines(found, snapshot, redact(relatives), terminal_width()))
    return damage(snapshot)


def _as_json(found: Audit, snapshot: Snapshot, source: Source | None) -> Json:
    return {
        "schema": SCHEMA,
        "session": session_json(snapshot, source),
        "carriedTokens": found.carried_tokens,
        "promptUsd": usd(found.prompt_usd),
        "cost": {"usd": usd(found.cost.priced), "unpricedAttempts": found.cost.unpriced},
        "billedInFull": snapshot.priced_in_full(found.cost.priced),
        "sources": [
            {
                "label": log_text(one.label),
                "kind": one.kind,
                "carriedTokens": one.carried_tokens,
                "usd": usd(one.usd),
                "items": one.count,
            }
            for one in found.sources
        ],
        "startUp": [
            {"label": log_text(one.label), "kind": one.kind, "tokens": one.tokens, "uses": one.uses}
            for one in found.start_up
        ],
        "findings": [
            {
                "kind": one.kind,
                "tokens": one.tokens,
                "usd": usd(one.usd),
                "text": log_text(one.text),
                "advice": one.advice,
                "seqs": [
                    *(item.part.place.seq for item in one.items),
                    *(row.gauge.seq for row in one.attempts),
                ],
            }
            for one in found.findings
        ],
        "compactNow": to_builtins(found.compact_now),
        "cacheExpiry": to_builtins(cache_expiry(snapshot)),
        "quotas": to_builtins(snapshot.quotas),
    }


def _lines(found: Audit, snapshot: Snapshot, relatives: Relatives, width: int) -> Iterator[Line]:
    from ...views import audit as views
    from ...views.scene import Scene

    scene = Scene(snapshot, int(time.time() * 1000), relatives, cost=found.cost, audit=found)
    for row in (*views.finding_rows(found), *views.outlook_rows(scene, found)):
        yield fit(row.line, width)
        if row.about:
            yield [(" " * 15, ""), *row.about]
    yield from (row.line for row in views.bill_heading(scene, found))
    yield from (fit(views.source_line(one, found, width), width) for one in found.sources[:MOST_PRINTED])
    if more := len(found.sources[MOST_PRINTED:]):
        yield [(f"{'':15}and {plural(more, 'smaller source')}, which --json lists", "")]
    if found.start_up:
        page = views.start_up_page(found.start_up)
        yield from ([], [(page.title, "")], *(fit(row.line, width) for row in page.rows))
