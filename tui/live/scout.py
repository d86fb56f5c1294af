"""The thread for what is slow and can lag a moment: prices, children, and new sessions in the folder."""

from collections.abc import Callable
from time import monotonic

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Cost, Family, Listing, Relatives, Snapshot, Source, Till

from .lookout import Lookout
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
    def __init__(
        self, source: Source | None, setup: Setup, lookout: Lookout | None, notify: Callable[[], object]
    ) -> None:
        super().__init__(Findings(), notify)
        self.snapshot: Snapshot | None = None
        self._family = Family(source, **setup.options) if source else None
        self._till = Till()
        self._lookout = lookout
        self._stirred = monotonic()

    def work(self) -> None:
        if self._family is None and self._lookout and self._lookout.sees_any():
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
        if self._lookout is not None:
            found = replace(found, newer=self._lookout.newer(snapshot.session.cwd if snapshot else None))
        return found
