"""A session's parent and delegated descendants, each with a meter of its own."""

from collections import defaultdict
from typing import Unpack

from msgspec import Struct

from .errors import LogError
from .homes.base import Listing
from .homes.index import HOMES, Index
from .logs.files import status
from .options import OptionNames
from .pace import Pace
from .session import Session
from .snapshot import Snapshot
from .values import Identity, Source, Totals


class Child(Struct, frozen=True):
    source: Source
    title: str | None
    depth: int  # 1 for a child, 2 for a grandchild.
    snapshot: Snapshot
    error: str | None = None  # Why it could not be read to its end.


class Relatives(Struct, frozen=True):
    parent: Source | None = None
    children: tuple[Child, ...] = ()  # All descendants, each before its own.

    def billed(self, snapshot: Snapshot) -> Totals:
        """What all the descendants of that session paid, less the history that they copied."""
        total = snapshot.billed.delegated
        for child in self.children:
            total = total.plus(child.snapshot.billed.own).plus(child.snapshot.billed.delegated)
        return total

    @property
    def billed_in_full(self) -> bool:
        return all(child.snapshot.billed_in_full and not child.error for child in self.children)

    @property
    def damaged(self) -> bool:
        return any(child.error or child.snapshot.problem_count for child in self.children)


class Family:
    """Children are found by what their own logs say, since a fork copies its parent's list of them."""

    def __init__(self, source: Source, *, until: int | None = None, **options: Unpack[OptionNames]) -> None:
        """With `until`, a time, each child is read only as far as it had got by then."""
        self._source = source
        self._until = until
        self._options = options
        self._options.pop("window", None)  # A child can run on another model.
        self._options.pop("compact_at", None)
        self._index = Index()
        self._search = Pace()
        self._parent: Source | None = None
        self._found: list[tuple[Listing, int]] = []
        self._sessions: dict[Source, Session] = {}
        self._children: dict[Source, tuple[object, Child]] = {}

    def refresh(self, identity: Identity, quiet: bool = False) -> Relatives:
        """In a large home the search for new children is spaced out, and more so if the family is `quiet`."""
        if identity.id is None:
            return Relatives()
        if self._search.due(rest=3000 if quiet else 40):
            self._find(identity)
        children = [self._child(*found) for found in self._found]
        return Relatives(
            self._parent, tuple(one for one in children if self._until is None or one.snapshot.revision)
        )

    def _find(self, identity: Identity) -> None:
        with self._search.timing():
            listings = sorted(HOMES[identity.agent].relatives(self._source), key=lambda one: one.id)
        under: dict[str | None, list[tuple[str, Listing]]] = defaultdict(list)
        self._parent = None
        for listing in listings:
            other = self._index.identity(listing)
            if other and other.id and other.id == identity.parent:
                self._parent = listing.source
            if other and other.id and other.delegated:
                under[other.parent].append((other.id, listing))
        self._found = []
        seen = {identity.id}
        waiting = [(id, listing, 1) for id, listing in reversed(under[identity.id])]
        while waiting:
            id, listing, depth = waiting.pop()
            if id not in seen:
                seen.add(id)
                self._found.append((listing, depth))
                waiting += [(*one, depth + 1) for one in reversed(under[id])]

    def _child(self, listing: Listing, depth: int) -> Child:
        source = listing.source
        session = self._sessions.get(source) or Session(source, **self._options)
        self._sessions[source] = session
        if self._until is not None:
            session.until = lambda _, time: time is not None and time > (self._until or 0)
        stamp, error = None, None
        try:
            found = status(session.live_source)
            stamp = (found.st_size, found.st_mtime_ns, found.st_ctime_ns)
            if source in self._children and self._children[source][0] == stamp:
                return self._children[source][1]
            session.refresh()
        except LogError as refusal:
            error = str(refusal)
        snapshot = session.snapshot()
        child = Child(
            source, HOMES[listing.agent].label(source) or snapshot.session.title, depth, snapshot, error
        )
        self._children[source] = (stamp, child)
        return child
