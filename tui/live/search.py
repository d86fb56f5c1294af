"""The thread that searches the session's log, and then each new write."""

from collections.abc import Callable
from time import monotonic

from msgspec import Struct

from meter_core import Hit, LogError, OptionNames, Search, Snapshot, Source
from meter_core.insights.fates import Fates

from .watcher import BREATH_SECONDS, Watcher

TYPING_SECONDS = 0.05  # Another key may yet replace this search.
AGAIN_SECONDS = 1.0


class Results(Struct, frozen=True):
    hits: tuple[Hit, ...] = ()
    in_window: int = 0
    progress: float | None = 0.0  # None once the whole log has been searched.
    revision: int = 0
    error: str | None = None  # Why the log could not be searched to its end.


class SearchWatcher(Watcher[Results]):
    def __init__(
        self, text: str, source: Source, options: OptionNames, known: Snapshot, notify: Callable[[], object]
    ) -> None:
        """`known` tells the fate of the first hits, long before this search has read that far."""
        super().__init__(Results(), notify)
        self.text = text
        self._search = Search(text, source, **options)
        self._known: Snapshot | None = known

    def work(self) -> None:
        if self._stop.wait(TYPING_SECONDS):
            return
        while True:
            error = None
            try:
                self._read()
            except LogError as refusal:
                error = str(refusal)
            hits, self._known = self._search.hits(), None
            self._tell(hits, None, error)
            if not self.rest(AGAIN_SECONDS if error else None):
                return
            self._stop.wait(BREATH_SECONDS)

    def _read(self) -> None:
        fates, due = Fates(), 0.0
        for progress in self.steps(self._search.session.read()):
            if self._known and (began := monotonic()) >= due and (self._search.found or due):
                self._tell(fates.show(self._known.nodes).hits(self._search.found), progress)
                due = monotonic() + max(0.1, 5 * (monotonic() - began))

    def _tell(self, hits: list[Hit], progress: float | None, error: str | None = None) -> None:
        revision = self._search.session.snapshot().revision
        self.publish(Results(tuple(hits), sum([hit.in_window for hit in hits]), progress, revision, error))
