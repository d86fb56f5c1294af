"""The one thread that watches the session's log, folds it and publishes snapshots."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic, sleep

from msgspec import Struct

from meter_core import LogError, Session, Snapshot

from .watcher import Watcher

PROGRESS_SECONDS = 0.1
HIDDEN_NAP = 0.1
PACKED_MEANWHILE = 2 / 3  # The figures do not wait for the rest, whose memory is needed next anyway.


class Reading(Struct, frozen=True):
    snapshot: Snapshot | None = None
    progress: float | None = 0.0  # The share that is loaded; None once all is.
    error: str | None = None


class LogWatcher(Watcher[Reading]):
    def __init__(self, session: Session, notify: Callable[[], object]) -> None:
        super().__init__(Reading(), notify)
        self.hidden = False  # Behind a page or the list, where no write need show at once.
        self._session = session

    def work(self) -> None:
        self._look(last=True)  # The first figures need not wait until it is ready for more.
        self._look()
        for _ in self.steps(self._session.saving()):
            self._look()
        from .changes import changes  # After the first figures, which need not wait for its import.

        for _ in changes(lambda: Path(self._session.live_source.path), self._stop, self._nap):
            self._look()

    def _nap(self, seconds: float) -> None:
        if self.hidden:
            self.rest(HIDDEN_NAP)
        else:
            sleep(seconds)

    def _look(self, last: bool = False) -> None:
        session, shown = self._session, self.latest
        error, changed, told = None, shown.progress is not None, monotonic()
        try:
            for progress in self.steps(session.read(last)):
                changed = True
                if progress < PACKED_MEANWHILE:
                    session.pack()
                if monotonic() - told > PROGRESS_SECONDS:
                    told = monotonic()
                    self.publish(Reading(shown.snapshot, progress))
        except LogError as refusal:
            # The path would push the cause out of sight.
            error = str(refusal).replace(str(session.live_source), "the log")
        if changed or error != shown.error:
            self.publish(Reading(session.snapshot() if session.recognised else None, None, error))
            session.pack()
