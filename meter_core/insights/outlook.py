"""What the next requests will cost: if the cache expires, and if the history is summarised now."""

from math import ceil
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..fold.snapshot import Snapshot
from ..model.usage import Usage
from .cost import rates_of

LOOK_BACK = 64
# For a session that has had no summary. Real ones came near these.
SUMMARY_TOKENS, KEPT_SHARE = 4000, 0.15


class Expiry(Struct, frozen=True, rename="camel"):
    at: int
    tokens: int
    warm_usd: float | None  # The next request's prompt, with the cache and without.
    cold_usd: float | None


class CompactNow(Struct, frozen=True, rename="camel"):
    tokens: int
    tokens_after: int
    step_usd: float
    step_usd_after: float
    once_usd: float  # The summary call, and writing the shorter prompt to the cache.
    steps_to_pay: int
    from_summaries: int  # How many of the session's own it goes by. With none, the sizes are assumed.


class _Prices(NamedTuple):
    carry: float  # For a token that was sent before.
    write: float  # For a new one.
    output: float


def cache_expiry(snapshot: Snapshot, priced: bool = True) -> Expiry | None:
    """None unless the cache's lifetime is known."""
    row = next((row for row in reversed(snapshot.attempts[-LOOK_BACK:]) if row.cache_ms), None)
    if row is None or row.cache_ms is None or row.started is None or row.model != _last_model(snapshot):
        return None
    tokens, prices = snapshot.gauge.tokens, _prices(snapshot, snapshot.gauge.tokens) if priced else None
    warm, cold = (tokens * prices.carry, tokens * prices.write) if prices else (None, None)
    return Expiry(row.started + row.cache_ms, tokens, warm, cold)


def compact_now(snapshot: Snapshot) -> CompactNow | None:
    """None without prices, or if a summary would not make the prompt smaller."""
    from statistics import median  # Slow to import.

    gauge = snapshot.gauge
    prices = _prices(snapshot, gauge.sized.total)
    if prices is None or not gauge.whole:
        return None
    tokens = gauge.sized.total
    header = gauge.sized.system + gauge.sized.tools + (gauge.breakdown.unlogged_tokens or 0)
    rounds = [one for one in snapshot.moments if one.kind == "summary" and one.measured]
    calls = [snapshot.attempts[one.attempt - 1] for one in rounds if one.attempt]
    outputs = [row.usage.output_tokens for row in calls if row.kind == "summary" and row.usage]
    output = round(median(outputs)) if outputs else SUMMARY_TOKENS
    after = (
        round(median(one.after for one in rounds))
        if rounds
        else header + output + round(KEPT_SHARE * (tokens - header))
    )
    later = _prices(snapshot, after) or prices  # A shorter prompt can be in a cheaper tier.
    saved = tokens * prices.carry - after * later.carry
    if after >= tokens or saved < 1e-12:
        return None
    once = (
        tokens * prices.carry + output * prices.output + max(0, after - header) * (later.write - later.carry)
    )
    return CompactNow(
        tokens, after, tokens * prices.carry, after * later.carry, once, ceil(once / saved), len(rounds)
    )


def _last_model(snapshot: Snapshot) -> str | None:
    return next((row.model for row in reversed(snapshot.attempts[-LOOK_BACK:]) if row.reading), None)


def _prices(snapshot: Snapshot, prompt: int) -> _Prices | None:
    """For a request like the last, with a prompt of that size."""
    rows = [row for row in snapshot.attempts[-LOOK_BACK:] if row.reading]
    if not rows or (last := rows[-1].usage) is None:
        return None
    like = replace(rows[-1], usage=Usage(prompt, 0, tier=last.tier, region=last.region))
    if (rates := rates_of(like)) is None:
        return None
    usages = [row.usage for row in rows if row.usage and row.model == rows[-1].model]
    written = next((usage for usage in reversed(usages) if usage.cache_write_tokens), None)
    write = (
        rates.input
        if written is None
        else rates.cache_write_1h
        if written.cache_write_1h_tokens
        else rates.cache_write
    )
    caches = written or any(usage.cache_read_tokens for usage in usages)
    return _Prices(float(rates.cache_read if caches else rates.input), float(write), float(rates.output))
