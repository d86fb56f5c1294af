"""The thread that looks out for a new session in the working folder."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Index, Listing
from meter_core.sources.throttle import Throttle

from .watcher import Watcher


class Sighting(Struct, frozen=True):
    newer: Listing | None = None  # The newest of the sessions that were not there at the first look.
    elsewhere: bool = False  # There is nothing to watch here, but there are other sessions.


class FolderWatcher(Watcher[Sighting]):
    def __init__(self, cwd: Path, agent: str | None, waiting: bool, notify: Callable[[], object]) -> None:
        """`waiting` says that nothing is watched yet, so that a parent folder's session will do."""
        super().__init__(Sighting(), notify)
        self.watched_cwd: str | None = None
        self._cwd = cwd
        self._index = Index(agent)
        self._waiting = waiting

    def work(self) -> None:
        there = {listing.id for listing in self._index.listings()}
        if self._waiting and there:
            self.publish(Sighting(elsewhere=True))
        search = Throttle()
        while True:
            if search.due():
                with search.timing():
                    found = self._index.newest(self._cwd, skip=() if self._waiting else there)
                identity = self._index.identity(found) if found else None
                here = (str(self._cwd), str(self._cwd.resolve()), self.watched_cwd)
                if found != self.latest.newer and identity and (self._waiting or identity.cwd in here):
                    self.publish(replace(self.latest, newer=found))
            if not self.rest(0.25 if self._waiting else 1.0):
                return
