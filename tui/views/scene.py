"""All that a view draws from."""

from datetime import tzinfo

from msgspec import Struct

from meter_core import Attempt, ContextBreakdown, Cost, Gauge, Limits, Relatives, Snapshot, Till


class Scene(Struct, frozen=True):
    snapshot: Snapshot
    now: int
    relatives: Relatives = Relatives()
    till: Till | None = None  # Without one, nothing is priced.
    cost: Cost | None = None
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
    def composition(self) -> ContextBreakdown:
        return self.gauge.breakdown if self.fixed else self.gauge.composition

    @property
    def limits(self) -> Limits:
        return self.snapshot.limits(self.gauge, catalogue=self.catalogue)
