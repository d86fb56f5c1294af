"""The thread that looks out for the session at work in the working folder."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Index, Listing
from meter_core.agents.home import folder_key
from meter_core.session.index import spellings
from meter_core.sources.survey import Survey

from .watcher import Watcher

RECENT = 16  # The logs whose size is looked at on every tick.


class Sighting(Struct, frozen=True):
    wrote_last: Listing | None = None  # Of the sessions here, since the first look.
    elsewhere: bool = False  # There is nothing to watch here, but there are other sessions.


class FolderWatcher(Watcher[Sighting]):
    def __init__(self, cwd: Path, agent: str | None, waiting: bool, notify: Callable[[], object]) -> None:
        super().__init__(Sighting(), notify)
        self.waiting = waiting  # Nothing is watched yet, so a parent folder's session will do.
        self.watched_cwd: str | None = None
        self._moved_to: str | None = None  # Where the session that wrote last has gone on working.
        self._folders = spellings(cwd, parents=True)
        self._index = Index(agent)
        self._seen: dict[tuple[str, str], tuple[int, int]] | None = None

    def work(self) -> None:
        index, survey, listings = self._index, Survey(sweep_rest=1500), list[Listing]()
        if self.waiting and index.listings():
            self.publish(Sighting(elsewhere=True))
        while True:
            if survey.due():
                with survey.taking(index.shelves(self._folders)):
                    listings = index.listings(self._folders)
                self._look(listings)
            else:
                self._look([index.again(one) for one in listings[:RECENT]])
            if not self.rest(0.25 if self.waiting else 1.2):
                return

    def _look(self, listings: list[Listing]) -> None:
        """Size counts as well as time, which can stand still while a file is open."""
        if self._seen is None:
            self._seen = (
                {} if self.waiting else {(one.agent, one.id): (one.size, one.modified) for one in listings}
            )
        written = [one for one in listings if self._seen.get((one.agent, one.id)) != (one.size, one.modified)]
        self._seen |= {(one.agent, one.id): (one.size, one.modified) for one in written}
        found = next(filter(self._is_here, sorted(written, key=lambda one: -one.modified)), None)
        if found and (self.latest.wrote_last is None or self.latest.wrote_last.source != found.source):
            self._moved_to = self._index.moved_to(found) or self._moved_to
            self.publish(replace(self.latest, wrote_last=found))

    def _is_here(self, listing: Listing) -> bool:
        here = [folder for folder, depth in self._folders.items() if self.waiting or not depth]
        wanted = dict.fromkeys(map(folder_key, filter(None, (*here, self.watched_cwd, self._moved_to))), 0)
        return self._index.nearness(listing, wanted) is not None
