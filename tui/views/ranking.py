"""The attempts, filtered and sorted. A write costs only the newest of them."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, overload

from meter_core import Attempt, Snapshot, price_of
from meter_core.model.rows import Chunk

from .attempts import words


class Order(NamedTuple):
    name: str
    column: str
    key: Callable[[Attempt], float]


def _dearness(attempt: Attempt) -> float:
    """With no price, the tokens that were not cached decide."""
    usage = attempt.usage
    fresh = usage.prompt - (usage.cache_read_tokens or 0) + usage.output_tokens if usage else 0
    return float(price_of(attempt) or fresh / 10**15)


ORDERS = (
    Order("by step", "", lambda attempt: 0),
    Order("by cost", "list $", _dearness),
    Order("by time", "time", lambda attempt: attempt.duration_ms or 0),
    Order("by growth", "growth", lambda attempt: attempt.growth or 0),
)
type Ranked = list[tuple[float, int]]


class Picked(Sequence[Attempt]):
    def __init__(self, attempts: Sequence[Attempt], ranked: Ranked) -> None:
        self._attempts = attempts
        self._ranked = ranked

    def __len__(self) -> int:
        return len(self._ranked)

    @overload
    def __getitem__(self, index: int) -> Attempt: ...
    @overload
    def __getitem__(self, index: slice) -> list[Attempt]: ...
    def __getitem__(self, index: int | slice) -> Attempt | list[Attempt]:
        if isinstance(index, slice):
            return [self._attempts[at] for _, at in self._ranked[index]]
        return self._attempts[self._ranked[index][1]]


class Ranking:
    def __init__(self, order: Order, wanted: str) -> None:
        self._key = order.key
        self._terms = wanted.casefold().split()
        self._runs: list[tuple[Chunk[Attempt], Ranked]] = []
        self._settled: Ranked = []

    def pick(self, snapshot: Snapshot) -> Picked:
        *sealed, newest = snapshot.attempts.chunks
        known, runs, start = {id(run): ranked for run, ranked in self._runs}, [], 0
        for run in sealed:
            runs.append((run, known[id(run)] if id(run) in known else self._rank(run, start)))
            start += run.length
        if list(map(id, sealed)) != list(known):
            self._runs, self._settled = runs, sorted(chain.from_iterable(ranked for _, ranked in runs))
        return Picked(snapshot.attempts, sorted(self._settled + self._rank(newest, start)))

    def _rank(self, run: Chunk[Attempt], start: int) -> Ranked:
        return [
            (-self._key(attempt), at)
            for at, attempt in enumerate(run.rows, start)
            if not self._terms or all(map(words(attempt).casefold().__contains__, self._terms))
        ]
