"""The thread that audits the session. It can lag the screen by a moment."""

from collections.abc import Callable
from time import thread_time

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
                relatives, began = self.relatives, thread_time()
                for audit in self.gently(auditor.steps(snapshot, relatives.snapshots)):
                    if audit:
                        self.publish(audit)
                took = thread_time() - began if self.audited[0] else 0  # The first has all history to read.
                self.audited = (snapshot, relatives)
                self._stop.wait(min(MOST_REST_SECONDS, REST * took))
