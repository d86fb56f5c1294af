"""The thread that audits the session. It can lag the screen by a moment."""

from collections.abc import Callable
from time import monotonic

from meter_core import Audit, Auditor, Relatives, Snapshot

from .watcher import BREATH_SECONDS, Watcher

REST, MOST_REST_SECONDS = 150, 3  # Times as long as an audit took, so that few writes meet one.


class AuditWatcher(Watcher[Audit | None]):
    def __init__(self, notify: Callable[[], object]) -> None:
        super().__init__(None, notify)
        self.snapshot: Snapshot | None = None
        self.relatives = Relatives()
        self.audited: tuple[Snapshot | None, Relatives] = (None, self.relatives)

    def work(self) -> None:
        auditor = Auditor(packs=True)
        while self.rest(None):
            self._stop.wait(BREATH_SECONDS)
            if (snapshot := self.snapshot) is not None:
                relatives = self.relatives
                self.finish(auditor.read(snapshot, relatives.snapshots))
                began = monotonic()
                self.publish(auditor.report(snapshot))
                self.audited = (snapshot, relatives)
                self._stop.wait(min(MOST_REST_SECONDS, REST * (monotonic() - began)))
