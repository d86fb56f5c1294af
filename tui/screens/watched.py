"""One session being watched: its two threads, and the scene that their latest values make."""

from collections.abc import Callable

from meter_core import Source, Till

from ..live.family import FamilyWatcher, Findings
from ..live.log import LogWatcher, Reading
from ..live.session_list import ABANDONED_MS
from ..live.setup import Setup
from ..views.scene import Scene


class Watched:
    def __init__(self, source: Source | None, setup: Setup, notify: Callable[[], object]) -> None:
        self.source = source
        self.past: int | None = None
        self._setup = setup
        self._log = LogWatcher(source, setup.options, notify) if source else None
        self._family = FamilyWatcher(source, setup.options, notify) if source else None
        self._watchers = [watcher for watcher in (self._log, self._family) if watcher]
        self._till = Till()  # The screen's own, for the rows in sight.
        self._frozen: tuple[Reading, Findings, int] | None = None

    def start(self) -> None:
        for watcher in self._watchers:
            watcher.start()

    def stop(self) -> None:
        for watcher in self._watchers:
            watcher.stop()

    @property
    def reading(self) -> Reading:
        return self._log.latest if self._log else Reading(progress=None)

    @property
    def findings(self) -> Findings:
        return self._family.latest if self._family else Findings()

    @property
    def frozen(self) -> bool:
        return self._frozen is not None

    @property
    def trouble(self) -> str | None:
        """Why the figures are not live, if they are not."""
        failure = next((watcher.failure for watcher in self._watchers if watcher.failure), None)
        return f"stopped by {failure}; restart ctxtop" if failure else self.reading.error

    def toggle_freeze(self) -> None:
        self._frozen = None if self._frozen else (self.reading, self.findings, self._now())

    def scene(self, mono: bool, fixed: bool) -> Scene | None:
        reading, findings, now = self._frozen or (self.reading, self.findings, self._now())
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
            catalogue=findings.cost is not None,
            past=self.past,
            frozen=self.frozen,
            stalled=self.trouble is not None,
            fixed=fixed,
            mono=mono,
            zone=self._setup.zone,
        )

    def pass_on(self) -> None:
        """Hands the latest snapshot to the slow thread."""
        if self._family and self.reading.snapshot is not self._family.snapshot:
            self._family.snapshot = self.reading.snapshot
            self._family.wake()

    def above_alert(self) -> bool | None:
        """None while that is not known."""
        snapshot, alert = self.reading.snapshot, self._setup.alert
        if snapshot is None or alert is None:
            return None
        window = snapshot.limits(catalogue=self.findings.cost is not None).window
        return None if window is None else 100 * snapshot.gauge.tokens >= alert * window

    def has_no_more_to_show(self) -> bool:
        snapshot = self.reading.snapshot
        if self.frozen or self.past is not None:
            return False
        return (
            not snapshot
            or snapshot.activity.state == "idle"
            or self._now() - (snapshot.activity.since or 0) >= ABANDONED_MS
        )

    def _now(self) -> int:
        return int(self._setup.clock() * 1000)
