"""Which alerts a session's figures raise. Each is raised once, when its condition comes about."""

from collections.abc import Iterator

from msgspec import Struct

from meter_core import Source

from ..live.figures import Figures
from ..settings import Alerts
from ..text import formats

LONGEST_WAIT_MS = 3_600_000  # A session that has been silent for longer than this beyond the alert is dead.


class Alert(Struct, frozen=True):
    kind: str
    words: str
    source: Source
    figures: Figures

    @property
    def text(self) -> str:
        session = self.figures.session
        return f"{(session.title or formats.folder(session.cwd))[:60]}: {self.words}"


class Conditions:
    def __init__(self, wanted: Alerts, started: int) -> None:
        self._wanted = wanted
        self._started = started
        self._holding: dict[object, dict[str, object]] = {}

    def raised(self, source: Source, figures: Figures, now: int) -> list[Alert]:
        key = (figures.session.agent, figures.session.id)
        before, holding = self._holding.get(key, {}), list(self._that_hold(figures, now))
        self._holding[key] = {kind: token for kind, token, _ in holding}
        return [
            Alert(kind, words, source, figures) for kind, token, words in holding if before.get(kind) != token
        ]

    def _that_hold(self, figures: Figures, now: int) -> Iterator[tuple[str, object, str]]:
        """Each with a token that changes when it comes about anew."""
        wanted, gauge, limits, activity = self._wanted, figures.gauge, figures.limits, figures.activity
        if (
            wanted.occupancy is not None
            and limits.window
            and 100 * gauge.tokens >= wanted.occupancy * limits.window
        ):
            yield "occupancy", True, f"{formats.occupancy(gauge, limits)} of the window is in use"
        if wanted.within and limits.compact_at and gauge.tokens >= limits.compact_at - wanted.within:
            yield "within", True, f"{formats.distance(gauge, limits)} to compaction"
        if wanted.compacted and (figures.compacted or 0) >= self._started:
            yield "compacted", figures.compacted, "was compacted"
        if (figures.ended or 0) >= self._started:
            if wanted.failed and figures.ending == "error":
                yield "failed", figures.ended, "failed"
            elif wanted.finished and figures.ending != "aborted" and not figures.session.delegated:
                yield (
                    "finished",
                    figures.ended,
                    "finished its turn" if figures.ending != "error" else "failed",
                )
        if wanted.silent and activity.state == "tool" and activity.since is not None:
            waited, tool = now - activity.since, (activity.tool or "").partition(" ")[0]
            if 0 <= waited - 1000 * wanted.silent < LONGEST_WAIT_MS:
                yield (
                    "silent",
                    activity.since,
                    f"{tool} has been silent for {formats.age(waited)}; it may need approval",
                )
