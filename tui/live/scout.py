"""The thread for what is slow and can lag a moment: prices, children, and new sessions in the folder."""

from collections.abc import Callable
from time import monotonic

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Cost, Family, Index, Listing, Relatives, Snapshot, Source, Till
from meter_core.pace import Pace

from .setup import Setup
from .worker import Worker

TICK_SECONDS = 1.0
QUIET_SECONDS = 5
BREATH_SECONDS = 0.08


class Findings(Struct, frozen=True):
    snapshot: Snapshot | None = None  # The one that these were made for.
    relatives: Relatives = Relatives()
    till: Till | None = None  # Set once the catalogue is loaded, and so is quick to ask.
    cost: Cost | None = None
    newer: Listing | None = None
    elsewhere: bool = False  # There is nothing to watch here, but there are other sessions.


class Scout(Worker[Findings]):
    def __init__(self, source: Source | None, setup: Setup, notify: Callable[[], object]) -> None:
        super().__init__(Findings(), notify)
        self.snapshot: Snapshot | None = None
        self._setup = setup
        self._family = Family(source, **setup.options) if source else None
        self._till = Till()
        self._index = Index(setup.agent)
        self._known: set[str] | None = None if source else set()
        self._search = Pace()
        self._stirred = monotonic()

    def work(self) -> None:
        if self._family is None and self._index.listings():
            self.publish(Findings(elsewhere=True))
        while True:
            found = self._look(self.snapshot)
            if found.snapshot is not self.latest.snapshot or replace(found, snapshot=None) != replace(
                self.latest, snapshot=None
            ):
                self._stirred = monotonic()
                self.publish(found)
            if not self.rest(TICK_SECONDS if self._family else TICK_SECONDS / 4):
                return
            self._stop.wait(BREATH_SECONDS)  # The write that woke it is being painted, and that comes first.

    def _look(self, snapshot: Snapshot | None) -> Findings:
        found = self.latest
        if snapshot is not None and self._family is not None:
            relatives = self._family.refresh(
                snapshot.session, quiet=monotonic() > self._stirred + QUIET_SECONDS
            )
            for member in (snapshot, *(child.snapshot for child in relatives.children)):
                member.limits()  # If this needs the catalogue, it loads here and not on the screen's thread.
            cost = found.cost if snapshot is found.snapshot else self._till.cost(snapshot.attempts)
            found = replace(found, snapshot=snapshot, relatives=relatives, till=self._till, cost=cost)
        if self._setup.cwd is not None and found.newer is None and self._search.due():
            if self._known is None:
                self._known = {listing.id for listing in self._index.listings()}
            with self._search.timing():
                newer = self._index.newest(self._setup.cwd, skip=self._known)
            identity = self._index.identity(newer) if newer else None
            folders = (
                str(self._setup.cwd),
                str(self._setup.cwd.resolve()),
                snapshot and snapshot.session.cwd,
            )
            if identity and (self._family is None or identity.cwd in folders):
                found = replace(found, newer=newer)
        return found
