"""Every session in the agents' homes. Names come first, then whose they are, then figures on request."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Gauge, Identity, Index, Limits, Listing, LogError, Session, Source, Totals
from meter_core.agents.agent import agent_named
from meter_core.model.tree import walk

KEPT_OPEN = 8  # Of the sessions that grow, so that each write costs only its own bytes.
ABANDONED_MS = 10 * 60_000  # A crashed agent never logs that it is idle.


class Figures(Struct, frozen=True):
    title: str | None
    model: str | None
    state: str
    gauge: Gauge
    limits: Limits
    billed: Totals
    billed_in_full: bool
    problems: int


class Listed(Struct, frozen=True):
    listing: Listing
    identity: Identity | None = None
    figures: Figures | None = None
    error: str | None = None
    depth: int = 0
    measured_for: Listing | None = None

    @property
    def title(self) -> str | None:
        return self.figures.title if self.figures else None

    @property
    def fresh(self) -> bool:
        return self.measured_for == self.listing


class SessionList:
    def __init__(self, agent: str | None) -> None:
        self.index = Index(agent)
        self._members: dict[Source, Listed] = {}
        self._unidentified: list[Listing] = []
        self._open: dict[Source, Session] = {}

    def scan(self) -> bool:
        """Lists the files. True if anything changed."""
        old, listings = self._members, self.index.listings()
        if len(listings) == len(old) and all(
            a == b.listing for a, b in zip(listings, old.values(), strict=True)
        ):
            return False
        self._members = {
            one.source: replace(old[one.source], listing=one) if one.source in old else Listed(one)
            for one in listings
        }
        self._unidentified = [one.listing for one in self._members.values() if one.identity is None]
        return True

    def identify(self, most: int | None) -> bool:
        """Reads the heads of that many more logs, newest first. True if there were any."""
        batch = self._unidentified[:most]
        del self._unidentified[: len(batch)]
        for listing in batch:
            member = self._members[listing.source]
            self._members[listing.source] = replace(member, identity=self.index.identity(listing))
        return bool(batch)

    def restat(self, source: Source) -> Listed | None:
        member = self._members.get(source)
        if member is not None:
            for listing in agent_named(member.listing.agent).home.listing(member.listing.id, source.path):
                member = self._members[source] = replace(member, listing=listing)
        return member

    def measured(self, member: Listed, finish: Callable[[Iterable[float]], object] = list) -> Listed:
        """`finish` goes through the steps of reading its log."""
        listing, source = member.listing, member.listing.source
        session = self._open.pop(source, None) or Session(source)
        try:
            finish(session.read())
            snapshot = session.snapshot()
        except LogError as error:
            member = replace(member, figures=None, error=str(error).removeprefix(f"{source}").lstrip(": "))
        else:
            identity, gauge = snapshot.session, snapshot.gauge

            figures = Figures(
                identity.title,
                snapshot.model,
                snapshot.activity.state,
                replace(gauge, header=None),  # Its tools would be kept for each of thousands.
                snapshot.limits(),
                snapshot.billed.own,
                snapshot.billed_in_full,
                snapshot.problem_count,
            )
            if member.measured_for is not None:
                self._open = dict([*self._open.items(), (source, session)][-KEPT_OPEN:])
            member = replace(member, identity=identity if identity.id else None, figures=figures, error=None)
        member = replace(member, measured_for=listing)
        self._members[source] = replace(member, depth=0)
        return member

    def members(self) -> list[Listed]:
        """Newest first, with children under their parents. A family is as new as its newest member."""
        members = list(self._members.values())
        index = {(one.listing.agent, one.identity.id): at for at, one in enumerate(members) if one.identity}
        parents = {
            at: index[key]
            for at, one in enumerate(members)
            if one.identity
            and one.identity.delegated
            and (key := (one.listing.agent, one.identity.parent)) in index
        }
        children = defaultdict[int, list[int]](list)
        for at, parent in parents.items():
            children[parent].append(at)
        ordered: list[Listed] = []
        placed: set[int] = set()
        for at in range(len(members)):
            line = {at}
            while at in parents and parents[at] not in line:
                line.add(at := parents[at])
            ordered += [replace(members[one], depth=depth) for one, depth in walk(at, children, placed)]
        return ordered
