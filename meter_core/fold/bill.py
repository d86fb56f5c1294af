"""The bill: what the attempts add up to."""

from msgspec import Struct

from ..model.rows import Rows, RowsBuilder
from ..model.usage import Totals, Usage
from .history import Attempt


class ClientTotal(Struct, frozen=True):
    """The client's own sum, children included, when it last logged one."""

    tokens: int
    usd: float | None
    beyond: int  # What it has that this log had not.
    time: int | None


class Billed(Struct, frozen=True):
    own: Totals  # Every attempt, summary call and side call, less copied history.
    inherited: Totals
    summaries: Totals  # The share of summary calls in the two above.
    delegated: Totals  # Children logged inside this session. A `Family` adds those with their own logs.
    delegations: Rows[Attempt]  # The requests behind that.
    spawned: Rows[str]  # The ids of children with logs of their own.
    unreported: (
        int  # Own attempts that were answered without all their usage, which makes `own` a lower bound.
    )
    start_missing: bool
    cache_reported: bool
    client: ClientTotal | None


class Bill:
    def __init__(self) -> None:
        self.start_missing = False
        self.client: ClientTotal | None = None
        self._own = self._inherited = self._summaries = self._delegated = Totals()
        self._delegations = RowsBuilder[Attempt]()
        self._delegation_at: dict[object, int] = {}
        self._spawned = RowsBuilder[str]()
        self._children: set[str] = set()
        self._unreported = 0
        self._cache_reported = False

    def add(self, row: Attempt, times: int = 1) -> None:
        usage = row.usage
        if usage is None or not usage.whole:
            self._unreported += times * row.billed
        if usage is None:
            return
        if row.inherited:
            self._inherited = self._inherited.plus(usage, times)
        else:
            self._own = self._own.plus(usage, times)
        if row.kind == "summary":
            self._summaries = self._summaries.plus(usage, times)
        if usage.cache_read_tokens is not None:
            self._cache_reported = True

    def delegate(self, key: object, row: Attempt) -> None:
        if (at := self._delegation_at.get(key)) is None:
            self._delegation_at[key] = self._delegations.count
            self._delegations.append(row)
        else:
            self._delegated = self._delegated.plus(self._delegations[at].usage, -1)
            self._delegations[at] = row
        self._delegated = self._delegated.plus(row.usage)

    def spawn(self, child: str) -> None:
        if child not in self._children:
            self._children.add(child)
            self._spawned.append(child)

    def forget_children(self) -> None:
        """They were the parent's."""
        self._spawned, self._children = RowsBuilder(), set()
        self._delegations, self._delegation_at, self._delegated = RowsBuilder(), {}, Totals()

    def count_client(self, tokens: int, usd: float | None, time: int | None) -> None:
        # A fork's sum carries on from its parent's, so what it has beyond the log may be the parent's.
        if not self._inherited.total:
            self.client = ClientTotal(tokens, usd, tokens - self._own.total - self._delegated.total, time)

    def view(self, flying: Usage | None, copied: bool) -> Billed:
        """With what an attempt that is still open has reported."""
        return Billed(
            own=self._own.plus(None if copied else flying),
            inherited=self._inherited.plus(flying if copied else None),
            summaries=self._summaries,
            delegated=self._delegated,
            delegations=self._delegations.view(),
            spawned=self._spawned.view(),
            unreported=self._unreported,
            start_missing=self.start_missing,
            cache_reported=self._cache_reported,
            client=self.client,
        )
