"""Judges a session by budgets. A budget that cannot be judged does not pass."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

from meter_core import (
    Attempt,
    Gauge,
    Relatives,
    Snapshot,
    Totals,
    cost_of,
    start_of_session,
)
from meter_core.catalogue.models import is_short
from meter_core.insights.rounds import compactions_in

from ..text import formats
from ..text.formats import at_least, when
from .exit_codes import BROKEN, FINE, UNABLE

_UNLOGGED = "what only the client's own total has"
BUDGETS = ("max-occupancy", "max-start-up", "max-billed", "max-cost", "min-cache-hit", "max-compactions")


class Verdict(NamedTuple):
    code: int
    text: str


def judge(budgets: Mapping[str, Any], snapshot: Snapshot, relatives: Relatives) -> dict[str, Verdict]:
    judges: dict[str, Callable[[Any], Verdict]] = {
        "max-occupancy": lambda most: _occupancy(snapshot, most),
        "max-start-up": lambda most: _start_up(snapshot, most),
        "max-billed": lambda most: _billed(snapshot, relatives, most),
        "max-cost": lambda most: _cost(snapshot, relatives, Decimal(most)),
        "min-cache-hit": lambda least: _cache_hit(snapshot, least),
        "max-compactions": lambda most: _compactions(snapshot, most),
    }
    verdicts = {name: judges[name](limit) for name, limit in budgets.items()}
    if snapshot.billed.start_missing:
        unable = Verdict(UNABLE, "cannot be judged, since the log's start is missing")
        return {name: unable if one.code == FINE else one for name, one in verdicts.items()}
    return verdicts


def _start_up(snapshot: Snapshot, most: int) -> Verdict:
    if (start := start_of_session(snapshot)) is None:
        return Verdict(UNABLE, "cannot be judged, since the log has no count of the first prompt")
    if start.prompt <= most:
        return Verdict(FINE, f"the first prompt was {start.prompt:,} tokens, within {most:,}")
    largest = max(start.parts, key=lambda part: part.tokens, default=None)
    blame = f"; its largest item is {largest.title} ({formats.size(largest)})" if largest else ""
    return Verdict(BROKEN, f"the first prompt was {start.prompt:,} tokens, over {most:,}{blame}")


def _name(attempt: Attempt) -> str:
    if attempt.kind != "reply":
        return f"the {formats.step(attempt)} call at seq {attempt.gauge.seq}"
    return f"attempt {formats.step(attempt)}"


def _peaks(snapshot: Snapshot) -> Iterator[tuple[int, Gauge, str, Attempt | None]]:
    """The window is fullest at a request or its reply, just before a compaction, or now."""
    attempts = snapshot.attempts
    before = {moment.attempt: moment.gauge for moment in reversed(snapshot.moments) if moment.trigger}
    for index, attempt in enumerate(attempts):
        if not attempt.inherited:
            replied = (
                (attempt.prompt or 0) + attempt.usage.output_tokens
                if attempt.usage and attempt.reading
                else 0
            )
            tokens = max(attempt.gauge.tokens, replied)
            yield tokens, attempt.gauge, "at", attempt
            if index + 1 in before:
                yield before[index + 1], attempt.gauge, "after", attempt
    yield snapshot.gauge.tokens, snapshot.gauge, "after", attempts[-1] if attempts else None


def _occupancy(snapshot: Snapshot, most: float) -> Verdict:
    peak, first, unknown, doubt = (0.0, ""), None, False, None
    for tokens, gauge, side, attempt in _peaks(snapshot):
        limits = snapshot.limits(gauge, hindsight=True)
        if limits.window is None:
            unknown |= tokens > 0 or not snapshot.attempts
            continue
        if (share := 100 * tokens / limits.window) >= peak[0]:
            window = f"{limits.window:,}" + when(limits.window_assumed, ", assumed")
            peak = share, f"{share:.1f}% ({tokens:,} of {window})"
        if 100 * tokens > most * (limits.larger_window or limits.window):
            first = first or (f"{side} {_name(attempt)}" if attempt else "before any request")
        elif share > most:
            doubt = f"{limits.window:,} or {limits.larger_window:,}"
    if first:
        return Verdict(BROKEN, f"passed {most:g}% {first}, and peaked at {peak[1]}")
    if doubt:
        return Verdict(
            UNABLE,
            f"cannot be judged, since the window is {doubt}; give --window",
        )
    if unknown:
        return Verdict(UNABLE, "cannot be judged, since the window is unknown; give --window")
    if not snapshot.gauge.whole:
        return Verdict(UNABLE, "cannot be judged, since no reply has shown the overhead")
    return Verdict(FINE, f"peaked at {peak[1]}, within {most:g}%")


def _paid(snapshot: Snapshot, relatives: Relatives) -> list[tuple[Attempt, str]]:
    """The billed attempts of the whole family, in the order that they ended."""
    members = [
        (snapshot, ""),
        *((one.snapshot, f" of child {one.snapshot.session.id}") for one in relatives.children),
    ]
    rows = [
        (row, whose)
        for member, whose in members
        for row in (*member.attempts, *member.billed.delegations)
        if row.billed
    ]
    return (
        sorted(rows, key=lambda one: one[0].ended or one[0].started or 0)
        if len(rows) > len(snapshot.attempts) or relatives.children
        else rows
    )


def _gap(snapshot: Snapshot, relatives: Relatives) -> str | None:
    """What the family's logs lack, beyond the usage of some attempts."""
    if snapshot.billed.start_missing:
        return "the log's start is missing"
    if any(child.billed.start_missing for child in relatives.snapshots):
        return "the start of a child's log is missing"
    missing = relatives.missing(snapshot)
    return f"{formats.plural(missing, 'child', 'children')} cannot be found" if missing else None


