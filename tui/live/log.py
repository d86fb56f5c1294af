"""The one thread that watches the session's log, folds it and publishes snapshots."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from msgspec import Struct

from meter_core import LogError, OptionNames, Session, Snapshot, Source

from .watcher import Watcher

PROGRESS_SECONDS = 0.1


class Reading(Struct, frozen=True):
    snapshot: Snapshot | None = None
    progress: float | None = 0.0  # The share that is loaded; None once all is.
    error: str | None = None


class LogWatcher(Watcher[Reading]):
    def __init__(self, source: Source, options: OptionNames, notify: Callable[[], object]) -> None:
        super().__init__(Reading(), notify)
        self._session = Session(source, **options)

    def begin(self) -> None:
        """Takes the first step on the caller's thread. While that is the only one, the session can fork."""
        with suppress(LogError):
            next(self._session.read(), None)

    def work(self) -> None:
        self._look()
        for _ in self.steps(self._session.saving()):
            self._look()
        from .changes import changes  # After the first figures, which need not wait for its import.

        for _ in changes(lambda: Path(self._session.live_source.path), self._stop):
            self._look()

    def _look(self) -> None:
        session, last = self._session, self.latest
        error, changed, told = None, last.progress is not None, monotonic()
        try:
            for progress in self.steps(session.read()):
                changed = True
                if monotonic() - told > PROGRESS_SECONDS:
                    told = monotonic()
                    self.publish(Reading(last.snapshot, progress))
        except LogError as refusal:
            # The path would push the cause out of sight.
            error = str(refusal).replace(str(session.live_source), "the log")
        if changed or error != last.error:
            self.publish(Reading(session.snapshot() if session.recognised else None, None, error))
