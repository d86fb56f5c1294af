"""All that a view draws from."""

from datetime import tzinfo
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec import Struct

from meter_core import Attempt, ContextBreakdown, Cost, Gauge, Limits, Relatives, Snapshot, Till

from ..text import formats

if TYPE_CHECKING:  # The plain report has none, and need not import it.
    from meter_core import Audit


class Scene(Struct, frozen=True):
    snapshot: Snapshot
    now: int
    relatives: Relatives = Relatives()
    till: Till | None = None  # Without one, nothing is priced.
    cost: Cost | None = None
    audit: Audit | None = None
    catalogue: bool = False  # Whether the catalogue may be asked for a window.
    past: int | None = None  # The index of the attempt that the gauge has gone back to.
    cut_short: bool = False  # The snapshot itself is of the past.
    frozen: bool = False
    stalled: bool = False  # The log cannot be read now, so the figures may be old.
    fixed: bool = False  # Sizes are the fixed estimate.
    mono: bool = False
    zone: tzinfo | None = None

    @property
    def then(self) -> Attempt | None:
        attempts = self.snapshot.attempts
        return attempts[self.past] if self.past is not None else None

    @property
    def gauge(self) -> Gauge:
        return self.then.gauge if self.then else self.snapshot.gauge

    @property
    def priced(self) -> bool:
        return self.cost is not None and self.cost.priced is not None

    @property
    def silent(self) -> bool:
        """The agent was at work when it last wrote, but that was long ago."""
        activity = self.snapshot.activity
        return activity.state != "idle" and activity.is_old(self.now)

    def index_of(self, attempt: Attempt) -> int:
        attempts = self.snapshot.attempts
        first = self.first_after(attempt.gauge.seq)
        return next(
            (at for at in range(first, len(attempts)) if attempts[at] == attempt),
            min(first, len(attempts) - 1),
        )

    def first_after(self, seq: int) -> int:
        """The index of the first attempt that was sent after that seq; past the end if there is none yet."""
        return self.snapshot.attempts.bisect(seq, attrgetter("gauge.seq"))

    def step_from(self, index: int) -> str:
        """The name of the first step at or after an attempt."""
        attempts = self.snapshot.attempts
        following = (attempts[at] for at in range(index, min(index + 4, len(attempts))))
        return next((formats.step(row) for row in following if row.kind == "reply"), "next")

    @property
    def composition(self) -> ContextBreakdown:
        return self.gauge.breakdown if self.fixed else self.gauge.composition

    @property
    def limits(self) -> Limits:
        return self.snapshot.limits(self.gauge, catalogue=self.catalogue)