class Amount(NamedTuple):
    where: str
    amount: Decimal
    whole: bool


def _running_total(
    amounts: list[Amount], most: Decimal, show: Callable[[Decimal], str], lacking: str, gap: str | None
) -> Verdict:
    totals = list(accumulate((one.amount for one in amounts), initial=Decimal()))
    partial = [one.where for one in amounts if not one.whole]
    if totals[-1] > most:
        first = amounts[bisect_right(totals, most) - 1].where
        return Verdict(
            BROKEN,
            f"passed {show(most)} at {first}, and came to {at_least(show(totals[-1]), not (partial or gap))}",
        )
    if partial:
        return Verdict(
            UNABLE, f"cannot be judged, since {partial[0]} has no full {lacking} ({len(partial)} in all)"
        )
    if gap:
        return Verdict(UNABLE, f"cannot be judged, since {gap}")
    return Verdict(FINE, f"{show(totals[-1])}, within {show(most)}")


def _billed(snapshot: Snapshot, relatives: Relatives, most: int) -> Verdict:
    amounts = [
        Amount(
            _name(row) + whose, Decimal(Totals().plus(row.usage).total), bool(row.usage and row.usage.whole)
        )
        for row, whose in _paid(snapshot, relatives)
    ]
    amounts.append(Amount(_UNLOGGED, Decimal(relatives.beyond_the_logs(snapshot)), True))
    return _running_total(
        amounts, Decimal(most), lambda count: f"{count:,} tokens", "usage", _gap(snapshot, relatives)
    )


def _cost(snapshot: Snapshot, relatives: Relatives, most: Decimal) -> Verdict:
    rows = _paid(snapshot, relatives)
    costs = [cost_of([row]) for row, _ in rows]
    amounts = [
        Amount(
            _name(row) + whose,
            cost.priced or Decimal(),
            bool(row.usage and row.usage.whole and not cost.unpriced),
        )
        for (row, whose), cost in zip(rows, costs, strict=True)
    ]
    if client := snapshot.billed.client:
        by_then = cost_of(row for row, _ in rows if (row.started or 0) <= (client.time or 0)).priced
        if relatives.beyond_the_logs(snapshot) or is_short(by_then, client.usd):
            beyond = max(Decimal(), Decimal(client.usd or 0) - (by_then or 0))
            amounts.append(Amount(_UNLOGGED, beyond, client.usd is not None))
    return _running_total(amounts, most, formats.dollars, "price", _gap(snapshot, relatives))


def _cache_hit(snapshot: Snapshot, least: float) -> Verdict:
    rows = [(row, row.usage) for row in snapshot.attempts if row.usage and not row.inherited]
    own = snapshot.billed.own
    if not own.prompt or not snapshot.billed.cache_reported:
        return Verdict(UNABLE, "cannot be judged, since cache reads are not reported")
    rate = 100 * own.cache_read_tokens / own.prompt
    if rate >= least:
        return Verdict(FINE, f"{rate:.1f}% of prompt tokens came from the cache, at least {least:g}%")
    worst, usage = max(rows, key=lambda one: one[1].prompt - (one[1].cache_read_tokens or 0))
    cause = f" ({worst.cache_miss.cause}: {worst.cache_miss.detail})" if worst.cache_miss else ""
    uncached = usage.prompt - (usage.cache_read_tokens or 0)
    return Verdict(
        BROKEN, f"{rate:.1f}% is under {least:g}%; the worst is {_name(worst)}, {uncached:,} uncached{cause}"
    )


def _compactions(snapshot: Snapshot, most: int) -> Verdict:
    rounds = compactions_in(snapshot)
    if len(rounds) <= most:
        return Verdict(FINE, f"{formats.plural(len(rounds), 'compaction')}, within {most}")
    over = rounds[most]
    earlier = (row for row in reversed(snapshot.attempts[: over.attempt]) if row.kind == "reply")
    after = next((f" after {_name(row)}" for row in earlier), "")
    return Verdict(BROKEN, f"passed {most} with the {over.kind}{after}, and came to {len(rounds)}")
