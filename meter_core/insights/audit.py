"""The audit: the prompt bill by source, the start-up, and what to change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ..fold.snapshot import Snapshot
from ..model.items import Part
from ..model.rows import Rows, RowsBuilder
from ..model.usage import Totals
from .carrying import Carrying, Item
from .changes import Start, start_of_session
from .cost import Cost
from .findings import Finding, Waste, ranked, worth_compacting
from .outlook import CompactNow, compact_now
from .sources import SourceKey, source_of
from .uses import Uses

UNSETTLED = 2  # The last attempts can still be revised.


class Spent(Struct, frozen=True):
    """What one source has cost."""

    kind: str
    label: str
    carried_tokens: int
    usd: float | None
    count: int  # Of its items.
    _closed: Rows[Item] = Rows()  # Of all sources,
    _indexes: Rows[int] = Rows()  # and which of those are its own.
    _open: tuple[Item, ...] = ()

    @property
    def items(self) -> list[Item]:
        """Dearest first."""
        closed = map(self._closed.__getitem__, self._indexes)
        return sorted((*closed, *self._open), key=lambda item: (-item.usd, -item.carried_tokens))


class StartUp(Struct, frozen=True):
    """What one source puts in the window before the user types."""

    kind: str
    label: str
    tokens: int
    uses: int | None  # None for what is not called.
    parts: tuple[Part, ...]


class Audit(Struct, frozen=True):
    sources: tuple[Spent, ...]  # Dearest first. They add up to the prompts that the session paid for.
    start_up: tuple[StartUp, ...]
    findings: tuple[Finding, ...]
    compact_now: CompactNow | None
    carried_tokens: int
    prompt_usd: float | None
    cost: Cost  # With output and fees.


class _Account:
    def __init__(self) -> None:
        self.indexes = RowsBuilder[int]()
        self.carried = 0
        self.usd = 0.0


class Auditor:
    """Audits a growing session. Its work is what is new, and what is in the window. It is for one thread."""

    def __init__(self, packs: bool = False) -> None:
        """One that `packs` trades time for memory, as `Session.pack` does."""
        self._packs = packs
        self._start_over()

    def _start_over(self) -> None:
        self._carrying = Carrying()
        self._closed = RowsBuilder[Item]()
        self._accounts: dict[SourceKey, _Account] = defaultdict(_Account)
        self._waste = Waste()
        self._uses = Uses()
        self._start: Start | None = None
        self._inherited = Totals()

    def audit(self, snapshot: Snapshot, children: Iterable[Snapshot] = ()) -> Audit:
        for _ in self.read(snapshot, children):
            pass
        return self.report(snapshot)

    def read(self, snapshot: Snapshot, children: Iterable[Snapshot]) -> Iterator[None]:
        """The long part of `audit`, in short steps."""
        if not self._carrying.continues(snapshot) or snapshot.billed.inherited != self._inherited:
            self._start_over()
        self._inherited = snapshot.billed.inherited
        self._uses.count(snapshot, children)
        for _ in self._carrying.read(snapshot, max(0, len(snapshot.attempts) - UNSETTLED)):
            self._file()
            yield
        self._file()

    def report(self, snapshot: Snapshot) -> Audit:
        latest = self._carrying.fork()
        for _ in latest.read(snapshot, len(snapshot.attempts)):
            pass
        items = [*latest.closed, *latest.open_items()]
        priced = latest.cost.priced is not None
        sources = sorted(
            self._sources(latest, items, priced),
            key=lambda one: (-(one.usd or 0), -one.carried_tokens, one.label),
        )
        carried = sum([one.carried_tokens for one in sources])
        ahead = compact_now(snapshot)
        findings = [*self._waste.findings(items, latest, self._uses), *worth_compacting(snapshot, ahead)]
        self._start = self._start or start_of_session(snapshot)
        return Audit(
            sources=tuple(sources),
            start_up=self._start_up(),
            findings=ranked(findings, carried, latest.cost),
            compact_now=ahead,
            carried_tokens=carried,
            prompt_usd=sum([one.usd or 0 for one in sources]) if priced else None,
            cost=latest.cost,
        )

    def _file(self) -> None:
        closed, self._carrying.closed = self._carrying.closed, []
        self._waste.add(closed)
        for item in closed:
            if item.requests:
                account = self._accounts[source_of(item.part)]
                account.indexes.append(self._closed.count)
                self._closed.append(item)
                account.carried += item.carried_tokens
                account.usd += item.usd
        if self._packs:
            self._closed.pack()

    def _sources(self, latest: Carrying, items: list[Item], priced: bool) -> Iterator[Spent]:
        recent: dict[SourceKey, list[Item]] = defaultdict(list)
        for item in items:
            if item.requests:
                recent[source_of(item.part)].append(item)
        for key in self._accounts.keys() | recent.keys():
            account, more = self._accounts.get(key) or _Account(), recent.get(key, ())
            carried = account.carried + sum([item.carried_tokens for item in more])
            usd = account.usd + sum([item.usd for item in more])
            yield Spent(
                *key,
                carried,
                usd if priced else None,
                account.indexes.count + len(more),
                self._closed.view(),
                account.indexes.view(),
                tuple(more),
            )
        for label, (carried, usd) in latest.others.items():
            yield Spent("other", label, carried, usd if priced else None, 0)

    def _start_up(self) -> tuple[StartUp, ...]:
        if self._start is None:
            return ()
        groups: dict[SourceKey, list[Part]] = defaultdict(list)
        for part in self._start.parts:
            if part.kind in ("system", "schema", "injected"):
                groups[source_of(part)].append(part)
        rows = [
            StartUp(
                *key,
                sum([part.tokens for part in parts]),
                self._uses[key] if key[0] in ("tool", "mcp", "skill") else None,
                tuple(parts),
            )
            for key, parts in groups.items()
        ]
        if self._start.unlogged:
            rows.append(StartUp("other", "not logged", self._start.unlogged, None, ()))
        return tuple(sorted(rows, key=lambda one: (-one.tokens, one.label)))


def audit(snapshot: Snapshot, children: Iterable[Snapshot] = ()) -> Audit:
    """What one of `children` has called is in use."""
    return Auditor().audit(snapshot, children)
