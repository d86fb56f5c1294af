"""Every session in the agents' homes. Names come first, then whose they are, then figures on request."""

from collections.abc import Callable, Iterable
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import replace

from meter_core import (
    Identity,
    Index,
    Listing,
    LogError,
    OptionNames,
    Session,
    Source,
    Till,
)
from meter_core.model.tree import Link, in_families

from .figures import Figures, figures_of

KEPT_OPEN = 32  # Of the sessions that grow, so that each write costs only its own bytes.
ACTIVE_MS = 3_600_000  # How long after a write a session is looked at on every tick.
MOST_ACTIVE = 64
LEAST_SAVED = 5000  # Records. A home of middling sessions would only churn the cache.


class Listed(Struct, frozen=True):
    listing: Listing
    identity: Identity | None = None
    figures: Figures | None = None
    error: str | None = None
    depth: int = 0
    measured_for: Listing | None = None
    grew: bool = False  # It was seen to, whatever its time says.

    @property
    def title(self) -> str | None:
        return self.figures.session.title if self.figures else None

    @property
    def link(self) -> Link:
        if (identity := self.identity) is None:
            return None, None
        agent = self.listing.agent
        return f"{agent} {identity.id}", f"{agent} {identity.parent}" if identity.delegated else None

    @property
    def last(self) -> int:
        """When it was last written. A file's own time can stand still while it is open."""
        logged = self.figures.activity.since if self.figures and self.grew else None
        return max(self.listing.modified, logged or 0)

    def relisted(self, listing: Listing) -> Listed:
        if listing == self.listing:
            return self
        return replace(self, listing=listing, grew=self.grew or listing.size != self.listing.size)

    @property
    def fresh(self) -> bool:
        return self.measured_for == self.listing


class SessionList:
    def __init__(self, agent: str | None, options: OptionNames, priced: bool = False) -> None:
        self.index = Index(agent)
        self._options: OptionNames = {**options, "window": None, "compact_at": None, "fork": False}
        self._priced = priced
        self._members: dict[Source, Listed] = {}
        self._unidentified: list[Listing] = []
        self._open: dict[Source, tuple[Session, Till]] = {}

    def scan(self) -> bool:
        """Lists the files. True if anything changed."""
        old, listings = self._members, self.index.listings()
        if len(listings) == len(old) and all(
            a == b.listing for a, b in zip(listings, old.values(), strict=True)
        ):
            return False
        self._members = {
            one.source: old[one.source].relisted(one) if one.source in old else Listed(one)
            for one in listings
        }
        self._open = {source: kept for source, kept in self._open.items() if source in self._members}
        self._unidentified = [one.listing for one in self._members.values() if one.identity is None]
        return True

    def identify(self, most: int) -> bool:
        """Reads the heads of that many more logs, newest first. True if there were any."""
        batch = self._unidentified[:most]
        del self._unidentified[: len(batch)]
        for listing in batch:
            member = self._members[listing.source]
            self._members[listing.source] = replace(member, identity=self.index.identity(listing))
        return bool(batch)

    def restat(self, source: Source) -> Listed | None:
        if (member := self._members.get(source)) is not None:
            member = self._members[source] = member.relisted(self.index.again(member.listing))
        return member

    def is_behind(self, sources: Iterable[Source]) -> bool:
        """Whether any log is not yet identified, or any of these not yet measured."""
        members = filter(None, map(self._members.get, sources))
        return bool(self._unidentified) or any(one.measured_for is None for one in members)

    def active(self, now: int) -> list[Source]:
        found = (
            source
            for source, one in self._members.items()
            if now - one.last < ACTIVE_MS or (one.grew and not one.fresh)
        )
        return list(islice(found, MOST_ACTIVE))

    def measured(self, member: Listed, finish: Callable[[Iterable[object]], object] = list) -> Listed:
        """`finish` goes through the steps of reading its log."""
        listing, source = member.listing, member.listing.source
        kept = self._open.pop(source, None)
        session, till = kept or (Session(source, **self._options), Till())
        try:
            finish(chain(session.read(), session.saving(LEAST_SAVED)))
            snapshot = session.snapshot()
        except LogError as error:
            member = replace(member, figures=None, error=str(error).removeprefix(f"{source}").lstrip(": "))
        else:
            figures = figures_of(snapshot, cost=till.cost(snapshot.attempts) if self._priced else None)
            if member.measured_for is not None:
                self._open = dict([*self._open.items(), (source, (session, till))][-KEPT_OPEN:])
            identity = snapshot.session if snapshot.session.id else None
            member = replace(member, identity=identity, figures=figures, error=None)
        member = replace(member, measured_for=listing)
        self._members[source] = replace(member, depth=0)
        return member

    def members(self, now: int | None = None) -> list[Listed]:
        """Newest first, with children under their parents. A family is as new as its newest member.

        Given the time, those at work come first, in an order that does not change with each write.
        """
        members = list(self._members.values())
        if now is not None:
            members.sort(
                key=lambda one: (
                    (0, one.listing.id)
                    if one.figures and one.figures.activity.is_at_work(now)
                    else (1, -one.last)
                )
            )
        order = in_families([one.link for one in members])
        return [replace(members[at], depth=depth) if depth else members[at] for at, depth in order]
