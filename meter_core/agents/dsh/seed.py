"""Where a fork's copied history ends, when no marker says so."""

from msgspec import Struct

from ...model.events import Entry


class Seed(Struct):
    length: int | None  # In formats 0 and 1.
    forked_at: int | None
    has_gap: bool = False

    def ends_before(self, entry: Entry, due: int) -> bool:
        if self.length is not None:
            return entry.seq >= self.length
        # The marker may have been lost. Copies keep their times, so they are older than the fork.
        self.has_gap |= entry.seq > due
        return self.has_gap and self.forked_at is not None and (entry.time or 0) >= self.forked_at
