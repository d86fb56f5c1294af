"""The thread that audits the session. It can lag the screen by a moment."""

from collections.abc import Callable
from time import monotonic

from meter_core import Audit, Auditor, Snapshot

from .watcher import BREATH_SECONDS, Watcher

REST, MOST_REST_SECONDS = 150, 3  # Times as long as an audit took, so that few writes meet one.


class AuditWatcher(Watcher[Audit | None]):
    def __init__(self, notify: Callable[[], object]) -> None:
        super().__init__(None, notify)
        self.snapshot: Snapshot | None = None
        self.audited: Snapshot | None = None

    def work(self) -> None:
        auditor = Auditor()
        while self.rest(None):
            self._stop.wait(BREATH_SECONDS)
            if (snapshot := self.snapshot) is not None and snapshot is not self.audited:
                self.finish(auditor.read(snapshot))
                began = monotonic()
                self.publish(auditor.report(snapshot))
                self.audited = snapshot
                self._stop.wait(min(MOST_REST_SECONDS, REST * (monotonic() - began)))
