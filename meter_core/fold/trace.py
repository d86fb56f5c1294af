"""The four things that dsh's meter reports, after each record that changes one of them."""

from msgspec import Struct
from msgspec.structs import replace

from ..model.events import Entry
from ..model.rows import RowsBuilder
from ..model.usage import Totals
from .projections import ContextBreakdown, ContextPressure
from .snapshot import Measure, Snapshot


class Metered(Struct, frozen=True, gc=False):
    measure: Measure  # Without its nodes.
    token_usage: Totals
    context_pressure: ContextPressure
    context_breakdown: ContextBreakdown


class Traced(Struct, frozen=True, gc=False):
    seq: int
    type: str
    figures: Metered


def metered(snapshot: Snapshot) -> Metered:
    measure = replace(snapshot.measure(), nodes=())
    return Metered(measure, snapshot.token_usage, snapshot.context_pressure, snapshot.context_breakdown)


class Trace:
    def __init__(self) -> None:
        self.rows = RowsBuilder[Traced]()
        self._last: Metered | None = None

    def wants(self, entry: Entry) -> bool:
        """Whether it is one of the log's own records, and could make a row."""
        return bool(entry.count and entry.type and (entry.events or self._last is None))

    def note(self, entry: Entry, snapshot: Snapshot) -> None:
        figures = metered(snapshot)
        now = replace(figures, measure=replace(figures.measure, log_revision=0))  # That alone is no change.
        if now != self._last:
            self._last = now
            self.rows.append(Traced(entry.seq, entry.type, figures))
