"""One session being watched: its threads, and the scene that their latest values make."""

from collections.abc import Callable
from typing import Any

from meter_core import Audit, Session, Source, Till

from ..live.audit import AuditWatcher
from ..live.family import FamilyWatcher, Findings
from ..live.figures import Figures, figures_of
from ..live.log import LogWatcher, Reading
from ..live.search import SearchWatcher
from ..live.setup import Setup
from ..live.watcher import Watcher
from ..views.scene import Scene


class Watched:
    def __init__(
        self,
        source: Source | None,
        setup: Setup,
        notify: Callable[[], object],
        session: Session | None = None,
    ) -> None:
        self.source = source
        self.past: int | None = None
        self._setup = setup
        self._log = LogWatcher(session or Session(source, **setup.options), notify) if source else None
        self._family = FamilyWatcher(source, setup.options, notify) if source else None
        self.audit = AuditWatcher(notify) if source else None
        self.search: SearchWatcher | None = None
        self._notify = notify
        self._till = Till()  # The screen's own, for the rows in sight.
        self.frozen = False
        self._seen = self._latest()
        self._scene: tuple[object, Scene | None] | None = None  # With the choices that it was made for.

    @property
    def _watchers(self) -> list[Watcher[Any]]:
        return [watcher for watcher in (self._log, self._family, self.audit, self.search) if watcher]

    def look_for(self, text: str) -> None:
        """Ends any search, and starts another unless the text is blank."""
        if self.search:
            self.search.stop()
        self.search = None
        if text.strip() and self.source and (known := self.reading.snapshot):
            self.search = SearchWatcher(text, self.source, self._setup.options, known, self._notify)
            self.search.start()

    def start(self) -> None:
        for watcher in self._watchers:
            watcher.start()

    def stop(self) -> None:
        for watcher in self._watchers:
            watcher.stop()

    def hide(self, hidden: bool) -> None:
        if self._log:
            self._log.hidden = hidden
            self._log.wake()

    @property
    def reading(self) -> Reading:
        return self._log.latest if self._log else Reading(progress=None)

    @property
    def findings(self) -> Findings:
        return self._family.latest if self._family else Findings()

    @property
    def trouble(self) -> str | None:
        """Why the figures are not live, if they are not."""
        failure = next((watcher.failure for watcher in self._watchers if watcher.failure), None)
        return f"stopped by {failure}; restart ctxtop" if failure else self.reading.error

    def toggle_freeze(self) -> None:
        self.frozen = not self.frozen
        self.catch_up()

    def catch_up(self) -> None:
        """With the threads and the clock."""
        self._seen, self._scene = self._seen if self.frozen else self._latest(), None

    def scene(self, mono: bool, fixed: bool) -> Scene | None:
        """It is the same object for as long as it has not changed."""
        if self._scene is None or self._scene[0] != (self.past, mono, fixed):
            scene = self._new_scene(mono, fixed)
            self._scene = (self.past, mono, fixed), scene
        return self._scene[1]

    def _new_scene(self, mono: bool, fixed: bool) -> Scene | None:
        reading, findings, audit, now = self._seen
        if reading.snapshot is None:
            return None
        if self.past is not None and self.past >= len(reading.snapshot.attempts):
            self.past = None  # The log was cut back.
        return Scene(
            reading.snapshot,
            now,
            findings.relatives,
            None if findings.cost is None else self._till,
            findings.cost,
            audit,
            catalogue=findings.cost is not None,
            past=self.past,
            frozen=self.frozen,
            stalled=self.trouble is not None,
            fixed=fixed,
            mono=mono,
            zone=self._setup.zone,
        )

    def pass_on(self) -> None:
        """Hands the latest snapshot to the slow threads."""
        if self._family is None or self.audit is None:
            return
        if (relatives := self.findings.relatives).children and relatives is not self.audit.relatives:
            self.audit.relatives = relatives
            self.audit.wake()
        if self.reading.snapshot is not self._family.snapshot:
            self._family.snapshot = self.audit.snapshot = self.reading.snapshot
            for watcher in self._watchers[1:]:
                watcher.wake()

    def figures(self) -> Figures | None:
        snapshot = self.reading.snapshot
        return figures_of(snapshot, catalogue=self.findings.cost is not None) if snapshot else None

    def has_no_more_to_show(self) -> bool:
        snapshot = self.reading.snapshot
        if self.frozen or self.past is not None or self.search:
            return False
        return not (snapshot and snapshot.activity.is_at_work(self._setup.now()))

    def _latest(self) -> tuple[Reading, Findings, Audit | None, int]:
        return self.reading, self.findings, self.audit.latest if self.audit else None, self._setup.now()
