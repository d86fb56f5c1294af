"""The rows of a session's history: attempts, turns, and the moments worth a look."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from ..model.events import Trigger
from ..model.items import Node, Part
from ..model.rows import RowsBuilder
from ..model.settings import Prices
from ..model.usage import Failure, Outcome, Usage
from .gauge import Gauge

SAMPLED = 16  # One attempt in so many is never packed,
EVENTFUL = 4  # nor are so many of a chunk's that are not plain replies.

type MissCause = Literal[
    "model", "tools", "system", "summary", "prune", "offload", "config", "idle", "reasoning", "unexplained"
]
type MomentKind = Literal[
    "prune", "summary", "offload", "rewind", "model", "tools", "system", "config", "failure", "miss"
]


def elapsed(start: int | None, end: int | None) -> int | None:
    """Milliseconds between two times; None if either is unknown or the clock went backwards."""
    return end - start if start is not None and end is not None and end >= start else None


class CacheMiss(Struct, frozen=True):
    cause: MissCause
    tokens: int
    detail: str


class Count(Struct, frozen=True, gc=False):
    """When a prompt was counted, and the state of the sizes then."""

    seq: int
    unlogged: int
    revisions: int


class Attempt(Struct, frozen=True, gc=False):
    """One request to a model."""

    turn: int | None
    step: int | None
    attempt: int
    kind: Literal["reply", "summary", "side"]
    outcome: Outcome
    inherited: bool
    gauge: Gauge  # The window as it was sent.
    added: tuple[Node, ...]  # Since the last request that was answered.
    provider: str | None
    model: str | None
    started: int | None
    ended: int | None = None
    first_token: int | None = None
    usage: Usage | None = None
    prompt: int | None = None
    growth: int | None = None
    cache_miss: CacheMiss | None = None
    failure: Failure | None = None
    backoff_ms: float | None = None
    count: Count | None = None  # If its prompt is a measurement of the window.
    purpose: str | None = None  # Of a side call, which is billed but is not this window's.
    cache_ms: int | None = None  # How long the provider keeps its prompt from `started`, if that is known.
    prices: Prices | None = None  # The user's own for its model.
    began: bool = False  # It is known to have had output.

    @property
    def reading(self) -> bool:
        return self.count is not None

    @property
    def billed(self) -> bool:
        """Whether this session paid for it. An answer with no usage was paid for too, at a price unknown."""
        answered = self.usage is not None or self.began or self.outcome in ("ok", "max-tokens")
        return answered and not self.inherited

    @property
    def duration_ms(self) -> int | None:
        return elapsed(self.started, self.ended)

    @property
    def first_token_ms(self) -> int | None:
        return elapsed(self.started, self.first_token)

    @property
    def tokens_per_second(self) -> float | None:
        streaming = elapsed(self.first_token, self.ended)
        if not streaming or self.usage is None or self.usage.provisional:
            return None
        return self.usage.output_tokens * 1000 / streaming


class AttemptRows(RowsBuilder[Attempt]):
    """A chart of a long session, and the list of its moments, can be drawn without unpacking it."""

    __slots__ = ()

    def kept_at_hand(self, rows: Sequence[Attempt]) -> Iterable[int]:
        eventful = [at for at, row in enumerate(rows) if row.cache_miss or (row.growth or 0) <= 0][:EVENTFUL]
        return *range(SAMPLED - 1, len(rows), SAMPLED), *eventful, *[at - 1 for at in eventful if at]


class TurnSpan(Struct, frozen=True):
    """A turn's extent. Its attempts are those from index `first` up to `end`."""

    turn: int
    first: int
    started: int | None
    inherited: bool
    asked: Part | None = None  # What the user said to start it.
    end: int | None = None
    ended: int | None = None
    reason: str | None = None


class Moment(Struct, frozen=True):
    """Something that happened before the attempt at index `attempt`; or, for a failure or miss, to it.

    A prune or summary is one round of them: `count` replacements took the window from `before` to `after`.
    Those are true sizes, and `after` is an estimate until the next prompt has `measured` it.
    """

    kind: MomentKind
    seq: int
    time: int | None
    attempt: int
    step: int  # How many steps the session had begun.
    detail: str = ""
    inherited: bool = False
    cause: MissCause | None = None  # Of a miss.
    trigger: Trigger | None = None
    before: int = 0
    after: int = 0
    count: int = 0
    gauge: int = 0  # When it began, which is what the agent went by.
    ended: int = 0  # The seq of its last record.
    measured: bool = False
    billed_again: int | None = None
    next_round: int | None = None  # The `step` of the next prune or summary.
