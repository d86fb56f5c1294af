"""Which session is being watched. Only one that ctxtop picked itself is ever left for another."""

from collections.abc import Callable

from meter_core import Listing, Session, Source

from ..live.folder import FolderWatcher
from ..live.setup import Setup
from .watched import Watched

NOTE_SECONDS = 15


class Selection:
    def __init__(self, setup: Setup, notify: Callable[[], object], session: Session | None) -> None:
        self._setup = setup
        self._notify = notify
        self._own_pick = setup.source
        self._own_id: str | None = None
        self._folder = (
            FolderWatcher(setup.cwd, setup.agent, setup.source is None, notify) if setup.cwd else None
        )
        self._moved_at: float | None = None
        self.watched = Watched(setup.source, setup, notify, session)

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
    def at_work(self) -> Listing | None:
        """The folder's session that wrote last, if that is not the one that ctxtop picked."""
        last = self._folder.latest.wrote_last if self._folder else None
        return last if last and last.source != self._own_pick and last.id != self._own_id else None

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
        """Goes to the folder's session that is at work, if this one has no more to show."""
        left, snapshot = self.watched.source, self.watched.reading.snapshot
        if self._folder is None or left != self._own_pick:
            return False
        if snapshot:  # Its file can move, or be followed by another.
            self._folder.watched_cwd, self._own_id = snapshot.session.cwd, snapshot.session.id
        if (other := self.at_work) is None or not self.watched.has_no_more_to_show():
            return False
        self._own_pick, self._own_id, self._folder.waiting = other.source, other.id, False
        self.visit(other.source)
        self._moved_at = self._setup.clock() if left else None
        return True
