"""A session's parent and delegated descendants, each with a meter of its own."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Unpack

from msgspec import Struct

from ..agents.agent import agent_named, records_of
from ..agents.home import Listing
from ..errors import LogError
from ..fold.history import Attempt
from ..fold.snapshot import Snapshot
from ..model.identity import Identity, Source
from ..model.tree import walk
from ..model.usage import Totals
from ..options import OptionNames, checked
from ..sources.files import followed
from ..sources.survey import Survey
from .index import Index
from .session import Session


class Child(Struct, frozen=True):
    source: Source
    title: str | None
    depth: int  # 1 for a child, 2 for a grandchild.
    snapshot: Snapshot
    error: str | None = None  # Why it could not be read to its end.


class Relatives(Struct, frozen=True):
    parent: Source | None = None
    children: tuple[Child, ...] = ()  # All descendants, each before its own.

    @property
    def snapshots(self) -> tuple[Snapshot, ...]:
        return tuple(child.snapshot for child in self.children)

    def billed(self, snapshot: Snapshot) -> Totals:
        """What all the descendants of that session paid, less the history that they copied."""
        total = snapshot.billed.delegated
        for child in self.children:
            total = total.plus(child.snapshot.billed.own).plus(child.snapshot.billed.delegated)
        return total

    def attempts(self, snapshot: Snapshot) -> Iterator[Attempt]:
        """The requests behind `billed`."""
        yield from snapshot.billed.delegations
        for child in self.children:
            yield from (*child.snapshot.attempts, *child.snapshot.billed.delegations)

    def missing(self, snapshot: Snapshot) -> int:
        """How many children were given work, but cannot be found."""
        members = (snapshot, *self.snapshots)
        # A client that logs its children inside the session may name them all the same.
        spawned = {id for member in members if not member.billed.delegations for id in member.billed.spawned}
        return len(spawned - {member.session.id for member in members})

    def beyond_the_logs(self, snapshot: Snapshot) -> int:
        """The tokens that the client's own total has, and none of the logs."""
        client = snapshot.billed.client
        in_children = self.billed(snapshot).total - snapshot.billed.delegated.total
        return max(0, client.beyond - in_children) if client else 0

    def in_full(self, snapshot: Snapshot) -> bool:
        """Whether the bill of the session and its descendants is all, and no lower bound."""
        whole = all(child.snapshot.billed_in_full and not child.error for child in self.children)
        return (
            whole
            and snapshot.billed_in_full
            and not (self.missing(snapshot) or self.beyond_the_logs(snapshot))
        )

    @property
    def damaged(self) -> bool:
        return any(child.error or child.snapshot.problem_count for child in self.children)


class Family:
    """Children are found by what their own logs say, since a fork copies its parent's list of them."""

    def __init__(self, source: Source, *, until: int | None = None, **options: Unpack[OptionNames]) -> None:
        """With `until`, a time, each child is read only as far as it had got by then."""
        self._source = source
        self._until = until
        # A child can run on another model.
        self._options: OptionNames = {**checked(options), "window": None, "compact_at": None}
        self._index = Index()
        self._survey = Survey()
        self._parent: Source | None = None
        self._found: list[tuple[Listing, int]] = []
        self._sessions: dict[Source, Session] = {}
        self._children: dict[Source, tuple[object, Child]] = {}

    def refresh(self, identity: Identity) -> Relatives:
        for _ in self.read(identity, urgent=True):
            pass
        return self.relatives()

    def read(self, identity: Identity, urgent: bool = False) -> Iterator[None]:
        """Reads what is new in short steps. Unless it is `urgent`, a new child can take a moment to show."""
        if identity.id is not None and self._survey.due(urgent):
            with suppress(LogError):  # The log is away for now. The children that were found stand.
                yield from self._find(identity)
        for listing, depth in self._found:
            yield from self._read_child(listing, depth)

    def relatives(self) -> Relatives:
        children = [self._children[listing.source][1] for listing, _ in self._found]
        return Relatives(
            self._parent, tuple(one for one in children if self._until is None or one.snapshot.revision)
        )

    def _find(self, identity: Identity) -> Iterator[None]:
        home, source = agent_named(identity.agent).home, followed(self._source)
        with self._survey.taking(home.family_shelves(source)):
            listings = sorted(home.relatives(source), key=lambda one: one.id)
        under: dict[str | None, list[str | None]] = defaultdict(list)
        by_id: dict[str | None, Listing] = {}
        self._parent = None
        for listing in listings:
            yield
            other = self._index.identity(listing)
            if other and other.id and other.id == identity.parent:
                self._parent = listing.source
            if other and other.id and other.delegated:
                under[other.parent].append(other.id)
                # Of two copies of a log, the shorter is the older.
                by_id[other.id] = max(by_id.get(other.id, listing), listing, key=lambda one: one.size)
        self._found = [(by_id[id], depth) for id, depth in walk(identity.id, under, set()) if depth]

    def _read_child(self, listing: Listing, depth: int) -> Iterator[None]:
        source = listing.source
        session = self._sessions.get(source) or Session(source, **self._options)
        self._sessions[source] = session
        session.hooks.until = self._until
        stamp, error = None, None
        try:
            stamp = records_of(session.live_source).stamp()
            if source in self._children and self._children[source][0] == stamp:
                return
            for _ in chain(session.read(), session.saving()):
                yield
        except LogError as refusal:
            error = str(refusal)
        snapshot = session.snapshot()
        child = Child(source, snapshot.session.title, depth, snapshot, error)
        self._children[source] = (stamp, child)
