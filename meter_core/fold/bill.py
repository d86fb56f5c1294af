"""The bill: what the attempts add up to."""

from msgspec import Struct

from ..model.usage import Totals, Usage
from .history import Attempt


class Billed(Struct, frozen=True):
    own: Totals  # Every attempt and summary call, less copied history.
    inherited: Totals
    summaries: Totals  # The share of summary calls in the two above.
    delegated: Totals  # Children logged inside this session. A `Family` adds those with their own logs.
    unreported: int  # Own attempts that were answered with no usage, which makes `own` a lower bound.
    cache_reported: bool


class Bill:
    def __init__(self) -> None:
        self._own = self._inherited = self._summaries = self._delegated = Totals()
        self._delegations: dict[str, Usage] = {}
        self._unreported = 0
        self._cache_reported = False

    def add(self, row: Attempt, times: int = 1) -> None:
        usage = row.usage
        if usage is None:
            self._unreported += times * row.billed
            return
        if row.inherited:
            self._inherited = self._inherited.plus(usage, times)
        else:
            self._own = self._own.plus(usage, times)
        if row.kind == "summary":
            self._summaries = self._summaries.plus(usage, times)
        if usage.cache_read_tokens is not None:
            self._cache_reported = True

    def delegate(self, key: str, usage: Usage) -> None:
        self._delegated = self._delegated.plus(self._delegations.get(key), -1).plus(usage)
        self._delegations[key] = usage

    def view(self, flying: Usage | None, copied: bool) -> Billed:
        """With what an attempt that is still open has reported."""
        own, inherited = (
            self._own.plus(None if copied else flying),
            self._inherited.plus(flying if copied else None),
        )
        return Billed(
            own, inherited, self._summaries, self._delegated, self._unreported, self._cache_reported
        )
