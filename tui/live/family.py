"""The thread for what is slow and can lag a moment: the session's children, and prices."""

from collections.abc import Callable

from msgspec import Struct

from meter_core import Cost, Family, OptionNames, Relatives, Snapshot, Source, Till

from .watcher import BREATH_SECONDS, Watcher

TICK_SECONDS = 1.0


class Findings(Struct, frozen=True):
    snapshot: Snapshot | None = None  # The one that these were made for.
    relatives: Relatives = Relatives()
    cost: Cost | None = None  # Set once the catalogue is loaded, and so is quick to ask.


class FamilyWatcher(Watcher[Findings]):
    def __init__(self, source: Source, options: OptionNames, notify: Callable[[], object]) -> None:
        super().__init__(Findings(), notify)
        self.snapshot: Snapshot | None = None
        self._family = Family(source, **options)
        self._till = Till()

    def work(self) -> None:
        while True:
            if (snapshot := self.snapshot) is not None:
                self._look(snapshot)
            if not self.rest(TICK_SECONDS):
                return
            self._stop.wait(BREATH_SECONDS)

    def _look(self, snapshot: Snapshot) -> None:
        self.finish(self._family.read(snapshot.session))
        relatives = self._family.relatives()
        if snapshot is self.latest.snapshot and relatives == self.latest.relatives:
            return
        for member in (snapshot, *relatives.snapshots):
            member.limits()  # If this needs the catalogue, it loads here and not on the screen's thread.
        self.publish(
            Findings(snapshot, relatives, sum(self.steps(self._till.runs(snapshot.attempts)), Cost()))
        )
