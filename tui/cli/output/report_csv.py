"""The attempts as CSV. An unknown figure is an empty cell."""

import csv
import sys
from collections.abc import Callable
from datetime import UTC
from functools import lru_cache

from meter_core import Attempt, Snapshot, price_of

from ...text.formats import clock
from ...text.safe import clean

_COLUMNS: dict[str, Callable[[Attempt], object]] = {
    "turn": lambda a: a.turn,
    "step": lambda a: a.step,
    "attempt": lambda a: a.attempt,
    "kind": lambda a: a.kind,
    "outcome": lambda a: a.outcome,
    "inherited": lambda a: "true" if a.inherited else "false",
    "startedUtc": lambda a: a.started and clock(a.started, UTC, "%Y-%m-%d %H:%M:%S"),
    "durationMs": lambda a: a.duration_ms,
    "firstTokenMs": lambda a: a.first_token_ms,
    "provider": lambda a: a.provider,
    "model": lambda a: a.model,
    "contextTokens": lambda a: a.gauge.tokens,
    "promptTokens": lambda a: a.prompt,
    "growthTokens": lambda a: a.growth,
    "uncachedInputTokens": lambda a: a.usage and a.usage.uncached_input_tokens,
    "outputTokens": lambda a: a.usage and a.usage.output_tokens,
    "cacheReadTokens": lambda a: a.usage and a.usage.cache_read_tokens,
    "cacheWriteTokens": lambda a: a.usage and a.usage.cache_write_tokens,
    "reasoningTokens": lambda a: a.usage and a.usage.reasoning_tokens,
    "cacheMissCause": lambda a: a.cache_miss and a.cache_miss.cause,
    "cacheMissTokens": lambda a: a.cache_miss and a.cache_miss.tokens,
    "errorCode": lambda a: a.failure and a.failure.code,
    "errorStatus": lambda a: a.failure and a.failure.status,
    "errorMessage": lambda a: a.failure and a.failure.message,
}


def write_csv(snapshot: Snapshot, priced: bool) -> None:
    columns = _COLUMNS | ({"listPriceUsd": price_of} if priced else {})
    rows = [
        [_cell(value) if isinstance(value := read(attempt), str) else value for read in columns.values()]
        for attempt in snapshot.attempts
    ]
    if not all(cell.isascii() for row in rows for cell in row if isinstance(cell, str)):
        sys.stdout.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
    csv.writer(sys.stdout, lineterminator="\n").writerows([list(columns), *rows])


@lru_cache(maxsize=256)
def _cell(value: str) -> str:
    # Where the list separator is a semicolon, one would start a new cell.
    text = clean(value).replace(";", ",")
    return "'" + text if text.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else text
