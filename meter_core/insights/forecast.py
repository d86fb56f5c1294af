"""When the window will reach the compaction mark, and how far the estimate is from the provider's count."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from msgspec import Struct

from ..fold.gauge import Gauge
from ..fold.history import Attempt, elapsed
from ..model.items import same_header

RECENT = 200  # Attempts. Growth comes in rare large steps, so a short look misjudges it.
ENOUGH = 5


class Forecast(Struct, frozen=True, rename="camel"):
    steps: int
    seconds: float | None  # Of the agent's working time: pauses between turns are left out.
    tokens_per_step: int


def _recent_steps(attempts: Sequence[Attempt]) -> list[tuple[Attempt, Attempt]]:
    """Pairs of replies in a row between which the window only grew."""
    replies = [
        row for row in attempts[-RECENT:] if row.kind == "reply" and row.outcome in ("ok", "max-tokens")
    ]
    return [
        (old, new)
        for old, new in pairwise(replies)
        if same_header(new.gauge.header, old.gauge.header)
        and new.gauge.measured == old.gauge.measured
        and new.gauge.estimate >= old.gauge.estimate
    ]


def forecast(attempts: Sequence[Attempt], tokens: int, mark: int | None) -> Forecast | None:
    """None if there is no mark ahead or too little to go on."""
    if mark is None or tokens >= mark:
        return None
    steps = _recent_steps(attempts)
    # An agent reads most at the start of its work, so the older half would overstate the pace.
    steps = steps[-max(ENOUGH, len(steps) // 2) :]
    grown = sum([new.gauge.tokens - old.gauge.tokens for old, new in steps])
    if len(steps) < ENOUGH or grown <= 0:
        return None
    left = ceil((mark - tokens) * len(steps) / grown)
    times = [ms for old, new in steps if old.turn == new.turn and (ms := elapsed(old.ended, new.ended))]
    seconds = left * sum(times) / len(times) / 1000 if len(times) >= ENOUGH else None
    return Forecast(left, seconds, round(grown / len(steps)))


def estimate_ratio(attempts: Sequence[Attempt]) -> float | None:
    """The provider's count over the fixed estimate of the same text. None without enough of both."""
    last = next((row for row in reversed(attempts[-RECENT:]) if row.kind == "reply" and row.prompt), None)
    if last is None or last.prompt is None:
        return None
    if _is_whole(last.gauge):
        return last.prompt / last.gauge.estimate if last.gauge.estimate >= 1000 else None
    # Part of the prompt is not in the log, but that part does not grow.
    steps = [(old, new) for old, new in _recent_steps(attempts) if new.growth is not None]
    estimated = sum([new.gauge.estimate - old.gauge.estimate for old, new in steps])
    return sum([new.growth or 0 for _, new in steps]) / estimated if estimated >= 1000 else None


def _is_whole(gauge: Gauge) -> bool:
    return gauge.breakdown.system_tokens is not None and gauge.breakdown.tools_tokens is not None
