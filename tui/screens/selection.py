"""Which session is being watched. Only one that ctxtop picked itself is ever left for a newer one."""

from collections.abc import Callable

from meter_core import Listing, Source

from ..live.folder import FolderWatcher
from ..live.setup import Setup
from .watched import Watched

NOTE_SECONDS = 15


class Selection:
    def __init__(self, setup: Setup, notify: Callable[[], object]) -> None:
        self._setup = setup
        self._notify = notify
        self._own_pick = setup.source
        self._folder = self._folder_watcher(waiting=setup.source is None)
        self._moved_at: float | None = None
        self._above: dict[Source | None, bool] = {}
        self.watched = Watched(setup.source, setup, notify)

    def start(self) -> None:
        self.watched.start()
        if self._folder:
            self._folder.start()

    def stop(self) -> None:
        self.watched.stop()
        if self._folder:
            self._folder.stop()

    @property
    def elsewhere(self) -> bool:
        return bool(self._folder and self._folder.latest.elsewhere)

    @property
    def newer(self) -> Listing | None:
        return self._folder.latest.newer if self._folder else None

    @property
    def just_moved(self) -> bool:
        return self._moved_at is not None and self._setup.clock() < self._moved_at + NOTE_SECONDS

    def visit(self, source: Source) -> None:
        """Goes to a relative. Back at its own pick, ctxtop moves on to new sessions again."""
        self.watched.stop()
        self.watched, self._moved_at = Watched(source, self._setup, self._notify), None
        self.start()

    def stay_with(self, source: Source) -> None:
        self.stop()
        self._folder = None
        self.visit(source)

    def move_on(self) -> bool:
        """Goes to a new session of the folder, if there is one and it is time to."""
        newer, left, snapshot = self.newer, self.watched.source, self.watched.reading.snapshot
        if self._folder is None or left != self._own_pick:
            return False
        self._folder.watched_cwd = snapshot.session.cwd if snapshot else None
        if newer is None or not self.watched.has_no_more_to_show():
            return False
        self.stop()
        self._own_pick, self._folder = newer.source, self._folder_watcher(waiting=False)
        self.visit(newer.source)
        self._moved_at = self._setup.clock() if left else None
        return True

    def _folder_watcher(self, waiting: bool) -> FolderWatcher | None:
        setup = self._setup
        return FolderWatcher(setup.cwd, setup.agent, waiting, self._notify) if setup.cwd else None

    def crossed_alert(self) -> bool:
        """True once each time that a session's occupancy rises to the alert."""
        source, above = self.watched.source, self.watched.above_alert()
        if above is None:
            return False
        was_above, self._above[source] = self._above.get(source), above
        return above and not was_above
