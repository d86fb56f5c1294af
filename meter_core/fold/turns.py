"""Per-turn usage.

A turn's usage is exact only if it has ended and each of its attempts reported consistent usage.
Otherwise it is a lower bound. As in dsh, summary calls are left out.
"""

from collections.abc import Sequence
from typing import overload

from msgspec import Struct

from ..model.items import Part
from ..model.rows import Rows
from ..model.usage import Usage
from .history import Attempt, TurnSpan, elapsed


class Turn(Struct, frozen=True):
    turn: int
    reason: str | None  # None while it runs.
    inherited: bool
    asked: Part | None
    started: int | None
    duration_ms: int | None
    steps: int
    retries: int
    routes: tuple[tuple[str | None, str | None], ...]
    usage: Usage | None  # An optional count is here only if every attempt with usage had it.
    prompt_tokens: int
    exact: bool
    attempts: range  # Their indexes in the snapshot's attempts, summary calls included.


class Turns(Sequence[Turn]):
    """Each turn is summed up when it is asked for."""

    __slots__ = ("_attempts", "_spans")

    def __init__(self, spans: Rows[TurnSpan], attempts: Rows[Attempt]) -> None:
        self._spans = spans
        self._attempts = attempts

    def __len__(self) -> int:
        return len(self._spans)

    @overload
    def __getitem__(self, index: int) -> Turn: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Turn, ...]: ...
    def __getitem__(self, index: int | slice) -> Turn | tuple[Turn, ...]:
        if isinstance(index, slice):
            return tuple(map(self._sum_up, self._spans[index]))
        return self._sum_up(self._spans[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Turns) and tuple(self) == tuple(other)

    def _sum_up(self, span: TurnSpan) -> Turn:
        end = len(self._attempts) if span.end is None else span.end
        replies = [row for row in self._attempts[span.first : end] if row.kind == "reply"]
        usages = [row.usage for row in replies if row.usage]
        steps, summed = len({row.step for row in replies} - {None}), _sum(usages) if usages else None
        return Turn(
            span.turn,
            reason=span.reason,
            inherited=span.inherited,
            asked=span.asked,
            started=span.started,
            duration_ms=elapsed(span.started, span.ended),
            steps=steps,
            retries=len(replies) - steps,
            routes=tuple(dict.fromkeys([(row.provider, row.model) for row in replies])),
            usage=summed,
            prompt_tokens=summed.prompt if summed else 0,
            exact=span.reason is not None
            and 0 < len(usages) == len(replies)
            and all(map(_consistent, usages)),
            attempts=range(span.first, end),
        )


def _sum(usages: list[Usage]) -> Usage:
    def optional(counts: list[int | None]) -> int | None:
        return None if None in counts else sum(filter(None, counts))

    return Usage(
        sum([usage.uncached_input_tokens for usage in usages]),
        sum([usage.output_tokens for usage in usages]),
        optional([usage.cache_read_tokens for usage in usages]),
        optional([usage.cache_write_tokens for usage in usages]),
        optional([usage.reasoning_tokens for usage in usages]),
        sum([usage.total_tokens or usage.prompt + usage.output_tokens for usage in usages]),
    )


def _consistent(usage: Usage) -> bool:
    if not usage.whole or (usage.reasoning_tokens or 0) > usage.output_tokens:
        return False
    known = usage.prompt + usage.output_tokens
    if usage.cache_read_tokens is not None and usage.cache_write_tokens is not None:
        return usage.total_tokens in (None, known)
    return usage.total_tokens is not None and usage.total_tokens >= known
