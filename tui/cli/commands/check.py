"""`ctxtop check`: budgets, for CI. A budget that cannot be judged does not pass."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from meter_core import Attempt, Family, Gauge, LogError, Relatives, Snapshot, open_log, price_of

from ...text import formats
from ...text.safe import clean
from ..exit_codes import BROKEN, FINE, UNABLE
from .common import damage, locate, options

_WORDS = {FINE: "ok", BROKEN: "BROKEN", UNABLE: "UNKNOWN"}


class Verdict(NamedTuple):
    code: int
    text: str


def run(given: Namespace) -> int:
    budgets = ("max_occupancy", "max_billed", "max_cost", "min_cache_hit", "max_compactions")
    if all(getattr(given, name) is None for name in budgets):
        raise LogError("check needs a budget, such as --max-occupancy 60; see ctxtop check --help")
    source = locate(given)
    snapshot = open_log(source, **options(given))
    relatives = Family(source, **options(given)).refresh(snapshot.session)
    judges: dict[str, Callable[[], Verdict]] = {
        "max_occupancy": lambda: _occupancy(snapshot, given.max_occupancy),
        "max_billed": lambda: _billed(snapshot, relatives, given.max_billed),
        "max_cost": lambda: _cost(snapshot, relatives, Decimal(given.max_cost)),
        "min_cache_hit": lambda: _cache_hit(snapshot, given.min_cache_hit),
        "max_compactions": lambda: _compactions(snapshot, given.max_compactions),
    }
    codes = set()
    for name in budgets:
        if getattr(given, name) is not None:
            verdict = judges[name]()
            codes.add(verdict.code)
            print(clean(f"{_WORDS[verdict.code]:<8}--{name.replace('_', '-')}: {verdict.text}"))
    damaged = damage(snapshot, relatives)
    return BROKEN if BROKEN in codes else UNABLE if UNABLE in codes else damaged


def _name(attempt: Attempt) -> str:
    if attempt.kind == "summary":
        return f"the summary call at seq {attempt.gauge.seq}"
    return f"attempt {formats.step(attempt)}"


def _peaks(snapshot: Snapshot) -> Iterator[tuple[int, Gauge, str]]:
    """The window is fullest at a request or its reply, just before a compaction, or now."""
    attempts = snapshot.attempts
    before = {moment.attempt: moment.before for moment in reversed(snapshot.moments) if moment.trigger}
    for index, attempt in enumerate(attempts):
        if not attempt.inherited:
            replied = (attempt.prompt or 0) + attempt.usage.output_tokens if attempt.usage else 0
            tokens = max(attempt.gauge.tokens, replied if attempt.kind == "reply" else 0)
            yield tokens, attempt.gauge, f"at {_name(attempt)}"
            yield before.get(index + 1, 0), attempt.gauge, f"after {_name(attempt)}"
    yield (
        snapshot.gauge.tokens,
        snapshot.gauge,
        f"after {_name(attempts[-1])}" if attempts else "before any request",
    )


def _occupancy(snapshot: Snapshot, most: float) -> Verdict:
    peak, first, unknown = (0.0, ""), None, False
    for tokens, gauge, where in _peaks(snapshot):
        window = snapshot.limits(gauge).window
        if window is None:
            unknown |= tokens > 0 or not snapshot.attempts
        elif (share := 100 * tokens / window) >= peak[0]:
            peak = (share, f"{share:.1f}% ({tokens:,} of {window:,})")
            first = first or (where if share > most else None)
    if first:
        return Verdict(BROKEN, f"passed {most:g}% {first}, and peaked at {peak[1]}")
    if unknown:
        return Verdict(UNABLE, "cannot be judged, since the window is unknown; give --window")
    return Verdict(FINE, f"peaked at {peak[1]}, within {most:g}%")


def _paid(snapshot: Snapshot, relatives: Relatives) -> list[tuple[Attempt, str]]:
    """The billed attempts of the whole family, in the order that they ended."""
    members = [
        (snapshot, ""),
        *((one.snapshot, f" of child {one.snapshot.session.id}") for one in relatives.children),
    ]
    rows = [(row, whose) for member, whose in members for row in member.attempts if row.billed]
    return sorted(rows, key=lambda one: one[0].ended or one[0].started or 0) if relatives.children else rows


def _running_total(
    amounts: list[tuple[Attempt, str, Decimal | None]],
    most: Decimal,
    show: Callable[[Decimal], str],
    lacking: str,
) -> Verdict:
    total, first = Decimal(), None
    for attempt, whose, amount in amounts:
        total += amount or 0
        if first is None and total > most:
            first = _name(attempt) + whose
    if first:
        return Verdict(BROKEN, f"passed {show(most)} at {first}, and came to {show(total)}")
    if unknown := [_name(attempt) + whose for attempt, whose, amount in amounts if amount is None]:
        return Verdict(
            UNABLE, f"cannot be judged, since {unknown[0]} has no {lacking} ({len(unknown)} in all)"
        )
    return Verdict(FINE, f"{show(total)}, within {show(most)}")


def _billed(snapshot: Snapshot, relatives: Relatives, most: int) -> Verdict:
    amounts = [
        (row, whose, Decimal(row.usage.prompt + row.usage.output_tokens) if row.usage else None)
        for row, whose in _paid(snapshot, relatives)
    ]
    if amounts and (inline := snapshot.billed.delegated.total):
        amounts.append((amounts[-1][0], " with its children", Decimal(inline)))
    return _running_total(amounts, Decimal(most), lambda count: f"{count:,} tokens", "usage")


def _cost(snapshot: Snapshot, relatives: Relatives, most: Decimal) -> Verdict:
    amounts = [(row, whose, price_of(row)) for row, whose in _paid(snapshot, relatives)]
    if amounts and snapshot.billed.delegated.total:
        amounts.append((amounts[-1][0], "'s child", None))
    return _running_total(amounts, most, formats.dollars, "price")


def _cache_hit(snapshot: Snapshot, least: float) -> Verdict:
    rows = [(row, row.usage) for row in snapshot.attempts if row.usage and not row.inherited]
    own = snapshot.billed.own
    if not own.prompt or any(usage.cache_read_tokens is None for _, usage in rows):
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
    # A prune and the summary that follows it before the same step are one compaction.
    rounds = [one for one in snapshot.moments if one.trigger and not one.inherited]
    rounds = [one for one in rounds if one.kind == "summary" or one.next_round != one.step]
    if len(rounds) <= most:
        return Verdict(FINE, f"{formats.plural(len(rounds), 'compaction')}, within {most}")
    over = rounds[most]
    earlier = (row for row in reversed(snapshot.attempts[: over.attempt]) if row.kind == "reply")
    after = next((f" after {_name(row)}" for row in earlier), "")
    return Verdict(BROKEN, f"passed {most} with the {over.kind}{after}, and came to {len(rounds)}")
