"""The audit: the prompt bill by source, the start-up, and what to change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import batched, chain

from msgspec import Struct

from ..fold.snapshot import Snapshot
from ..model.items import Part
from ..model.usage import Totals
from .carrying import ITEMS_TO_A_STEP, Carrying, Item
from .changes import Start, start_of_session
from .cost import Cost
from .findings import Finding, ranked, worth_compacting
from .ledger import Filed, Ledger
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
    _filed: tuple[Filed, ...] = ()

    @property
    def items(self) -> list[Item]:
        """Dearest first."""
        return sorted(chain(*self._filed), key=lambda item: (-item.usd, -item.carried_tokens))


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


class Auditor:
    """Audits a growing session. Its work is what is new, and what is in the window. It is for one thread."""

    def __init__(self, packs: bool = False) -> None:
        """One that `packs` trades time for memory, as `Session.pack` does."""
        self._packs = packs
        self._start_over()

    def _start_over(self) -> None:
        self._carrying = Carrying()
        self._closed = Ledger()
        self._uses = Uses()
        self._start: Start | None = None
        self._inherited = Totals()

    def audit(self, snapshot: Snapshot, children: Iterable[Snapshot] = ()) -> Audit:
        return next(filter(None, self.steps(snapshot, children)))

    def steps(self, snapshot: Snapshot, children: Iterable[Snapshot]) -> Iterator[Audit | None]:
        """The same in short steps, the last of which is the audit."""
        if not self._carrying.continues(snapshot) or snapshot.billed.inherited != self._inherited:
            self._start_over()
        self._inherited = snapshot.billed.inherited
        yield from self._uses.count(snapshot, children)
        for _ in self._carrying.read(snapshot, max(0, len(snapshot.attempts) - UNSETTLED)):
            self._file()
            yield None
        self._file()
        latest, recent = self._carrying.fork(), Ledger()
        yield from latest.read(snapshot, len(snapshot.attempts))
        for some in batched(chain(latest.closed, latest.open_items()), ITEMS_TO_A_STEP, strict=False):
            yield None
            recent.add(some)
        yield self._report(snapshot, latest, recent)

    def _report(self, snapshot: Snapshot, latest: Carrying, recent: Ledger) -> Audit:
        priced = latest.cost.priced is not None
        sources = sorted(
            self._sources(latest, recent, priced),
            key=lambda one: (-(one.usd or 0), -one.carried_tokens, one.label),
        )
        carried = sum([one.carried_tokens for one in sources])
        ahead = compact_now(snapshot)
        findings = [
            *self._closed.waste.findings(recent.waste, latest, self._uses),
            *worth_compacting(snapshot, ahead),
        ]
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
        self._closed.add(closed)
        if self._packs:
            self._closed.items.pack()

    def _sources(self, latest: Carrying, recent: Ledger, priced: bool) -> Iterator[Spent]:
        sources: dict[SourceKey, list[Filed]] = defaultdict(list)
        for key, one in chain(self._closed.sources(), recent.sources()):
            sources[key].append(one)
        for key, filed in sources.items():
            yield Spent(
                *key,
                carried_tokens=sum([one.carried_tokens for one in filed]),
                usd=sum([one.usd for one in filed]) if priced else None,
                count=sum([len(one.indexes) for one in filed]),
                _filed=tuple(filed),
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
