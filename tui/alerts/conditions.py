"""Which alerts a session's figures raise. Each is raised once, when its condition comes about."""

from collections.abc import Iterator

from msgspec import Struct

from meter_core import Source

from ..live.figures import Figures
from ..settings import Alerts
from ..text import formats

LONGEST_WAIT_MS = 3_600_000  # A session that has been silent for longer than this beyond the alert is dead.
SETTLING_MS = 500  # A client can log a failure or an end, and take it back with its next record.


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
        self._news_from: dict[object, int] = {}  # An earlier end of a turn has been told of.

    def raised(self, source: Source, figures: Figures, now: int) -> list[Alert]:
        key = (figures.session.agent, figures.session.id)
        before, holding = self._holding.get(key, {}), list(self._that_hold(figures, now))
        self._holding[key] = {kind: token for kind, token, _ in holding}
        new = [(kind, words) for kind, token, words in holding if before.get(kind) != token]
        ended = figures.ended or 0
        if ended >= self._news_from.get(key, self._started) and abs(now - ended) >= SETTLING_MS:
            self._news_from[key] = ended + 1
            new += self._of_ending(figures)
        return [Alert(kind, words, source, figures) for kind, words in new]

    def _of_ending(self, figures: Figures) -> Iterator[tuple[str, str]]:
        failed = figures.ending == "error"
        if self._wanted.failed and failed:
            yield "failed", "failed"
        elif self._wanted.finished and figures.ending != "aborted" and not figures.session.delegated:
            yield "finished", "failed" if failed else "finished its turn"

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
        if wanted.silent and activity.state == "tool" and activity.since is not None:
            waited, tool = now - activity.since, (activity.tool or "").partition(" ")[0]
            if 0 <= waited - 1000 * wanted.silent < LONGEST_WAIT_MS:
                yield (
                    "silent",
                    activity.since,
                    f"{tool} has been silent for {formats.age(waited)}; it may need approval",
                )
