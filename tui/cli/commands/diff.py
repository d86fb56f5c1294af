"""`ctxtop diff`: what changed between two sessions' first requests, or between two moments of one."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from meter_core import (
    Change,
    LogError,
    Snapshot,
    Source,
    Start,
    changes_between,
    changes_of_start,
    cost_of,
    masked,
    open_log,
    read_text,
    start_of_session,
)
from meter_core.insights.rounds import compactions_in

from ...text import formats
from ...text.formats import at_least, full
from ...text.lines import Line, fit
from ..output.json import SCHEMA, Json, log_text, session_json, usd, write_json
from .common import damage, locate, options, read, redactor

MOST_DIFF_LINES = 40  # For each text.
_BILLED = {"promptTokens": "prompts billed", "outputTokens": "output", "usd": "list price"}
_TITLES = {"unloggedTokens": "  not logged", "requests": "requests", "compactions": "compactions", **_BILLED}


class Side(Struct, frozen=True):
    source: Source
    snapshot: Snapshot
    tokens: int  # Of the first prompt, or of the window at that moment.
    unlogged: int


def run(given: Namespace) -> int:
    moments = given.start is not None or given.end is not None
    if len(given.sessions) not in ((0, 1) if moments else (2,)) or (moments and given.start is None):
        raise LogError("diff takes two sessions, or at most one with --from SEQ; see ctxtop diff --help")
    redact = redactor(given)
    sides, changes = redact(_two_moments(given) if moments else _two_sessions(given))
    if given.json:
        write_json(_as_json(sides, changes, given.redact), indent=sys.stdout.isatty())
    else:
        from ..output.text import print_lines, terminal_width

        print_lines(
            _lines(
                sides, changes, "window" if moments else "first prompt", terminal_width(), not given.redact
            )
        )
    return damage(sides[1].snapshot) or damage(sides[0].snapshot)


def _two_moments(given: Namespace) -> tuple[list[Side], list[Change]]:
    source = locate(given, next(iter(given.sessions), None))
    whole = read(given, source)
    seqs = (given.start, whole.revision - 1 if given.end is None else given.end)
    if (late := max(seqs)) >= whole.revision:
        raise LogError(f"there is no seq {late}; the last is {whole.revision - 1}")
    then = [
        whole if seq == whole.revision - 1 else open_log(source, at=seq, **options(given)) for seq in seqs
    ]
    sides = [Side(source, one, one.gauge.tokens, one.gauge.breakdown.unlogged_tokens or 0) for one in then]
    return sides, changes_between(whole, *seqs)


def _two_sessions(given: Namespace) -> tuple[list[Side], list[Change]]:
    sides, starts = [], list[Start]()
    for source in (locate(given, name) for name in given.sessions):
        snapshot = read(given, source)
        if (start := start_of_session(snapshot)) is None:
            raise LogError(f"{source} has no first request that was answered")
        starts.append(start)
        sides.append(Side(source, snapshot, start.prompt, start.unlogged))
    return sides, changes_of_start(*starts)


def _totals(side: Side) -> Json:
    snapshot, cost = side.snapshot, cost_of(side.snapshot.attempts)
    return {
        "tokens": side.tokens,
        "unloggedTokens": side.unlogged,
        "requests": len(snapshot.attempts),
        "compactions": len(compactions_in(snapshot)),
        "promptTokens": snapshot.billed.own.prompt,
        "outputTokens": snapshot.billed.own.output_tokens,
        "usd": usd(cost.priced),
        "billedInFull": snapshot.priced_in_full(cost.priced) and not (cost.priced and cost.unpriced),
    }


def _as_json(sides: list[Side], changes: list[Change], redacted: bool) -> Json:
    before, after = (
        {"session": session_json(one.snapshot, None if redacted else one.source), **_totals(one)}
        for one in sides
    )
    rows = [
        {
            "change": one.change,
            "kind": one.part.kind,
            "label": log_text(one.part.label),
            "tokens": one.tokens,
            "basis": one.part.basis,
            "seq": one.part.place.seq,
        }
        for one in changes
    ]
    return {"schema": SCHEMA, "before": before, "after": after, "changes": rows}


def _lines(
    sides: list[Side], changes: list[Change], name: str, width: int, with_text: bool
) -> Iterator[Line]:
    from ...views.changes import change_rows

    yield [(f"{'':16}{'before':>14}{'after':>14}{'change':>14}", "")]
    before, after = map(_totals, sides)
    for key, title in {"tokens": name, **_TITLES}.items():
        if before[key] or after[key]:
            yield [(f"{title:16}" + "".join(f"{cell:>14}" for cell in _cells(key, before, after)), "")]
    if not changes:
        yield from ([], [("Nothing that is logged differs.", "")])
    yield from (fit(row.line, width) for row in change_rows(changes))
    for change in changes if with_text else ():
        if change.earlier and change.part.kind in ("system", "schema", "injected"):
            yield from ([], [(f"In {change.part.title}", "")], *_text_diff(change))


def _cells(key: str, before: Json, after: Json) -> list[str]:
    written = formats.dollars if key == "usd" else full
    old, new = before[key], after[key]
    old_whole, new_whole = (side["billedInFull"] or key not in _BILLED for side in (before, after))
    change = formats.UNKNOWN
    if old is not None and new is not None and old_whole:
        change = at_least(("-" if new < old else "+") + written(abs(new - old)), new_whole)
    return [at_least(written(old), old_whole), at_least(written(new), new_whole), change]


def _text_diff(change: Change) -> list[Line]:
    from ...views.changes import diff_lines

    with suppress(LogError):  # The sizes stand without it.
        texts = read_text(change.earlier or change.part), read_text(change.part)
        old, new = map(masked, texts)  # Whole, since a key can span lines.
        if old == new and texts[0] != texts[1]:
            return [[("Only what looks like a credential differs.", "")]]
        lines = diff_lines(old, new)
        more = len(lines) - MOST_DIFF_LINES
        return (
            lines
            if more <= 0
            else [*lines[:MOST_DIFF_LINES], [(f"… {formats.plural(more, 'more line')}", "")]]
        )
    return []
