"""One session being watched: its two threads, and the scene that their latest values make."""

from collections.abc import Callable

from meter_core import Listing, Source

from .live.follower import Follower, Reading
from .live.lookout import Lookout
from .live.roster import ABANDONED_MS
from .live.scout import Findings, Scout
from .live.setup import Setup
from .views.scene import Scene


class Watch:
    def __init__(
        self, source: Source | None, setup: Setup, lookout: Lookout | None, notify: Callable[[], object]
    ) -> None:
        self.source = source
        self.past: int | None = None
        self._setup = setup
        self._follower = Follower(source, setup.options, notify) if source else None
        self._scout = Scout(source, setup, lookout, notify)
        self._frozen: tuple[Reading, Findings, int] | None = None

    def start(self) -> None:
        if self._follower:
            self._follower.start()
        self._scout.start()

    def stop(self) -> None:
        if self._follower:
            self._follower.stop()
        self._scout.stop()

    @property
    def reading(self) -> Reading:
        return self._follower.latest if self._follower else Reading(progress=None)

    @property
    def findings(self) -> Findings:
        return self._scout.latest

    @property
    def frozen(self) -> bool:
        return self._frozen is not None

    @property
    def trouble(self) -> str | None:
        """Why the figures are not live, if they are not."""
        failure = (self._follower and self._follower.failure) or self._scout.failure
        return f"stopped by {failure}; restart ctxtop" if failure else self.reading.error

    def toggle_freeze(self) -> None:
        self._frozen = None if self._frozen else (self.reading, self.findings, self._now())

    def scene(self, mono: bool) -> Scene | None:
        reading, findings, now = self._frozen or (self.reading, self.findings, self._now())
        if reading.snapshot is None:
            return None
        if self.past is not None and self.past >= len(reading.snapshot.attempts):
            self.past = None  # The log was cut back.
        return Scene(
            reading.snapshot,
            now,
            findings.relatives,
            findings.till,
            findings.cost,
            catalogue=findings.till is not None,
            past=self.past,
            frozen=self.frozen,
            stalled=self.trouble is not None,
            mono=mono,
            zone=self._setup.zone,
        )

    def pass_on(self) -> None:
        """Hands the latest snapshot to the scout."""
        if self.reading.snapshot is not self._scout.snapshot:
            self._scout.snapshot = self.reading.snapshot
            self._scout.wake()

    def above_alert(self) -> bool | None:
        """None while that is not known."""
        snapshot, alert = self.reading.snapshot, self._setup.alert
        if snapshot is None or alert is None:
            return None
        window = snapshot.limits(catalogue=self.findings.till is not None).window
        return None if window is None else 100 * snapshot.gauge.tokens >= alert * window

    def successor(self) -> Listing | None:
        """A new session in the folder, once this one has nothing more to show."""
        snapshot = self.reading.snapshot
        if self.frozen or self.past is not None:
            return None
        if (
            snapshot
            and snapshot.activity.state != "idle"
            and self._now() - (snapshot.activity.since or 0) < ABANDONED_MS
        ):
            return None
        return self.findings.newer

    def _now(self) -> int:
        return int(self._setup.clock() * 1000)
